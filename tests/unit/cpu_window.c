/* Reading the reorder window from many searches. */
#include "tests/unit/unit.h"

#include "probes/cpu/probes.h"

#define SEARCHES 2000

/* Some searches see the whole window, a few go astray, and the others see half of it. */
static struct result *summarise(size_t whole, unsigned documented)
{
    static double found[SEARCHES];
    for (size_t i = 0; i < SEARCHES; i++)
        found[i] = (i < whole ? 351 : 175) + (double)(i % 3);
    found[SEARCHES - 1] = 700;
    found[SEARCHES - 2] = 705;
    found[SEARCHES - 3] = 40;
    struct result *result = result_new("cpu/window", "cpu");
    window_summarise(found, SEARCHES, documented, result);
    return result;
}

static void the_whole_window_is_found_though_a_sibling_mostly_runs(void **state)
{
    struct result *result = summarise(60, 352);
    assert_near(numbers_value(&result->metrics, "window_entries"), 352, 1);
    assert_near(numbers_value(&result->metrics, "sibling_share"), 97, 0.5);
    assert_int_equal(numbers_find(&result->metrics, "window_entries")->source, SOURCE_MEASURED);
    result_free(result);
}

static void a_window_that_was_never_whole_is_estimated_from_its_half(void **state)
{
    struct result *result = summarise(0, 384);
    assert_near(numbers_value(&result->metrics, "window_entries"), 352, 2);
    assert_int_equal(numbers_find(&result->metrics, "window_entries")->source, SOURCE_ESTIMATED);
    assert_near(numbers_value(&result->metrics, "sibling_share"), 100, 0.5);
    result_free(result);
}

static void searches_that_disagree_give_no_figure(void **state)
{
    const double found[] = {50, 100, 150, 200, 300, 400, 600, 900};
    struct result *result = result_new("cpu/window", "cpu");
    window_summarise(found, COUNT_OF(found), 352, result);
    assert_int_equal(numbers_find(&result->metrics, "window_entries")->source, SOURCE_UNAVAILABLE);
    result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_window_is_found_though_a_sibling_mostly_runs),
        cmocka_unit_test(a_window_that_was_never_whole_is_estimated_from_its_half),
        cmocka_unit_test(searches_that_disagree_give_no_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
