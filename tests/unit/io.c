/* The parts of mb io that need no target: dumps, stamps, the stopwatch, knees and shifts. */
#include "tests/unit/unit.h"

#include <byteswap.h>
#include <linux/blktrace_api.h>

#include "probes/io/blktrace.h"
#include "probes/io/content.h"
#include "probes/io/probe.h"
#include "probes/io/random_data.h"
#include "probes/io/sweep.h"

#define WRITE BLK_TC_ACT(BLK_TC_WRITE)

static struct blk_io_trace record(uint32_t action, uint64_t time, uint64_t sector, uint32_t bytes)
{
    return (struct blk_io_trace){.magic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION,
                                 .action = action,
                                 .time = time,
                                 .sector = sector,
                                 .bytes = bytes};
}

static int read_dump(const void *bytes, size_t size, struct trace *trace, struct error *err)
{
    FILE *in = fmemopen((void *)bytes, size, "r");
    int status = trace_read(in, trace, err);
    fclose(in);
    return status;
}

static void assert_refused(const void *bytes, size_t size, const char *part)
{
    struct trace trace;
    struct error err = {0};
    assert_int_equal(read_dump(bytes, size, &trace, &err), -1);
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.message, part);
}

static void dump_gives_issued_reads_and_writes_in_time_order(void **state)
{
    const struct blk_io_trace dump[] = {
        record(BLK_TA_QUEUE, 5, 99, 512),
        record(BLK_TA_ISSUE | WRITE, 30, 16, 8192),
        record(BLK_TA_COMPLETE | WRITE, 40, 16, 8192),
        record(BLK_TA_ISSUE | WRITE | BLK_TC_ACT(BLK_TC_DISCARD), 41, 0, UINT32_MAX),
        record(BLK_TA_ISSUE | BLK_TC_ACT(BLK_TC_FLUSH), 42, UINT64_MAX, 0),
        record(BLK_TA_ISSUE, 10, 8, 4096),
    };
    struct trace trace;
    struct error err;
    assert_ok(read_dump(dump, sizeof dump, &trace, &err), &err);
    assert_int_equal(trace.count, 2);
    assert_int_equal(trace.skipped, 2);
    assert_int_equal(trace.ios[0].offset, 4096);
    assert_false(trace.ios[0].is_write);
    assert_int_equal(trace.ios[1].time_ns, 20);
    assert_true(trace.ios[1].is_write);
    assert_int_equal(trace.end_bytes, 16384);
    assert_int_equal(trace.alignment, 4096);
    trace_free(&trace);
}

static void dump_of_queued_requests_from_a_big_endian_machine_reads(void **state)
{
    struct blk_io_trace dump = record(bswap_32(BLK_TA_QUEUE), 0, bswap_64(3), bswap_32(1024));
    dump.magic = bswap_32(dump.magic);
    struct trace trace;
    struct error err;
    assert_ok(read_dump(&dump, sizeof dump, &trace, &err), &err);
    assert_int_equal(trace.end_bytes, 3 * 512 + 1024);
    trace_free(&trace);
}

static void bad_dumps_are_refused_with_the_cause(void **state)
{
    struct blk_io_trace dump[] = {record(BLK_TA_ISSUE, 0, 0, 512), record(BLK_TA_ISSUE, 1, 0, 512)};
    assert_refused("8,0 1 1 0.000 D W 0 + 8", 23, "binary format");
    assert_refused(dump, sizeof dump - 1, "inside the record at byte 48");
    dump[1].device = 8 << 20 | 16;
    assert_refused(dump, sizeof dump, "several devices (0:0 and 8:16)");
    dump[1].sector = UINT64_MAX;
    assert_refused(dump, sizeof dump, "damaged");
    dump[1].magic = 0;
    assert_refused(dump, sizeof dump, "no record starts at byte 48");
    dump[0].action = BLK_TA_COMPLETE;
    assert_refused(dump, sizeof dump[0], "no reads or writes");
}

static void any_flipped_bit_of_a_stamped_block_is_found_in_its_sector(void **state)
{
    char block[2 * STAMP_BYTES];
    content_stamp(block, sizeof block, 0, 4096, 7);
    assert_int_equal(content_check(block, sizeof block, 4096, 7).kind, FLAW_NONE);
    assert_int_equal(content_check(block, sizeof block, 4096, 9).kind, FLAW_STALE);
    for (size_t bit = 0; bit < 8 * sizeof block; bit++) {
        block[bit / 8] ^= 1 << bit % 8;
        struct flaw flaw = content_check(block, sizeof block, 4096, ANY_GENERATION);
        assert_int_not_equal(flaw.kind, FLAW_NONE);
        assert_int_equal(flaw.offset, 4096 + bit / 8 / STAMP_BYTES * STAMP_BYTES);
        block[bit / 8] ^= 1 << bit % 8;
    }
}

