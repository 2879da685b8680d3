/* A finding is stated only if it holds across the intervals of the figures behind it. */
#include "tests/unit/unit.h"

#include "probes/mem/metrics.h"
#include "probes/survey/survey.h"

extern const struct survey_step mem_steps[], cpu_steps[];

static const struct survey_step *step_named(const char *name)
{
    const struct survey_step *step = mem_steps;
    while (strcmp(step->name, name) != 0)
        step++;
    return step;
}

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
    step_named("bandwidth")->conclude(&survey, (struct result_run){document, document->results, 2});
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

/* In 27 of 36 samples, a tiny chain and one that nearly fills the L1 are slower by these factors.
 */
static bool says_core_is_crowded(double tiny, double nearly_full)
{
    static const struct metric latency = {"latency_ns", "ns", .aggregate = AGGREGATE_P10};
    struct survey survey = {.document = document_new(NULL, 0)};
    struct document *document = survey.document;
    digest_open(document);
    for (int large = 0; large < 2; large++) {
        struct result *point = document_add(document, large ? "32K" : "4K", "mem");
        fields_set_count(point->axis, "value", large ? 32 * KIB : 4 * KIB);
        for (int i = 0; i < 36; i++)
            numbers_sample(&point->metrics, &latency, i < 9 ? 1 : large ? nearly_full : tiny);
        numbers_summarise(&point->metrics);
    }
    struct result *level = document_add(document, "L1", "mem");
    fields_set_text(level->extra, "role", "summary");
    numbers_set(&level->metrics, &(struct metric){"size_bytes", "bytes"}, 48 * KIB);
    step_named("caches")->conclude(&survey, (struct result_run){document, document->results, 3});
    const json_t *first = json_array_get(json_object_get(document->extra, "findings"), 0);
    bool crowded = strcmp(fields_text(first, "code", ""), "crowded_core") == 0;
    struct result *reading = document_add(document, "reading", "mem");
    numbers_sample(&reading->metrics, &mem_bytes_per_s, 1e9);
    survey_key_number(&survey, reading, "bytes_per_s", "Reading");
    survey_warn_if_crowded(document);
    assert_int_equal(result_warning(reading, "crowded_core") != NULL, crowded);
    document_free(document);
    return crowded;
}

static void a_neighbour_in_the_l1_is_a_finding_and_a_slower_clock_is_not(void **state)
{
    assert_true(says_core_is_crowded(1, 1.12));
    assert_false(says_core_is_crowded(1.12, 1.12));
    assert_false(says_core_is_crowded(1, 1));
}

static struct result *add_core_test(struct document *document, const char *test, const char *cores,
                                    const char *load, const char *metric, double value)
{
    struct result *result =
        document_add(document, label_printf("%s/%s/%s", test, cores, load).s, "cpu");
    json_object_update_new(result->params,
                           json_pack("{ss ss ss si si}", "test", test, "cores", cores, "load", load,
                                     "threads", strcmp(cores, "all") ? 1 : 8, "vector_bits", 512));
    quantity_store(result, &result->metrics, &(struct metric){metric, "GHz"},
                   quantity_between(value, 0.98 * value, 1.02 * value));
    return result;
}

/* The codes of the findings about a core whose clock is 3.5 GHz under a light load. */
static struct label core_findings(double loaded_ghz, double slowdown, bool listed, double busy)
{
    struct survey survey = {.document = document_new(NULL, 0)};
    struct document *document = survey.document;
    digest_open(document);
    add_core_test(document, "clock", "one", "light", "core_ghz", 3.5);
    add_core_test(document, "clock", "all", "vector", "core_ghz", loaded_ghz);
    add_core_test(document, "window", "", "", "sibling_share", busy);
    fields_set_bool(add_core_test(document, "sharing", "", "", "slowdown", slowdown)->params,
                    "listed_as_one_core", listed);
    cpu_steps[0].conclude(&survey, (struct result_run){document, document->results, 4});
    struct label codes = {""};
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(document->extra, "findings"), index, finding)
        codes = label_printf("%s%s ", codes.s, fields_text(finding, "code", ""));
    document_free(document);
    return codes;
}

static void a_falling_clock_and_cores_that_are_secretly_shared_are_findings(void **state)
{
    assert_string_equal(core_findings(3.3, 1, false, 2).s, "");
    assert_string_equal(core_findings(2.6, 1, false, 2).s, "clock_drop ");
    assert_string_equal(core_findings(3.3, 2, false, 2).s, "shared_core ");
    assert_string_equal(core_findings(3.3, 2, true, 2).s, "");
    assert_string_equal(core_findings(3.3, 1, false, 60).s, "busy_sibling ");
}

/* A round measures for 2 s at full pace, and takes 3 s more to set up. */
static void a_late_survey_measures_for_just_the_time_that_is_left(void **state)
{
    assert_near(survey_next_pace(1, 2, 5, 4.5), 0.75, 1e-9);
    assert_near(survey_next_pace(0.75, 2, 4.5, 4.5), 0.75, 1e-9);
    assert_near(survey_next_pace(0.75, 2, 4.5, 1e10), 1, 0);
    assert_near(survey_next_pace(1, 2, 5, 0), 0.4, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bandwidth_that_varied_does_not_say_that_scans_stop_scaling),
        cmocka_unit_test(a_steady_one_does_and_the_finding_inherits_the_warnings),
        cmocka_unit_test(a_neighbour_in_the_l1_is_a_finding_and_a_slower_clock_is_not),
        cmocka_unit_test(a_falling_clock_and_cores_that_are_secretly_shared_are_findings),
        cmocka_unit_test(a_late_survey_measures_for_just_the_time_that_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
