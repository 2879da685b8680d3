#include "base/alloc.h"
#include "base/change_points.h"
#include "base/random.h"
#include "tests/unit/unit.h"

#define MOST_VALUES 400

enum noise {
    NORMAL,
    OUTLIERS,
    TWO_SPEEDS,
    WANDERING,
    EPISODES,
    NOISE_KINDS
};

static double normal(struct rng *rng)
{
    double radius = sqrt(-2 * log(1 - rng_real(rng)));
    return radius * cos(2 * M_PI * rng_real(rng));
}

/* Around 100, with a standard deviation of `spread` before the kind's own disturbances. */
static void fill(double *values, size_t count, enum noise noise, double spread, struct rng *rng)
{
    double wander = normal(rng);
    bool slow = false;
    for (size_t i = 0; i < count; i++) {
        wander = noise == WANDERING ? 0.7 * wander + 0.714 * normal(rng) : normal(rng);
        double slow_chance = noise == OUTLIERS     ? 0.05
                             : noise == TWO_SPEEDS ? 0.4
                             : noise == EPISODES   ? (slow ? 0.6 : 0.1)
                                                   : 0;
        slow = rng_real(rng) < slow_chance;
        values[i] = (100 + spread * wander) * (slow ? 0.5 : 1);
    }
}

static void scale(double *values, size_t begin, size_t end, double factor)
{
    for (size_t i = begin; i < end; i++)
        values[i] *= factor;
}

static void noise_of_any_kind_rarely_gives_a_step(void **state)
{
    static const struct {
        size_t count, least_length;
        int trials;
    } sizes[] = {{8, 3, 600}, {30, 3, 600}, {100, 5, 300}, {MOST_VALUES, 13, 100}};
    struct rng rng = rng_seeded(1, 0);
    for (enum noise noise = 0; noise < NOISE_KINDS; noise++)
        for (size_t s = 0; s < COUNT_OF(sizes); s++) {
            int alarms = 0;
            for (int trial = 0; trial < sizes[s].trials; trial++) {
                double values[MOST_VALUES];
                fill(values, sizes[s].count, noise, 8, &rng);
                struct change_points found =
                    change_points_find(values, sizes[s].count, sizes[s].least_length, 0.1);
                alarms += found.count > 0;
                free(found.items);
            }
            /* In a short series, a long episode is a step for all that anyone can tell. */
            int percent = noise == EPISODES && sizes[s].count < 100 ? 8 : 2;
            assert_in_range(alarms, 0, sizes[s].trials * percent / 100);
        }
}

static void a_step_is_found_at_its_place_with_its_size(void **state)
{
    struct rng rng = rng_seeded(2, 0);
    for (enum noise noise = 0; noise < NOISE_KINDS; noise++) {
        int right = 0;
        for (int trial = 0; trial < 200; trial++) {
            double values[120], factor = trial % 2 ? 0.3 : 3;
            size_t at = 20 + rng_below(&rng, 80);
            fill(values, 120, noise, 4, &rng);
            scale(values, at, 120, factor);
            struct change_points found = change_points_find(values, 120, 5, 0.1);
            right += found.count == 1 && labs((long)found.items[0].index - (long)at) <= 2 &&
                     fabs(found.items[0].after / found.items[0].before / factor - 1) < 0.1 &&
                     !found.items[0].gradual;
            free(found.items);
        }
        assert_in_range(right, noise == TWO_SPEEDS || noise == EPISODES ? 140 : 196, 200);
    }
}

static void a_step_of_three_deviations_is_found(void **state)
{
    struct rng rng = rng_seeded(3, 0);
    int right = 0;
    for (int trial = 0; trial < 200; trial++) {
        double values[60];
        fill(values, 60, NORMAL, 5, &rng);
        scale(values, 35, 60, 0.85);
        struct change_points found = change_points_find(values, 60, 3, 0.05);
        right += found.count == 1 && labs((long)found.items[0].index - 35) <= 2;
        free(found.items);
    }
    assert_in_range(right, 185, 200);
}

static void a_dip_is_two_steps_and_a_shorter_one_is_none(void **state)
{
    struct rng rng = rng_seeded(4, 0);
    double values[MOST_VALUES];
    fill(values, MOST_VALUES, NORMAL, 2, &rng);
    scale(values, 50, 53, 0.5);
    scale(values, 200, 215, 0.5);
    struct change_points found = change_points_find(values, MOST_VALUES, 10, 0.1);
    assert_int_equal(found.count, 2);
    assert_int_equal(found.items[0].index, 200);
    assert_int_equal(found.items[1].index, 215);
    assert_near(found.items[0].after, 50, 1);
    assert_near(found.items[1].after, 100, 1);
    free(found.items);
}

static void a_short_history_with_gaps_has_its_step(void **state)
{
    const double values[] = {100, NAN, 101, 99, 100, INFINITY, 120, 121, 119};
    struct change_points found = change_points_find(values, COUNT_OF(values), 3, 0.05);
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items[0].index, 6);
    assert_near(found.items[0].before, 100, 0);
    assert_near(found.items[0].after, 120, 0);
    free(found.items);
    assert_int_equal(change_points_find(values, COUNT_OF(values), 3, 0.2).count, 0);
    assert_int_equal(change_points_find(values, COUNT_OF(values), 4, 0.05).count, 0);
    assert_int_equal(change_points_find(values, 0, 3, 0.05).count, 0);
    assert_int_equal(change_points_find((double[8]){0}, 8, 3, 0).count, 0);
}

/* Measured on a busy machine, where a CPU quota began just after the other work had ended. */
static void a_rise_before_a_fall_does_not_hide_it(void **state)
{
    static const struct {
        double values[20];
        size_t index;
    } cases[] = {
        {{41, 45, 47, 41, 51, 47, 54, 52, 65, 52, 57, 51, 88, 100, 21, 18, 21, 19, 19, 19}, 14},
        {{51, 55, 51, 54, 47, 74, 67, 61, 61, 62, 68, 68, 100, 25, 14, 9, 26, 24, 26, 20}, 13},
        {{70, 70, 67, 50, 73, 67, 69, 69, 69, 79, 74, 96, 100, 17, 6, 9, 19, 21, 17, 19}, 13},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct change_points found = change_points_find(cases[i].values, 20, 3, 0.1);
        assert_int_equal(found.count, 1);
        assert_int_equal(found.items[0].index, cases[i].index);
        free(found.items);
    }
}

static void a_slow_decline_is_called_gradual(void **state)
{
    struct rng rng = rng_seeded(5, 0);
    double values[MOST_VALUES];
    fill(values, MOST_VALUES, NORMAL, 1, &rng);
    for (size_t i = 0; i < MOST_VALUES; i++)
        values[i] *= 1 - 0.3 * (double)i / MOST_VALUES;
    struct change_points found = change_points_find(values, MOST_VALUES, 13, 0.1);
    assert_in_range(found.count, 1, 2);
    for (size_t i = 0; i < found.count; i++)
        assert_true(found.items[i].gradual && found.items[i].after < found.items[i].before);
    free(found.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_of_any_kind_rarely_gives_a_step),
        cmocka_unit_test(a_step_is_found_at_its_place_with_its_size),
        cmocka_unit_test(a_step_of_three_deviations_is_found),
        cmocka_unit_test(a_dip_is_two_steps_and_a_shorter_one_is_none),
        cmocka_unit_test(a_short_history_with_gaps_has_its_step),
        cmocka_unit_test(a_rise_before_a_fall_does_not_hide_it),
        cmocka_unit_test(a_slow_decline_is_called_gradual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
