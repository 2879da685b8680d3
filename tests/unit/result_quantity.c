/* Figures that are made from others keep the others' intervals and warnings. */
#include "result/quantity.h"
#include "unit.h"

static const struct metric rate = {"rate", "1/s", .main = true};
static const struct metric gain = {"gain", "ratio", .source = SOURCE_DERIVED};

static struct result *measured(double value, double low, double high)
{
    struct result *result = result_new("input", "test");
    quantity_store(result, &result->metrics, &rate, quantity_between(value, low, high));
    return result;
}

static void a_ratio_inherits_intervals_and_warnings(void **state)
{
    struct result *one = measured(40, 38, 42), *two = measured(60, 45, 70);
    struct result *heir = result_new("heir", "test");
    result_warn(one, "preempted", "other work held CPU 1");
    struct quantity ratio = quantity_ratio(quantity_of(two, "rate"), quantity_of(one, "rate"));
    const struct number *number = quantity_store(heir, &heir->metrics, &gain, ratio);
    assert_near(number->value, 1.5, 0);
    assert_true(number->has_interval);
    assert_near(number->ci95[0], 45.0 / 42, 1e-12);
    assert_near(number->ci95[1], 70.0 / 38, 1e-12);
    assert_string_equal(result_warning(heir, "preempted")->message, "other work held CPU 1");
    assert_contains(result_warning(heir, "wide_interval")->message, "gain is uncertain by ±26%");
    assert_non_null(quantity_disturbance(ratio));
    assert_string_equal(quantity_format_ratio(ratio).s, "1.5× (1.1 to 1.8)");
    result_free(one);
    result_free(two);
    result_free(heir);
}

static void a_claim_must_hold_across_the_range(void **state)
{
    struct quantity ratio = quantity_between(1.2, 1.05, 1.8);
    assert_true(quantity_above(ratio, 1));
    assert_false(quantity_above(ratio, 1.1));
    assert_false(quantity_below(ratio, 1.5));
    assert_true(quantity_below(ratio, 2));
    struct quantity missing = quantity_ratio(ratio, quantity_of(NULL, "rate"));
    assert_false(quantity_above(missing, 0) || quantity_below(missing, INFINITY));
    struct quantity unbounded = quantity_ratio(ratio, quantity_between(1, -1, 3));
    assert_false(quantity_above(unbounded, 0) || quantity_below(unbounded, 1e9));
}

static void a_few_samples_limit_claims_but_give_no_interval(void **state)
{
    struct result *result = result_new("input", "test");
    for (int i = 1; i <= 3; i++)
        numbers_sample(&result->metrics, &rate, 10 * i);
    numbers_summarise(&result->metrics);
    struct quantity twice = quantity_scaled(quantity_of(result, "rate"), 2);
    assert_true(quantity_above(twice, 19));
    assert_false(quantity_above(twice, 21));
    assert_false(quantity_store(result, &result->metrics, &gain, twice)->has_interval);
    result_free(result);
}

static void what_is_made_from_an_estimate_is_an_estimate(void **state)
{
    struct result *result = measured(10, 9, 11);
    number_set_estimated(numbers_find(&result->metrics, "rate"), "a model");
    struct quantity half = quantity_scaled(quantity_of(result, "rate"), 0.5);
    assert_int_equal(quantity_store(result, &result->metrics, &gain, half)->source,
                     SOURCE_ESTIMATED);
    result_free(result);
}

static void assert_covers(struct quantity quantity, double value)
{
    assert_true(quantity.low - 1e-9 <= value && value <= quantity.high + 1e-9);
}

static void ranges_cover_every_combination_of_inputs(void **state)
{
    for (int i = -4; i <= 4; i++) {
        for (int k = -4; k <= 4; k++) {
            struct quantity a = quantity_between(i + 0.5, i, i + 2);
            struct quantity b = quantity_between(k + 0.5, k, k + 3);
            for (int corner = 0; corner < 4; corner++) {
                double x = i + (corner & 1 ? 1.99 : 0.01), y = k + (corner & 2 ? 2.99 : 0.01);
                assert_covers(quantity_sum(a, b), x + y);
                assert_covers(quantity_difference(a, b), x - y);
                assert_covers(quantity_product(a, b), x * y);
                assert_covers(quantity_ratio(a, b), x / y);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ratio_inherits_intervals_and_warnings),
        cmocka_unit_test(a_claim_must_hold_across_the_range),
        cmocka_unit_test(a_few_samples_limit_claims_but_give_no_interval),
        cmocka_unit_test(what_is_made_from_an_estimate_is_an_estimate),
        cmocka_unit_test(ranges_cover_every_combination_of_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
