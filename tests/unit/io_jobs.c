/* Lists of I/O jobs: the patterns and limits that they add, and how they run together. */
#include "tests/unit/unit.h"

#include "probes/io/job_files.h"
#include "probes/io/limiter.h"
#include "probes/io/record.h"
#include "probes/io/walk.h"

#define BLOCK (4 * KIB)
#define BLOCKS 256
#define DRAWS 40000

static const struct run_options defaults = {.seed = DEFAULT_SEED};

/* The walk of one copy of a job over 1 MiB, on no target. */
struct rig {
    struct io_job job;
    struct io_jobs jobs;
    struct job_files files;
    struct workload workload;
    struct walk walk;
};

static struct rig *rig_new(struct io_job job, unsigned copy)
{
    struct error err;
    struct rig *rig = alloc_zeroed(1, sizeof *rig);
    job.name = "test";
    job.settings.engine = IO_ENGINE_NULL;
    job.settings.size_bytes = BLOCKS * BLOCK;
    rig->job = job;
    rig->jobs = (struct io_jobs){&rig->job, 1};
    rig->workload = (struct workload){.settings = job.settings, .job = &rig->job};
    assert_ok(job_files_inspect(&rig->files, &rig->jobs, &err), &err);
    assert_ok(workload_resolve(&rig->workload, rig->files.sessions,
                               &(struct run_options){job_copies(&job)}, 0, &err),
              &err);
    walk_start(&rig->walk, &rig->workload, &(struct worker){.index = copy}, NULL);
    return rig;
}

static void rig_free(struct rig *rig)
{
    walk_free(&rig->walk);
    workload_free(&rig->workload);
    job_files_close(&rig->files);
    free(rig);
}

static struct io_request draw(struct rig *rig)
{
    struct io_request request;
    walk_next(&rig->walk, &request);
    return request;
}

static void each_copy_visits_each_block_of_its_range_once_a_pass(void **state)
{
    struct rig *rig = rig_new(
        (struct io_job){.settings.pattern = IO_SHUFFLE, .copies = 3, .start_step_bytes = GIB}, 2);
    uint64_t order[2][BLOCKS];
    for (unsigned pass = 0; pass < 2; pass++) {
        bool seen[BLOCKS] = {0};
        for (unsigned i = 0; i < BLOCKS; i++) {
            uint64_t block = order[pass][i] = (draw(rig).offset - 2 * GIB) / BLOCK;
            assert_in_range(block, 0, BLOCKS - 1);
            assert_false(seen[block]);
            seen[block] = true;
        }
    }
    assert_memory_not_equal(order[0], order[1], sizeof order[0]);
    rig_free(rig);
}

static void split_and_range_give_their_sizes_within_the_range(void **state)
{
    struct io_settings settings = {
        .pattern = IO_RAND,
        .write_share = 0.5,
        .sizes = {{2, {{BLOCK, 0.75}, {16 * BLOCK, 0.25}}}, {.least_bytes = 2 * BLOCK, 7 * BLOCK}}};
    struct rig *rig = rig_new((struct io_job){.settings = settings}, 0);
    double counts[2][17] = {0};
    for (unsigned i = 0; i < DRAWS; i++) {
        struct io_request request = draw(rig);
        assert_true(request.offset + request.bytes <= BLOCKS * BLOCK);
        assert_int_equal(request.offset % (request.operation == OP_READ ? BLOCK : 2 * BLOCK), 0);
        counts[request.operation][request.bytes / BLOCK] += 2.0 / DRAWS;
    }
    assert_near(counts[OP_READ][1], 0.75, 0.02);
    assert_near(counts[OP_READ][16], 0.25, 0.02);
    for (unsigned blocks = 1; blocks <= 7; blocks++)
        assert_near(counts[OP_WRITE][blocks], blocks % 2 ? 0 : 1.0 / 3, blocks % 2 ? 0 : 0.02);
    rig_free(rig);
}

