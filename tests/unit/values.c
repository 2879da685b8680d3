/* Decimals and dates as people write them: the exact value, or a refusal. */
#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "data/values.h"

static struct field field_of(const char *text)
{
    return (struct field){text, strlen(text)};
}

static void decimals_are_exact_in_every_spelling(void **state)
{
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        {"0", 0},
        {"1234.5", 12345000},
        {" +1234,50 ", 12345000},
        {"1,234.50", 12345000},
        {"-1.234,5", -12345000},
        {"1 234,5", 12345000},
        {"1,234,567", 12345670000},
        {"1.234", 12340},
        {"0,125", 1250},
        {".5", 5000},
        {"5.", 50000},
        {"1e3", 10000000},
        {"-1.250E+01", -125000},
        {"1,5e-2", 150},
        {"1\u00a0234,5", 12345000},
        {"0.00010000", 1},
        {"99999999999999.9999", 999999999999999999},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        int64_t value = -1;
        assert_ok(value_decimal(field_of(cases[i].text), &(struct decimal_style){0}, &value, &err),
                  &err);
        assert_int_equal(value, cases[i].value);
    }
}

static void a_decimal_is_never_rounded_or_guessed(void **state)
{
    static const char *const texts[] = {
        "1,234", "0.00001", "100000000000000", "1e-5",    "1e",  "1e19", "$5",
        "-",     ".",       "1.2.3",           "12,34.5", "1 2", "5.00x"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error err;
        int64_t value;
        assert_int_equal(
            value_decimal(field_of(texts[i]), &(struct decimal_style){0}, &value, &err), -1);
        assert_contains(err.message, texts[i]);
    }
}

static void earlier_rows_settle_the_decimal_mark(void **state)
{
    struct decimal_style style = {0};
    struct error err;
    int64_t value;
    assert_ok(value_decimal(field_of("1,5"), &style, &value, &err), &err);
    assert_ok(value_decimal(field_of("1,234"), &style, &value, &err), &err);
    assert_int_equal(value, 12340);
    assert_ok(value_decimal(field_of("1.234"), &style, &value, &err), &err);
    assert_int_equal(value, 12340000);
    assert_int_equal(value_decimal(field_of("1.5"), &style, &value, &err), -1);
    assert_int_equal(style.places, 3);
}

static void sums_print_with_all_their_digits(void **state)
{
    assert_string_equal(value_format_decimal(0, 2).s, "0.00");
    assert_string_equal(value_format_decimal(-100, 2).s, "-0.01");
    assert_string_equal(value_format_decimal(70000, 0).s, "7");
    assert_string_equal(value_format_decimal((__int128)1 << 100, 4).s,
                        "126765060022822940149670320.5376");
}

static void dates_have_the_year_first_and_exist(void **state)
{
    static const char *const good[] = {"1996-02-29", "1996/2/29", "19960229", "1996-02-29 00:00:00",
                                       "1996-02-29T00:00:00Z"};
    static const char *const bad[] = {"1997-02-29", "1900-02-29", "01/02/1997",      "97-01-02",
                                      "1997-13-01", "1997-01",    "1997-05-01 12:00"};
    struct error err;
    int32_t date;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(value_date(field_of(good[i]), &date, &err), &err);
        assert_int_equal(date, 19960229);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(value_date(field_of(bad[i]), &date, &err), -1);
    assert_int_equal(value_next_date(19960229), 19960301);
    assert_int_equal(value_next_date(19961231), 19970101);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_are_exact_in_every_spelling),
        cmocka_unit_test(a_decimal_is_never_rounded_or_guessed),
        cmocka_unit_test(earlier_rows_settle_the_decimal_mark),
        cmocka_unit_test(sums_print_with_all_their_digits),
        cmocka_unit_test(dates_have_the_year_first_and_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
