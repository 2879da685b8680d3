/* A finding is stated only if it holds across the intervals of the figures behind it. */
#include "tests/unit/unit.h"

#include "probes/mem/metrics.h"
#include "probes/survey/steps.h"

extern const struct survey_step mem_steps[];

static struct result *add_bandwidth(struct document *document, unsigned threads,
                                    struct quantity gigabytes)
{
    struct result *result = document_add(document, label_printf("on %u", threads).s, "mem");
    fields_set_text(result->axis, "name", "threads");
    fields_set_text(result->params, "op", "read");
    fields_set_count(result->params, "threads", threads);
    quantity_store(result, &result->metrics, &mem_bytes_per_s, quantity_scaled(gigabytes, 1e9));
    return result;
}

/* One core reads 38 to 40 GB/s, and was disturbed. Returns the findings, for the caller to free. */
static json_t *findings_for(struct quantity two_cores)
{
    struct survey survey = {.document = document_new(NULL, 0)};
    struct document *document = survey.document;
    digest_open(document);
    result_warn(add_bandwidth(document, 1, quantity_between(39, 38, 40)), "preempted", "a backup");
    add_bandwidth(document, 2, two_cores);
    const struct survey_step *step = mem_steps;
    while (strcmp(step->name, "bandwidth") != 0)
        step++;
    step->conclude(&survey, (struct result_run){document, document->results, 2});
    json_t *findings = json_incref(json_object_get(document->extra, "findings"));
    document_free(document);
    return findings;
}

static void a_bandwidth_that_varied_does_not_say_that_scans_stop_scaling(void **state)
{
    json_t *findings = findings_for(quantity_between(45, 43, 70));
    assert_int_equal(json_array_size(findings), 0);
    json_decref(findings);
}

static void a_steady_one_does_and_the_finding_inherits_the_warnings(void **state)
{
    json_t *findings = findings_for(quantity_between(45, 43, 47));
    const json_t *finding = json_array_get(findings, 0);
    assert_string_equal(fields_text(finding, "code", ""), "bandwidth_limit");
    assert_contains(fields_text(finding, "message", ""), "1.2× (1.1 to 1.2)");
    const json_t *warning = json_array_get(json_object_get(finding, "warnings"), 0);
    assert_string_equal(fields_text(warning, "code", ""), "preempted");
    json_decref(findings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bandwidth_that_varied_does_not_say_that_scans_stop_scaling),
        cmocka_unit_test(a_steady_one_does_and_the_finding_inherits_the_warnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