static void sequential_reads_and_writes_each_cover_the_range_without_a_gap(void **state)
{
    struct io_settings settings = {
        .write_share = 0.3, .sizes = {{.least_bytes = BLOCK, 9 * BLOCK}, {1, {{2 * BLOCK, 1}}}}};
    struct rig *rig = rig_new((struct io_job){.settings = settings}, 0);
    uint64_t next[2] = {0};
    for (unsigned i = 0; i < DRAWS; i++) {
        struct io_request request = draw(rig);
        assert_int_equal(request.offset, next[request.operation]);
        next[request.operation] = (request.offset + request.bytes) % (BLOCKS * BLOCK);
    }
    rig_free(rig);
}

static void zones_pareto_and_sequential_share_have_their_proportions(void **state)
{
    struct rig *zoned = rig_new(
        (struct io_job){.settings = {.pattern = IO_ZONED, .zones = {{0.1, 0.75}, {0.9, 0.25}}, 2}},
        0);
    struct rig *pareto =
        rig_new((struct io_job){.settings = {.pattern = IO_PARETO, .pareto_share = 0.25}}, 0);
    struct rig *partly =
        rig_new((struct io_job){.settings = {.pattern = IO_RAND, .sequential_share = 0.4}}, 0);
    bool hot[BLOCKS] = {0};
    for (unsigned rank = 0; rank < BLOCKS / 4; rank++)
        hot[permutation_at(&pareto->walk.order, rank)] = true;
    double in_last_quarter = 0, in_hot_quarter = 0, following = 0;
    for (uint64_t i = 0, last = 0; i < DRAWS; i++) {
        uint64_t offset = draw(partly).offset;
        following += offset == last + BLOCK;
        last = offset;
        in_last_quarter += draw(zoned).offset >= BLOCKS * BLOCK / 4 * 3;
        uint64_t block = draw(pareto).offset / BLOCK;
        in_hot_quarter += hot[block];
    }
    assert_near(in_last_quarter / DRAWS, 0.9, 0.01);
    assert_near(in_hot_quarter / DRAWS, 0.75, 0.01);
    assert_near(following / DRAWS, 0.4, 0.01);
    rig_free(zoned);
    rig_free(pareto);
    rig_free(partly);
}

static void limits_hold_each_direction_to_the_lower_of_its_rates(void **state)
{
    for (int poisson = 0; poisson < 2; poisson++) {
        struct io_settings settings = {.write_share = 0.5,
                                       .limits = {{30000, 1e12}, {50000, 10000 * BLOCK}},
                                       .poisson = poisson};
        struct limiter limiter = limiter_for(&settings, rng_seeded(1, 0));
        double counts[2] = {0};
        limiter_start(&limiter, NS_PER_S);
        for (uint64_t now; (now = limiter_next_ns(&limiter)) < 2 * NS_PER_S;) {
            struct io_request request = {.bytes = BLOCK,
                                         .operation = limiter_choose(&limiter, OP_WRITE, now)};
            limiter_charge(&limiter, &request);
            counts[request.operation]++;
        }
        assert_near(counts[OP_READ], 30000, poisson ? 600 : 1);
        assert_near(counts[OP_WRITE], 10000, poisson ? 400 : 1);
    }
}

static struct bench bench;

static int open_bench(void **state)
{
    struct error err;
    bench = (struct bench){.document = document_new(NULL, 0)};
    if (topology_load(&bench.topology, &err) < 0)
        return -1;
    return counter_plan_new(COUNTERS_AUTO, NULL, &bench.counters, &err);
}

static int close_bench(void **state)
{
    counter_plan_free(bench.counters);
    document_free(bench.document);
    topology_free(&bench.topology);
    return 0;
}

static const struct result *result_named(const char *name)
{
    const struct result *result = document_find(bench.document, name);
    assert_non_null(result);
    return result;
}

static double metric_of(const char *name, const char *metric)
{
    return numbers_value(&result_named(name)->metrics, metric);
}

static double start_of(const char *name)
{
    return fields_real(result_named(name)->extra, "started_unix", NAN);
}

