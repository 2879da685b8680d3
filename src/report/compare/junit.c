/* JUnit XML, as Jenkins and GitLab read it: of a comparison, of a fleet, and of one run's checks.
 */
#include "report/compare/views.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "report/compare/wording.h"
#include "report/escape.h"
#include "report/report.h"

enum standing {
    PASSED,
    FAILED,
    SKIPPED
};

struct test_case {
    const char *class, *name, *type;
    enum standing standing;
    char *message;
};

/* The counts open the file, so its cases are gathered first. */
struct test_suite {
    struct test_case *cases;
    size_t count, by_standing[SKIPPED + 1];
};

/* Takes over the message. */
static void add_case(struct test_suite *suite, struct test_case test)
{
    APPEND(suite->cases, suite->count, test);
    suite->by_standing[test.standing]++;
}

static void print_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    escape_xml(out, value);
    fputc('"', out);
}

static void print_case(FILE *out, const struct test_case *test)
{
    static const char *const elements[] = {
        [PASSED] = "system-out", [FAILED] = "failure", [SKIPPED] = "skipped"};
    fputs("    <testcase", out);
    print_attribute(out, "classname", test->class);
    print_attribute(out, "name", test->name);
    fprintf(out, " time=\"0\">\n      <%s", elements[test->standing]);
    if (test->standing == FAILED)
        print_attribute(out, "type", test->type);
    if (test->standing != PASSED)
        print_attribute(out, "message", test->message);
    fputc('>', out);
    escape_xml(out, test->message);
    fprintf(out, "</%s>\n    </testcase>\n", elements[test->standing]);
}

/* Frees the suite. */
static void print_suite(FILE *out, const char *name, struct test_suite *suite)
{
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"%s\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\" time=\"0\">\n",
            name, suite->count, suite->by_standing[FAILED], suite->by_standing[SKIPPED]);
    for (size_t i = 0; i < suite->count; i++) {
        print_case(out, &suite->cases[i]);
        free(suite->cases[i].message);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
    free(suite->cases);
}

static void add_expectations(struct test_suite *suite, const struct expectation_outcomes *outcomes)
{
    for (size_t i = 0; i < outcomes->count; i++) {
        const struct expectation_outcome *outcome = &outcomes->items[i];
        add_case(suite,
                 (struct test_case){outcome->name, outcome->text, "expectation",
                                    outcome->met ? PASSED : FAILED, expectation_describe(outcome)});
    }
}

void judgement_junit(FILE *out, const struct judgement *judgement, bool strict)
{
    struct test_suite suite = {0};
    enum standing doubtful = strict || judgement_is_empty(judgement) ? FAILED : SKIPPED;
    const enum standing standings[VERDICT_COUNT] = {
        [VERDICT_REGRESSION] = FAILED, [VERDICT_INCONCLUSIVE] = doubtful};
    for (size_t i = 0; i < judgement->comparison_count; i++) {
        const struct comparison *comparison = &judgement->comparisons[i];
        if (comparison->figure.gated)
            add_case(&suite, (struct test_case){comparison->name, comparison->figure.number->name,
                                                verdict_names[comparison->verdict],
                                                standings[comparison->verdict],
                                                wording_comparison(judgement, comparison)});
    }
    for (size_t i = 0; i < judgement->gap_count; i++) {
        const struct gap *gap = &judgement->gaps[i];
        add_case(&suite, (struct test_case){gap->name, gap_names[gap->kind], gap_names[gap->kind],
                                            gap->kind == GAP_ADDED ? SKIPPED : doubtful,
                                            alloc_string(gap->message)});
    }
    add_expectations(&suite, &judgement->expectations);
    print_suite(out, "mb compare", &suite);
}

static char *describe_host(const struct fleet *fleet, const struct fleet_host *host)
{
    if (host->finding_count > 0 && host->failed_expectations == 0)
        return wording_finding(&host->findings[0]);
    if (host->problem_count > 0)
        return alloc_string(host->problems[0]);
    char *size = wording_group_size(&fleet->groups[host->group]);
    char *text = alloc_printf("no outlier among %s", size);
    free(size);
    return text;
}

void fleet_junit(FILE *out, const struct fleet *fleet, bool strict)
{
    struct test_suite suite = {0};
    for (size_t i = 0; i < fleet->host_count; i++) {
        const struct fleet_host *host = &fleet->hosts[i];
        enum standing standing = !fleet_host_passes(host, strict) ? FAILED
                                 : fleet_host_passes(host, true)  ? PASSED
                                                                  : SKIPPED;
        add_case(&suite, (struct test_case){fleet->groups[host->group].label, host->name, "host",
                                            standing, describe_host(fleet, host)});
    }
    print_suite(out, "mb compare --fleet", &suite);
}

void report_junit(FILE *out, const struct document *document)
{
    struct test_suite suite = {0};
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        enum standing standing = !result_ok(result) ? FAILED : result->partial ? SKIPPED : PASSED;
        const char *message = standing == SKIPPED ? "interrupted" : "its check passed";
        add_case(&suite, (struct test_case){
                             result->name, "check", "check", standing,
                             alloc_string(standing == FAILED ? result_failure(result) : message)});
    }
    struct expectation_outcomes outcomes = {0};
    expectations_check_stored(document, &outcomes);
    add_expectations(&suite, &outcomes);
    print_suite(out, "mb", &suite);
    expectation_outcomes_free(&outcomes);
}
