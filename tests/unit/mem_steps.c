/* Finding cache levels in curves whose true levels are known. */
#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "base/random.h"
#include "base/units.h"
#include "probes/mem/steps.h"

#define MAIN_MEMORY_NS 55

struct level {
    double bytes, ns;
};

/* Past its size, a cache's share of the hits falls away within an octave. */
static double modelled_ns(const struct level *levels, double bytes)
{
    double ns = 0, missed = 1;
    for (; levels->bytes > 0; levels++) {
        double hit = fmin(1, pow(levels->bytes / bytes, 6));
        ns += missed * hit * levels->ns;
        missed *= 1 - hit;
    }
    return ns + missed * levels->ns;
}

static struct curve modelled_curve(const struct level *levels, uint64_t largest)
{
    struct curve curve = {0};
    for (uint64_t bytes = 4 * KIB; bytes <= largest; bytes = steps_grid_after(bytes)) {
        curve.x[curve.count] = (double)bytes;
        curve.y[curve.count++] = modelled_ns(levels, (double)bytes);
    }
    return curve;
}

static const struct level machines[][5] = {
    {{32 * KIB, 1.2}, {512 * KIB, 3.7}, {32 * MIB, 14}, {0, 90}},
    {{48 * KIB, 1.3}, {2 * MIB, 4.2}, {100 * MIB, 33}, {0, 130}},
    {{64 * KIB, 1.5}, {1 * MIB, 4.3}, {0, 110}},
    {{32 * KIB, 1.1}, {256 * KIB, 3.3}, {6 * MIB, 11}, {128 * MIB, 36}, {0, 85}},
};

static void assert_finds(const struct curve *curve, const struct level *levels)
{
    struct plateau plateaus[MAX_PLATEAUS];
    size_t count = steps_find(curve, MAIN_MEMORY_NS, plateaus), i = 0;
    for (; levels[i].bytes > 0; i++) {
        assert_true(i < count);
        assert_near(plateaus[i].edge / levels[i].bytes, 1, 0.25);
        assert_near(curve->y[plateaus[i].middle] / levels[i].ns, 1, 0.1);
    }
    assert_int_equal(count, i + 1);
    assert_true(isnan(plateaus[i].edge));
}

static void each_level_is_found_with_its_size_and_latency(void **state)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        struct curve curve = modelled_curve(machines[i], 2 * GIB);
        assert_finds(&curve, machines[i]);
    }
}

static void jitter_and_a_disturbed_point_add_no_level(void **state)
{
    struct rng rng = rng_seeded(1, 0);
    for (unsigned run = 0; run < 400; run++) {
        const struct level *levels = machines[run % COUNT_OF(machines)];
        struct curve curve = modelled_curve(levels, 2 * GIB);
        for (size_t i = 0; i < curve.count; i++)
            curve.y[i] *= 1 + 0.04 * rng_real(&rng);
        size_t spike = 1 + rng_below(&rng, curve.count - 3);
        if (curve.y[spike + 2] < 1.1 * curve.y[spike])
            curve.y[spike] *= 2.5;
        assert_finds(&curve, levels);
    }
}

static void steps_of_the_tlb_are_no_levels(void **state)
{
    struct curve curve = modelled_curve(machines[1], 8 * GIB);
    for (size_t i = 0; i < curve.count; i++)
        curve.y[i] += (curve.x[i] > 256 * KIB ? 1.8 : 0) + (curve.x[i] > GIB ? 200 : 0);
    struct plateau plateaus[MAX_PLATEAUS];
    assert_int_equal(steps_find(&curve, MAIN_MEMORY_NS, plateaus), 4);
    assert_near(plateaus[1].edge / (2 * MIB), 1, 0.25);
}

static void a_curve_that_ends_inside_a_cache_has_no_edge_there(void **state)
{
    struct plateau plateaus[MAX_PLATEAUS];
    struct curve curve = modelled_curve(machines[0], 256 * KIB);
    assert_int_equal(steps_find(&curve, MAIN_MEMORY_NS, plateaus), 2);
    assert_true(isnan(plateaus[1].edge) && plateaus[1].is_flat);
    curve = modelled_curve(machines[0], 768 * KIB);
    assert_int_equal(steps_find(&curve, MAIN_MEMORY_NS, plateaus), 3);
    assert_false(plateaus[2].is_flat);
    for (curve.count = 0; curve.count < 3; curve.count++)
        assert_int_equal(steps_find(&curve, MAIN_MEMORY_NS, plateaus), curve.count > 0);
}

static void a_cache_whose_share_varies_has_a_range_of_sizes(void **state)
{
    struct level levels[] = {{32 * KIB, 1.2}, {512 * KIB, 3.7}, {3 * MIB, 14}, {0, 90}};
    struct curve least = modelled_curve(levels, GIB);
    levels[2].bytes = 8 * MIB;
    struct curve most = modelled_curve(levels, GIB);
    levels[2].bytes = 5 * MIB;
    struct curve curve = modelled_curve(levels, GIB);
    memcpy(curve.high, least.y, sizeof curve.high);
    memcpy(curve.low, most.y, sizeof curve.low);
    struct plateau plateaus[MAX_PLATEAUS];
    assert_int_equal(steps_find(&curve, MAIN_MEMORY_NS, plateaus), 4);
    assert_near(plateaus[2].least_edge / (3 * MIB), 1, 0.25);
    assert_near(plateaus[2].most_edge / (8 * MIB), 1, 0.25);
    assert_near(plateaus[0].most_edge / plateaus[0].least_edge, 1, 0.01);
}

static void a_low_last_point_does_not_flatten_the_curve(void **state)
{
    struct curve curve = modelled_curve(machines[0], 2 * GIB);
    curve.y[curve.count - 1] = curve.y[0];
    assert_finds(&curve, machines[0]);
}

static void refinement_adds_new_round_sizes_on_both_sides_of_an_edge(void **state)
{
    struct curve curve = modelled_curve(machines[0], 256 * KIB);
    struct plateau plateaus[] = {{0, 37 * KIB}, {0, NAN}};
    uint64_t sizes[MAX_REFINEMENTS];
    const uint64_t expected[] = {28 * KIB, 36 * KIB, 40 * KIB, 44 * KIB};
    assert_int_equal(steps_refine(&curve, plateaus, 2, KIB, sizes), COUNT_OF(expected));
    assert_memory_equal(sizes, expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_is_found_with_its_size_and_latency),
        cmocka_unit_test(jitter_and_a_disturbed_point_add_no_level),
        cmocka_unit_test(steps_of_the_tlb_are_no_levels),
        cmocka_unit_test(a_curve_that_ends_inside_a_cache_has_no_edge_there),
        cmocka_unit_test(a_cache_whose_share_varies_has_a_range_of_sizes),
        cmocka_unit_test(a_low_last_point_does_not_flatten_the_curve),
        cmocka_unit_test(refinement_adds_new_round_sizes_on_both_sides_of_an_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