static int by_value(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void random_data_repeats_no_word_and_is_the_same_on_every_instruction_set(void **state)
{
    static uint64_t words[1 << 17], portable_words[COUNT_OF(words)];
    struct random_source fastest, portable;
    random_data_seed(&fastest, rng_seeded(1, 0));
    portable = fastest;
    portable.make = random_data_make_portable;
    for (size_t at = 0, bytes = 512; at < sizeof words; at += bytes, bytes = at) {
        random_data_fill(&fastest, (char *)words + at, bytes);
        random_data_fill(&portable, (char *)portable_words + at, bytes);
    }
    assert_memory_equal(words, portable_words, sizeof words);
    qsort(words, COUNT_OF(words), sizeof *words, by_value);
    for (size_t i = 1; i < COUNT_OF(words); i++)
        assert_int_not_equal(words[i - 1], words[i]);
}

static void stopwatch_keeps_to_the_clock(void **state)
{
    const uint64_t slack_ns = 20000;
    struct stopwatch watch = stopwatch_calibrated();
    for (uint64_t before = clock_ns(), end = before + 20000000; before < end;) {
        uint64_t now = stopwatch_ns(&watch, 0), after = clock_ns();
        assert_in_range(now, before - slack_ns, after + slack_ns);
        before = after;
    }
}

static void knee_is_the_first_point_near_the_best(void **state)
{
    assert_int_equal(sweep_knee((double[]){10, 20, 40, 75, 93, 100, 98}, 7), 4);
    assert_int_equal(sweep_knee((double[]){10, 20, 40}, 3), 2);
    assert_int_equal(sweep_knee((double[]){50, 49, 48}, 3), 0);
}

static void knee_has_a_range_where_intervals_overlap_and_inherits_warnings(void **state)
{
    static const struct metric rate = {"bytes_per_s", "bytes/s"};
    static const double rates[] = {40, 85, 93, 99, 100};
    static const struct {
        double spread, low, high;
    } cases[] = {{0.01, 4, 4}, {0.04, 2, 8}, {0.5, 1, 16}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        struct workload points[COUNT_OF(rates)];
        struct result *results[COUNT_OF(rates)];
        for (size_t i = 0; i < COUNT_OF(rates); i++) {
            double error = rates[i] * cases[c].spread;
            points[i] = (struct workload){.axis_value = 1U << i};
            results[i] = result_new("point", "io");
            quantity_store(results[i], &results[i]->metrics, &rate,
                           quantity_between(rates[i], rates[i] - error, rates[i] + error));
        }
        result_warn(results[4], "preempted", "other work held CPU 1");
        struct quantity knee = sweep_knee_range(points, results, COUNT_OF(rates), 2);
        assert_near(knee.value, 4, 0);
        assert_near(knee.low, cases[c].low, 0);
        assert_near(knee.high, cases[c].high, 0);
        assert_true(knee.has_interval);
        assert_non_null(quantity_disturbance(knee));
        for (size_t i = 0; i < COUNT_OF(rates); i++)
            result_free(results[i]);
    }
}

static void lasting_change_is_a_shift_and_a_dip_or_noise_is_not(void **state)
{
    struct shift shift = find_shift((double[]){3000, 3010, 2990, 3000, 3005, 2995, 300, 300}, 8);
    assert_int_equal(shift.at, 6);
    assert_near(shift.after, 300, 0);
    assert_int_equal(find_shift((double[]){100, 100, 100, 5, 5, 100, 100, 100}, 8).at, 0);

    struct rng rng = rng_seeded(1, 0);
    for (int trial = 0; trial < 200; trial++) {
        double rates[11];
        for (size_t i = 0; i < COUNT_OF(rates); i++)
            rates[i] = 85 + 30 * rng_real(&rng);
        assert_int_equal(find_shift(rates, COUNT_OF(rates)).at, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dump_gives_issued_reads_and_writes_in_time_order),
        cmocka_unit_test(dump_of_queued_requests_from_a_big_endian_machine_reads),
        cmocka_unit_test(bad_dumps_are_refused_with_the_cause),
        cmocka_unit_test(any_flipped_bit_of_a_stamped_block_is_found_in_its_sector),
        cmocka_unit_test(random_data_repeats_no_word_and_is_the_same_on_every_instruction_set),
        cmocka_unit_test(stopwatch_keeps_to_the_clock),
        cmocka_unit_test(knee_is_the_first_point_near_the_best),
        cmocka_unit_test(knee_has_a_range_where_intervals_overlap_and_inherits_warnings),
        cmocka_unit_test(lasting_change_is_a_shift_and_a_dip_or_noise_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
