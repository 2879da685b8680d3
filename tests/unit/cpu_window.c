/* Reading the reorder window from many searches. */
#include "tests/unit/unit.h"

#include "probes/cpu/probes.h"

#define SEARCHES 2000

/* Some searches see the whole window, a few go astray, and the others see half of it. */
static struct result *summarise(size_t whole, unsigned documented, bool in_rounds)
{
    static double found[SEARCHES];
    for (size_t i = 0; i < SEARCHES; i++)
        found[i] = (i < whole ? 351 : 175) + (double)(i % 3);
    found[SEARCHES - 1] = 700;
    found[SEARCHES - 2] = 705;
    found[SEARCHES - 3] = 40;
    struct result *result = result_new("cpu/window", "cpu");
    window_summarise(found, SEARCHES, documented, in_rounds, result);
    return result;
}

static void the_whole_window_is_found_though_a_sibling_mostly_runs(void **state)
{
    struct result *result = summarise(60, 0, false);
    assert_near(numbers_value(&result->metrics, "window_entries"), 352, 1);
    assert_near(numbers_value(&result->metrics, "sibling_share"), 97, 0.5);
    assert_int_equal(result->warning_count, 0);
    result_free(result);
}

static void half_of_the_documented_window_is_reported_with_a_warning(void **state)
{
    struct result *result = summarise(0, 352, false);
    assert_near(numbers_value(&result->metrics, "window_entries"), 176, 1);
    assert_near(numbers_value(&result->metrics, "sibling_share"), 100, 0.5);
    assert_non_null(result_warning(result, "busy_sibling"));
    result_free(result);
}

static void a_round_that_saw_only_half_leaves_the_window_to_the_others(void **state)
{
    struct result *result = summarise(0, 352, true);
    assert_int_equal(numbers_find(&result->metrics, "window_entries")->source, SOURCE_UNAVAILABLE);
    assert_near(numbers_value(&result->metrics, "sibling_share"), 100, 0.5);
    assert_int_equal(result->warning_count, 0);
    result_free(result);
}

static void searches_that_disagree_give_no_figure(void **state)
{
    const double found[] = {50, 100, 150, 200, 300, 400, 600, 900};
    struct result *result = result_new("cpu/window", "cpu");
    window_summarise(found, COUNT_OF(found), 352, false, result);
    assert_int_equal(numbers_find(&result->metrics, "window_entries")->source, SOURCE_UNAVAILABLE);
    result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_window_is_found_though_a_sibling_mostly_runs),
        cmocka_unit_test(half_of_the_documented_window_is_reported_with_a_warning),
        cmocka_unit_test(a_round_that_saw_only_half_leaves_the_window_to_the_others),
        cmocka_unit_test(searches_that_disagree_give_no_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
