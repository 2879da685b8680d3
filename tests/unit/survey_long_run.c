/* What a long run concludes from readings whose steps are known. */
#include "tests/unit/unit.h"

#include "base/random.h"
#include "probes/survey/long_run.h"

#define HOUR_S 3600.0
#define CYCLE_S 4.0

/* The rate is multiplied by `factor` in [from_s, to_s). A list ends with a factor of 0. */
struct spell {
    double from_s, to_s, factor;
    bool stolen;
};

/* Around 3,000 a second, with ±10% of noise, and one reading in twenty at half of that. */
static struct document *concluded(double seconds, const struct spell *spells, uint64_t seed)
{
    struct rng rng = rng_seeded(seed, 0);
    struct long_run_readings readings = {"Reads", "1/s"};
    for (size_t i = 0; i < (size_t)(seconds / CYCLE_S); i++) {
        struct long_run_reading reading = {((double)i + 0.5) * CYCLE_S,
                                           2700 + 600 * rng_real(&rng)};
        reading.rate *= rng_below(&rng, 20) ? 1 : 0.5;
        for (const struct spell *spell = spells; spell && spell->factor > 0; spell++)
            if (reading.time_s >= spell->from_s && reading.time_s < spell->to_s) {
                reading.rate *= spell->factor;
                reading.stolen = spell->stolen;
            }
        APPEND(readings.items, readings.count, reading);
    }
    struct document *document = document_new(NULL, 0);
    digest_open(document);
    long_run_conclude(document, document_add(document, "reads", "survey"), &readings);
    free(readings.items);
    return document;
}

/* The findings have these codes and no others. Returns the last one's message. */
static const char *assert_findings(const struct document *document, const char *expected)
{
    char *codes = NULL;
    const char *message = "";
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(document->extra, "findings"), index, finding) {
        alloc_append(&codes, " ", "%s", fields_text(finding, "code", ""));
        message = fields_text(finding, "message", "");
    }
    assert_string_equal(codes, expected);
    free(codes);
    return message;
}

static const struct series *series_of(const struct document *document, const char *name)
{
    return series_find(&document->results[0]->series, name);
}

static void spent_credits_are_a_step_down_with_its_time_size_and_cause(void **state)
{
    struct document *document =
        concluded(HOUR_S, (struct spell[]){{1872, HOUR_S, 0.2, true}, {0, 0, 0}}, 1);
    const char *message = assert_findings(document, "step_down");
    assert_contains(message, "Reads fell by 80% at 31 min 12 s, from ");
    assert_contains(message, "hypervisor");
    assert_near(numbers_value(&document->results[0]->metrics, "initial_rate"), 3000, 60);
    assert_near(numbers_value(&document->results[0]->metrics, "sustained_rate"), 600, 12);
    document_free(document);
}

static void a_day_is_a_thousand_points_and_keeps_an_early_step(void **state)
{
    struct document *document =
        concluded(24 * HOUR_S, (struct spell[]){{1800, 24 * HOUR_S, 0.8}, {0, 0, 0}}, 2);
    assert_findings(document, "step_down");
    assert_int_equal(series_of(document, "timeline")->row_count, 1000);
    assert_near(series_column(series_of(document, "steps"), "at_s")->values[0], 1800, 87);
    assert_near(series_column(series_of(document, "steps"), "change")->values[0], -20, 2);
    document_free(document);
}

static void noise_is_no_step(void **state)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct document *document = concluded(seed % 2 ? HOUR_S : 120, NULL, seed);
        assert_findings(document, "no_step");
        document_free(document);
    }
}

static void falls_that_pass_are_one_finding_apart_from_one_that_lasts(void **state)
{
    const struct spell spells[] = {
        {400, 520, 0.6}, {1200, 1400, 0.3}, {2400, HOUR_S, 0.5}, {0, 0, 0}};
    struct document *document = concluded(HOUR_S, spells, 3);
    const char *message = assert_findings(document, "step_down dip");
    assert_contains(message, " at 20 min, ");
    assert_contains(message, "for 3 min 20 s. That was the deepest of 2 falls");
    assert_int_equal(series_of(document, "steps")->row_count, 5);
    document_free(document);
}

static void a_spell_of_high_speed_is_no_fall_and_hides_none(void **state)
{
    struct document *document = concluded(HOUR_S, (struct spell[]){{2000, 2200, 2}, {0, 0, 0}}, 4);
    assert_findings(document, "no_step");
    document_free(document);
    document =
        concluded(HOUR_S, (struct spell[]){{600, 2000, 0.3}, {2100, HOUR_S, 0.3}, {0, 0, 0}}, 5);
    assert_contains(assert_findings(document, "step_down"), "fell by 70% ");
    document_free(document);
}

static void a_fall_in_the_last_moments_is_neither_claimed_nor_denied(void **state)
{
    struct document *document =
        concluded(HOUR_S, (struct spell[]){{HOUR_S - 4 * CYCLE_S, HOUR_S, 0.5}, {0, 0, 0}}, 7);
    assert_findings(document, "ended_low");
    document_free(document);
}

static void a_few_readings_rule_nothing_out(void **state)
{
    for (unsigned count = 1; count <= 5; count++) {
        struct document *document = concluded(count * CYCLE_S, NULL, 6);
        assert_findings(document, "too_short");
        document_free(document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spent_credits_are_a_step_down_with_its_time_size_and_cause),
        cmocka_unit_test(a_day_is_a_thousand_points_and_keeps_an_early_step),
        cmocka_unit_test(noise_is_no_step),
        cmocka_unit_test(falls_that_pass_are_one_finding_apart_from_one_that_lasts),
        cmocka_unit_test(a_spell_of_high_speed_is_no_fall_and_hides_none),
        cmocka_unit_test(a_fall_in_the_last_moments_is_neither_claimed_nor_denied),
        cmocka_unit_test(a_few_readings_rule_nothing_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
