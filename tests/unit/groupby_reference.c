/* The check of a query's answer passes a right one, and fails each kind of wrong one. */
#include "tests/unit/unit.h"

#include <math.h>

#include "base/alloc.h"
#include "probes/groupby/reference.h"

#define FIELDS 6
#define NOTHING                                                                                    \
    {                                                                                              \
        VALUE_NULL                                                                                 \
    }
#define EXACT(number)                                                                              \
    {                                                                                              \
        VALUE_EXACT, .exact = (number)                                                             \
    }
#define REAL(number)                                                                               \
    {                                                                                              \
        VALUE_REAL, .real = (number)                                                               \
    }
#define TEXT(word)                                                                                 \
    {                                                                                              \
        VALUE_TEXT, .text = (word), .length = sizeof(word) - 1                                     \
    }

/* This test stands in for the kernels, and writes answers by hand. */
struct group_answer {
    uint64_t count;
    struct value groups[5][FIELDS];
};

uint64_t answer_group_count(const struct group_answer *answer)
{
    return answer->count;
}

void answer_group(const struct group_answer *answer, uint64_t group, struct value values[])
{
    memcpy(values, answer->groups[group], sizeof answer->groups[group]);
}

static const struct typed_column keys = {"key", COLUMN_TEXT, .values = "aaabb",
                                         .offsets = (uint64_t[]){0, 1, 2, 3, 4, 5, 5, 5},
                                         .nulls = (uint8_t[]){0, 0, 0, 0, 0, 0, 1}};
static const struct typed_column cents = {"cents", COLUMN_DECIMAL, 2,
                                          (int64_t[]){INT64_MAX, INT64_MAX, 2, 100, 50, 0, -1},
                                          .nulls = (uint8_t[]){0, 0, 0, 0, 0, 1, 0}};
static const struct typed_column reals = {"reals", COLUMN_DOUBLE,
                                          .values = (double[]){1e16, 1, -1e16, 0.1, 0.2, 1e-30, 5}};
static const struct group_query query = {7,
                                         {&keys},
                                         {{FUNCTION_COUNT},
                                          {FUNCTION_SUM, &cents},
                                          {FUNCTION_MIN, &cents},
                                          {FUNCTION_AVG, &cents},
                                          {FUNCTION_SUM, &reals}},
                                         1,
                                         5};
static const struct group_answer right = {
    4,
    {{TEXT("b"), EXACT(2), EXACT(150), EXACT(50), REAL(0.75), REAL(0.3)},
     {TEXT("a"), EXACT(3), EXACT((__int128)1 << 64), EXACT(2), REAL(0x1p64 / 300), REAL(1)},
     {TEXT(""), EXACT(1), NOTHING, NOTHING, NOTHING, REAL(1e-30)},
     {NOTHING, EXACT(1), EXACT(-1), EXACT(-1), REAL(-0.01), REAL(5)}}};

static bool passes(const struct group_answer *answer)
{
    struct query_check check;
    struct error err;
    struct result *result = result_new("groupby/test", "groupby");
    assert_int_equal(query_check_make(&check, &query, &err), 0);
    assert_int_equal(check.groups, 4);
    query_check_answer(&check, answer, "test", result);
    bool ok = result_ok(result);
    result_free(result);
    query_check_free(&check);
    return ok;
}

static bool passes_with(size_t group, size_t field, struct value value)
{
    struct group_answer answer = right;
    answer.groups[group][field] = value;
    return passes(&answer);
}

static void doubles_may_be_added_in_any_order(void **state)
{
    assert_true(passes(&right));
    assert_true(passes_with(0, 5, (struct value)REAL(0.1 + 0.2)));
    assert_true(passes_with(1, 5, (struct value)REAL(0)));
}

static void one_wrong_field_fails(void **state)
{
    static const struct {
        size_t group, field;
        struct value value;
    } faults[] = {
        {0, 0, TEXT("c")},  {0, 0, TEXT("b\0")}, {2, 0, NOTHING},           {3, 0, TEXT("")},
        {0, 1, EXACT(3)},   {1, 2, EXACT(0)},    {2, 2, EXACT(0)},          {0, 3, EXACT(100)},
        {0, 4, REAL(75)},   {2, 4, REAL(0)},     {0, 5, REAL(0.300000001)}, {2, 5, REAL(2e-30)},
        {1, 5, REAL(1000)}, {1, 5, REAL(NAN)},   {1, 5, NOTHING},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (passes_with(faults[i].group, faults[i].field, faults[i].value))
            fail_msg("fault %zu passed", i);
}

static void swapped_lost_and_repeated_groups_fail(void **state)
{
    struct group_answer swapped = right, lost = right, repeated = right, replaced = right;
    swapped.groups[0][3] = right.groups[1][3];
    swapped.groups[1][3] = right.groups[0][3];
    assert_false(passes(&swapped));
    lost.count--;
    assert_false(passes(&lost));
    memcpy(repeated.groups[repeated.count++], right.groups[0], sizeof right.groups[0]);
    assert_false(passes(&repeated));
    memcpy(replaced.groups[3], right.groups[0], sizeof right.groups[0]);
    assert_false(passes(&replaced));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_may_be_added_in_any_order),
        cmocka_unit_test(one_wrong_field_fails),
        cmocka_unit_test(swapped_lost_and_repeated_groups_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
