/* Reading suites and expectations. */
#include "unit.h"

#include "base/alloc.h"
#include "process/suite.h"
#include "result/expectation.h"

static const char *const commands[] = {"mem", "lock", "io", "stat", NULL};

static void assert_reads_as(const char *text, const char *expected)
{
    struct error err;
    struct suite suite;
    assert_ok(suite_parse("s", text, commands, &suite, &err), &err);
    assert_int_equal(suite.count, 1);
    char *words = benchmark_text(&suite.benchmarks[0]);
    assert_string_equal(words, expected);
    free(words);
    suite_free(&suite);
}

static void assert_refused(const char *text, const char *cause)
{
    struct error err;
    struct suite suite;
    assert_int_equal(suite_parse("s", text, commands, &suite, &err), -1);
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.message, cause);
    suite_free(&suite);
}

static void a_line_is_split_as_a_shell_would(void **state)
{
    assert_reads_as("\n# note\n\t mb  mem --rand  # why\n\n", "mem --rand");
    assert_reads_as("mem \\  \n --rand\xc2\xa0--size 1M", "mem --rand --size 1M");
    assert_reads_as("stat -- a\\ b \"c \\\" d\" 'e | $f' g#h ''",
                    "stat -- 'a b' 'c \" d' 'e | $f' 'g#h' ''");
    assert_reads_as("stat -- prog --name x -o y", "stat -- prog --name x -o y");
}

static void the_suites_own_options_are_taken_out(void **state)
{
    struct error err;
    struct suite suite;
    assert_ok(suite_parse("s", "\nmem --name='a b' --expect x<1 --rand --threshold 8% --expect=y>2",
                          commands, &suite, &err),
              &err);
    const struct benchmark *benchmark = &suite.benchmarks[0];
    assert_int_equal(benchmark->line, 2);
    assert_int_equal(benchmark->words.count, 2);
    assert_string_equal(benchmark->name, "a b");
    assert_near(benchmark->threshold, 0.08, 1e-12);
    assert_int_equal(benchmark->expectations.count, 2);
    assert_string_equal(benchmark->expectations.items[1], "y>2");
    suite_free(&suite);
}

static void an_error_names_the_line_and_the_cause(void **state)
{
    assert_refused("# nothing\n", "holds no benchmark");
    assert_refused("mem \\\n --rand\nstat -- 'a\n", "line 3: the quote ' is never closed");
    assert_refused("./my-bench", "stat -- PROGRAM");
    assert_refused("run quick", "line 1");
    assert_refused("mb", "line 1");
    assert_refused("stat -- a | b", "so | would do nothing");
    assert_refused("stat -- a 2>log", "so 2> would do nothing");
    assert_refused("io $DIR", "so $ would do nothing");
    assert_refused("mem -o x.json", "-o cannot be on a line");
    assert_refused("stat --name -- true", "--name needs a value");
    assert_refused("mem --threshold 5", "write 5% or 500%");
    assert_refused("mem --threshold 0", "above zero");
    assert_refused("mem --expect latency_ns=3", "one of < <= > >=");
    assert_refused("mem --expect 'latency_ns<soon'", "soon");
    assert_refused("mem\nlock\nmem", "line 3: it repeats line 1");
    assert_refused("mem --name a\nlock --name a", "line 2: it has the same name as line 1");
}

static void a_suite_past_its_limit_is_refused(void **state)
{
    char *text = alloc_zeroed(SUITE_MOST_BENCHMARKS + 1, 32), *end = text;
    for (int i = 0; i <= SUITE_MOST_BENCHMARKS; i++)
        end += sprintf(end, "mem --seed %d\n", i);
    assert_refused(text, "line 1001: a suite holds at most 1000");
    free(text);
}

static void a_limit_takes_the_units_of_its_figure(void **state)
{
    const struct {
        const char *text;
        double limit;
    } cases[] = {
        {"latency_ns<120", 120},   {"latency_ns<120ns", 120}, {" latency_p99_ns <= 2ms ", 2e6},
        {"time_s<500ms", 0.5},     {"peak_bytes<1G", 0x1p30}, {"iops>=100k", 1e5},
        {"bytes_per_s>10G", 1e10},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        struct expectation expectation;
        assert_ok(expectation_parse(cases[i].text, &expectation, &err), &err);
        assert_near(expectation.limit, cases[i].limit, 1e-6);
    }
}

static void only_a_value_can_meet_an_expectation(void **state)
{
    struct document *document = document_new(NULL, 0);
    struct result *result = document_add(document, "r", "mem");
    numbers_set(&result->metrics, &(struct metric){"x", "ns"}, 5);
    numbers_unavailable(&result->counters, &(struct metric){"ipc", "ratio"}, "no PMU");
    char *const texts[] = {"x<6", "x<=5", "x>=5", "x>4", "x<5", "x>5", "ipc>0", "ipc<9"};
    struct expectation_outcomes outcomes = {0};
    struct error err;
    assert_ok(expectations_check_all(document, texts, COUNT_OF(texts), &outcomes, &err), &err);
    assert_int_equal(outcomes.count, COUNT_OF(texts));
    for (size_t i = 0; i < outcomes.count; i++)
        assert_int_equal(outcomes.items[i].met, i < 4);
    expectation_outcomes_free(&outcomes);
    document_free(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_is_split_as_a_shell_would),
        cmocka_unit_test(the_suites_own_options_are_taken_out),
        cmocka_unit_test(an_error_names_the_line_and_the_cause),
        cmocka_unit_test(a_suite_past_its_limit_is_refused),
        cmocka_unit_test(a_limit_takes_the_units_of_its_figure),
        cmocka_unit_test(only_a_value_can_meet_an_expectation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
