/* What the memory plans conclude from curves whose points are made up, so that the truth is known.
 */
#include "tests/unit/unit.h"

#include "probes/mem/metrics.h"
#include "probes/mem/plan.h"

#define SAMPLES 11

static struct result *add_point(struct document *document, const char *sweep, double x, double ns)
{
    struct result *point = document_add(document, label_printf("%s/%.0f", sweep, x).s, "mem");
    fields_set_text(point->axis, "sweep", sweep);
    fields_set_real(point->axis, "value", x);
    for (int i = 0; i < SAMPLES; i++)
        numbers_sample(&point->metrics, &mem_latency_ns,
                       ns * (1 + 0.002 * ((i + (int)x) % 11 - 5)));
    numbers_summarise(&point->metrics);
    return point;
}

static const double chains[] = {1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64};

/* A core with room for 12 misses of 120 ns, where the point `odd` took `factor` times as long. */
static struct document *mlp_curve(size_t odd, double factor)
{
    struct document *document = document_new(NULL, 0);
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        add_point(document, "mem/mlp", chains[i],
                  120 / fmin(chains[i], 12) * (i == odd ? factor : 1));
    return document;
}

static const struct result *mlp_summary(struct document *document)
{
    struct result *summary = document_add(document, "mem/mlp", "mem");
    mlp_summarise(document->results, COUNT_OF(chains), summary);
    return summary;
}

static void one_lucky_point_does_not_decide_the_misses_in_flight(void **state)
{
    for (size_t lucky = 1; lucky < COUNT_OF(chains); lucky++) {
        struct document *document = mlp_curve(lucky, 0.2);
        struct quantity misses = quantity_of(mlp_summary(document), "misses_in_flight");
        assert_near(misses.value, 12, 0.3);
        assert_true(misses.has_interval);
        document_free(document);
    }
}

static void misses_in_flight_stay_under_the_chain_count_and_keep_warnings(void **state)
{
    struct document *document = mlp_curve(0, 14);
    result_warn(document->results[0], "preempted", "other work held CPU 1");
    const struct result *summary = mlp_summary(document);
    assert_true(quantity_of(summary, "misses_in_flight").high <= 64);
    assert_non_null(result_warning(summary, "preempted"));
    document_free(document);
}

static void a_cache_that_the_curve_does_not_show_is_explained(void **state)
{
    struct error err;
    struct bench bench = {.document = document_new(NULL, 0)};
    setenv("HWLOC_SYNTHETIC", "l3:1(size=32MiB) l2:1(size=1MiB) l1d:1(size=32KiB) core:1 pu:1", 1);
    assert_ok(topology_load(&bench.topology, &err), &err);
    for (uint64_t bytes = 4 * KIB; bytes <= 256 * MIB; bytes = steps_grid_after(bytes))
        add_point(bench.document, "mem/sweep", (double)bytes,
                  bytes <= 32 * KIB ? 1.2
                  : bytes <= MIB    ? 4
                  : bytes < 2 * MIB ? 30
                                    : 110);
    struct run_options options = {.seed = DEFAULT_SEED};
    struct mem_settings settings = {.size_bytes = 256 * MIB};
    assert_ok(mem_sweep_conclude(&bench, &options, &settings, &err), &err);
    assert_null(document_find(bench.document, "mem/level/L3"));
    const struct result *memory = document_find(bench.document, "mem/level/DRAM");
    assert_non_null(memory);
    assert_near(quantity_of(memory, "starts_at_bytes").value, 2 * MIB, 0);
    assert_contains(fields_text(memory->extra, "explanation", ""), "The L3 is listed as 32 MiB");
    document_free(bench.document);
    topology_free(&bench.topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_lucky_point_does_not_decide_the_misses_in_flight),
        cmocka_unit_test(misses_in_flight_stay_under_the_chain_count_and_keep_warnings),
        cmocka_unit_test(a_cache_that_the_curve_does_not_show_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
