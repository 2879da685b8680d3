/* Generated keys have exactly the shape that was asked for. */
#include "tests/unit/unit.h"

#include "data/key_generator.h"
#include "probes/groupby/groups.h"

#define ROWS 20000

static uint64_t keys[ROWS];

static uint64_t distinct_keys(uint64_t rows)
{
    struct error err;
    uint64_t groups;
    assert_ok(count_groups_by_sorting(keys, rows, &groups, &err), &err);
    return groups;
}

static double share_equal_to_next(void)
{
    unsigned equal = 0;
    for (size_t row = 0; row + 1 < ROWS; row++)
        equal += keys[row] == keys[row + 1];
    return (double)equal / ROWS;
}

static void every_distribution_has_exactly_its_groups(void **state)
{
    const uint64_t sizes[][2] = {{1, 1},       {2, 2},     {3, 2},      {ROWS, 1},
                                 {ROWS, 3526}, {999, 998}, {ROWS, ROWS}};
    for (unsigned distribution = 0; key_distribution_names[distribution]; distribution++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            keys_generate(&(struct key_shape){sizes[i][0], sizes[i][1], distribution, 1.0, i},
                          keys);
            assert_int_equal(distinct_keys(sizes[i][0]), sizes[i][1]);
        }
    }
}

static void each_distribution_has_its_order(void **state)
{
    keys_generate(&(struct key_shape){ROWS, 1000, DISTRIBUTION_UNIFORM}, keys);
    assert_near(share_equal_to_next(), 0.001, 0.001);
    keys_generate(&(struct key_shape){ROWS, 1000, DISTRIBUTION_CLUSTERED}, keys);
    assert_near(share_equal_to_next(), 0.75 * 0.95, 0.02);
    keys_generate(&(struct key_shape){ROWS, 1000, DISTRIBUTION_SORTED}, keys);
    for (size_t row = 1; row < ROWS; row++)
        assert_true(keys[row - 1] <= keys[row]);
    keys_generate(&(struct key_shape){ROWS, 1000, DISTRIBUTION_SEQUENTIAL}, keys);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(keys[row], row % 1000);
}

/* With shares of 1 / (r^2 * zeta(2)), two rows agree with a chance of zeta(4) / zeta(2)^2 = 0.4. */
static void zipf_follows_its_exponent(void **state)
{
    keys_generate(&(struct key_shape){ROWS, 200, DISTRIBUTION_ZIPF, .exponent = 2}, keys);
    assert_near(share_equal_to_next(), 0.4, 0.02);
}

static void folding_keeps_runs_and_counts_what_is_left(void **state)
{
    keys_generate(&(struct key_shape){ROWS, 5000, DISTRIBUTION_SORTED}, keys);
    uint64_t groups = keys_fold(keys, ROWS, 4096);
    assert_int_equal(groups, distinct_keys(ROWS));
    assert_int_equal(groups, 4096);
    assert_near(share_equal_to_next(), 0.75, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_distribution_has_exactly_its_groups),
        cmocka_unit_test(each_distribution_has_its_order),
        cmocka_unit_test(zipf_follows_its_exponent),
        cmocka_unit_test(folding_keeps_runs_and_counts_what_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
