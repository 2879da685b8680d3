/* Merging the rounds of a measurement that is spread over a longer run. */
#include "tests/unit/unit.h"

#include "result/quantity.h"
#include "result/rounds.h"

#define ROUNDS 9

static const struct metric rate = {"rate", "1/s", .main = true};
static const struct metric best = {"best", "ns", .aggregate = AGGREGATE_P10};
static const struct metric ops = {"ops", "count", .aggregate = AGGREGATE_SUM};

/* Within the round, the samples agree perfectly. */
static struct result *add_steady(struct document *round, const char *name, double value)
{
    struct result *result = document_add(round, name, "test");
    for (int i = 0; i < 7; i++) {
        numbers_sample(&result->metrics, &rate, value);
        numbers_sample(&result->metrics, &best, value);
    }
    numbers_summarise(&result->metrics);
    numbers_set(&result->metrics, &ops, 100);
    return result;
}

static void the_interval_includes_the_drift_between_rounds(void **state)
{
    struct document *merged = document_new(NULL, 0), *round = document_new(NULL, 0);
    for (int i = 0; i < ROUNDS; i++) {
        add_steady(round, "drifting", 40 + 5 * i);
        rounds_merge(merged, round);
    }
    rounds_finish(merged);
    const struct result *result = merged->results[0];
    struct quantity merged_rate = quantity_of(result, "rate");
    assert_near(merged_rate.value, 60, 0);
    assert_near(merged_rate.low, 45, 0);
    assert_near(merged_rate.high, 75, 0);
    assert_non_null(result_warning(result, "wide_interval"));
    assert_near(quantity_of(result, "best").value, 41, 1e-9);
    assert_near(quantity_of(result, "ops").value, 100 * ROUNDS, 0);
    assert_int_equal(fields_count(result->params, "rounds", 0), ROUNDS);
    assert_int_equal(json_object_size(result->extra), 0);
    document_free(merged);
    document_free(round);
}

static void a_disturbance_is_kept_if_it_met_a_third_of_the_rounds(void **state)
{
    struct document *merged = document_new(NULL, 0), *round = document_new(NULL, 0);
    for (int i = 0; i < ROUNDS; i++) {
        struct result *result = add_steady(round, "steady", 50);
        if (i < 2)
            result_warn(result, "preempted", "in two rounds");
        if (i < 3)
            result_warn(result, "steal_time", "in three rounds");
        if (i == 4)
            result_warn(result, "suspended", "in one round");
        rounds_merge(merged, round);
    }
    rounds_finish(merged);
    assert_null(result_warning(merged->results[0], "preempted"));
    assert_non_null(result_warning(merged->results[0], "steal_time"));
    assert_non_null(result_warning(merged->results[0], "suspended"));
    document_free(merged);
    document_free(round);
}

static void curves_stay_in_order_and_histograms_add_up(void **state)
{
    static const double places[][2] = {{2, 8}, {4, 8}, {1, 8}};
    struct document *merged = document_new(NULL, 0), *round = document_new(NULL, 0);
    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; k < 2; k++) {
            struct result *point = add_steady(round, label_printf("%g", places[i][k]).s, 1);
            fields_set_text(point->axis, "sweep", "curve");
            fields_set_real(point->axis, "value", places[i][k]);
        }
        struct series *histogram = series_add(&add_steady(round, "sum", 1)->histograms, "latency");
        series_add_column(histogram, "latency_ns", "ns", SOURCE_MEASURED);
        series_add_column(histogram, "count", "count", SOURCE_MEASURED);
        series_add_row(histogram, (double[]){places[i][0], 1});
        series_add_row(histogram, (double[]){places[i][1], 10});
        rounds_merge(merged, round);
    }
    static const char *const order[] = {"1", "2", "4", "8", "sum"};
    assert_int_equal(merged->result_count, 5);
    for (size_t i = 0; i < 5; i++)
        assert_string_equal(merged->results[i]->name, order[i]);
    const struct series *histogram = merged->results[4]->histograms.items[0];
    assert_int_equal(histogram->row_count, 4);
    assert_memory_equal(histogram->columns[0].values, ((double[]){1, 2, 4, 8}), 4 * sizeof(double));
    assert_memory_equal(histogram->columns[1].values, ((double[]){1, 1, 1, 30}),
                        4 * sizeof(double));
    document_free(merged);
    document_free(round);
}

/* The worst machine for stopping early: each round is fast or slow by the toss of a coin, so four
 * rounds agree exactly when they mislead. Every sequence of tosses is tried. */
static void stopping_early_leaves_the_interval_its_confidence(void **state)
{
    const unsigned sequences = 1U << ROUNDS_MOST;
    unsigned covered = 0, stopped = 0;
    for (unsigned tosses = 0; tosses < sequences; tosses++) {
        struct document *merged = document_new(NULL, 0), *round = document_new(NULL, 0);
        bool known = false;
        for (unsigned i = 0; i < ROUNDS_MOST; i++) {
            if (i == ROUNDS_FIRST)
                known = rounds_agree(numbers_find(&merged->results[0]->metrics, "rate"));
            if (known && round_is_optional(i, ROUNDS_MOST))
                continue;
            add_steady(round, "tossed", tosses >> i & 1 ? 130 : 100);
            rounds_merge(merged, round);
        }
        const struct number *number = numbers_find(&merged->results[0]->metrics, "rate");
        assert_true(number->has_interval);
        assert_int_equal(number->sample_count, known ? 6 : 9);
        covered += number->ci95[0] < 115 && number->ci95[1] > 115;
        stopped += known;
        document_free(merged);
        document_free(round);
    }
    assert_int_equal(stopped, sequences / 8);
    assert_true(covered >= 0.95 * sequences);
}

static void a_curve_is_known_when_nine_in_ten_of_its_points_are(void **state)
{
    for (unsigned noisy = 1; noisy <= 2; noisy++) {
        struct document *merged = document_new(NULL, 0), *round = document_new(NULL, 0);
        for (unsigned i = 0; i < ROUNDS_FIRST; i++) {
            for (unsigned point = 0; point < 10; point++)
                add_steady(round, label_printf("%u", point).s, 100 + i * (point < noisy ? 4 : 2));
            rounds_merge(merged, round);
        }
        assert_int_equal(rounds_mostly_agree(merged, ROUNDS_FIRST), noisy == 1);
        document_free(merged);
        document_free(round);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_includes_the_drift_between_rounds),
        cmocka_unit_test(a_disturbance_is_kept_if_it_met_a_third_of_the_rounds),
        cmocka_unit_test(stopping_early_leaves_the_interval_its_confidence),
        cmocka_unit_test(a_curve_is_known_when_nine_in_ten_of_its_points_are),
        cmocka_unit_test(curves_stay_in_order_and_histograms_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