static void stages_follow_each_other_and_sums_add_up(void **state)
{
    const struct io_settings paced = {
        .engine = IO_ENGINE_NULL, .count = 20, .limits = {{.iops = 400}}};
    const struct io_settings passes = {
        .engine = IO_ENGINE_NULL, .write_share = 1, .size_bytes = MIB, .passes = 3};
    const struct io_job items[] = {{"a", paced, .copies = 2, .group = 1},
                                   {"b", paced, .group = 1, .delay_s = 0.3},
                                   {"c", passes, .copies = 2, .stage = 1}};
    struct error err;
    assert_ok(io_jobs_run(&bench, &defaults, &(struct io_jobs){items, 3, .alone = true}, &err),
              &err);
    assert_int_equal(bench.document->result_count, 7);
    assert_near(metric_of("io/job=a", "ios"), 40, 0);
    assert_near(metric_of("io/job=b/alone", "ios"), 20, 0);
    assert_near(metric_of("io/job=c", "bytes"), 6 * MIB, 0);
    assert_near(metric_of("io/group=1", "ios"), 60, 0);
    assert_near(metric_of("io/jobs", "read_ios"), 60, 0);
    assert_near(metric_of("io/jobs", "write_ios"), 6 * BLOCKS, 0);
    assert_true(metric_of("io/job=b", "time_s") >= 19.0 / 400);
    assert_true(start_of("io/job=b") > start_of("io/job=a"));
    assert_true(start_of("io/job=c") > start_of("io/job=b") + metric_of("io/job=b", "time_s"));
    assert_near(metric_of("io/job=b", "iops_vs_alone"),
                metric_of("io/job=b", "iops") / metric_of("io/job=b/alone", "iops"), 1e-9);
    assert_non_null(result_warning(result_named("io/job=a"), "partial_overlap"));
}

static void job_that_ends_its_stage_stops_the_running_and_the_waiting(void **state)
{
    const struct io_settings endless = {
        .engine = IO_ENGINE_NULL, .seconds = 600, .limits = {{.iops = 1000}}};
    const struct io_settings brief = {
        .engine = IO_ENGINE_NULL, .seconds = 0.2, .warmup_s = 0.1, .limits = {{.iops = 1000}}};
    const struct io_job items[] = {
        {"long", endless}, {"late", endless, .delay_s = 600}, {"brief", brief, .ends_stage = true}};
    struct error err;
    assert_ok(io_jobs_run(&bench, &defaults, &(struct io_jobs){items, 3}, &err), &err);
    assert_true(metric_of("io/job=long", "time_s") < 60);
    assert_false(result_named("io/job=long")->partial);
    assert_null(document_find(bench.document, "io/job=late"));
    assert_non_null(result_warning(result_named("io/jobs"), "job_not_run"));
    assert_non_null(result_warning(result_named("io/jobs"), "uneven_warmup"));
}

static void seconds_beyond_the_capacity_widen_the_rows_and_lose_nothing(void **state)
{
    struct seconds seconds;
    seconds_open(&seconds, 5);
    for (size_t i = 0; i < 18; i++)
        seconds_add(&seconds, i, &(struct second){.ios = i, .latency_max_ns = 100 - i});
    assert_int_equal(seconds.width, 4);
    const uint64_t ios[] = {6, 22, 38, 54, 33};
    for (size_t i = 0; i < COUNT_OF(ios); i++) {
        assert_int_equal(seconds.items[i].ios, ios[i]);
        assert_int_equal(seconds.items[i].latency_max_ns, 100 - 4 * i);
    }
    seconds_add(&seconds, 79, &(struct second){.ios = 7}); /* after a long stall */
    assert_int_equal(seconds.width, 16);
    assert_int_equal(seconds.items[0].ios, 120);
    assert_int_equal(seconds.items[4].ios, 7);
    seconds_close(&seconds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_copy_visits_each_block_of_its_range_once_a_pass),
        cmocka_unit_test(split_and_range_give_their_sizes_within_the_range),
        cmocka_unit_test(sequential_reads_and_writes_each_cover_the_range_without_a_gap),
        cmocka_unit_test(zones_pareto_and_sequential_share_have_their_proportions),
        cmocka_unit_test(limits_hold_each_direction_to_the_lower_of_its_rates),
        cmocka_unit_test(seconds_beyond_the_capacity_widen_the_rows_and_lose_nothing),
        cmocka_unit_test_setup_teardown(stages_follow_each_other_and_sums_add_up, open_bench,
                                        close_bench),
        cmocka_unit_test_setup_teardown(job_that_ends_its_stage_stops_the_running_and_the_waiting,
                                        open_bench, close_bench),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
