/* Lines up the key numbers of surveys, and judges each machine's against the first machine's. */
#include "compare/side_by_side.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "base/text.h"
#include "compare/obstacle.h"
#include "result/digest.h"
#include "result/string_table.h"

/* Several times what a survey has. It bounds the work that a damaged file can cause. */
#define MOST_ROWS 200
/* Each interval holds by itself at 95%: the table informs a choice, and gates nothing. */
#define RISK 0.05

const char *const standing_names[STANDING_COUNT] = {
    [STANDING_NONE] = "none",
    [STANDING_BETTER] = "better",
    [STANDING_WORSE] = "worse",
    [STANDING_SAME] = "same",
    [STANDING_NOISE] = "within_noise",
    [STANDING_UNKNOWN_NOISE] = "unknown_noise",
    [STANDING_DISTURBED] = "disturbed",
    [STANDING_OTHER_WORK] = "other_work",
    [STANDING_NO_DIRECTION] = "no_direction",
};

/* The text, with `general` in place of a value that follows `before`. */
static char *generalised(const char *text, const char *before, const char *value,
                         const char *general)
{
    struct label wanted = label_printf("%s%s", before, value);
    const char *at = *value ? strstr(text, wanted.s) : NULL;
    if (!at || is_digit(at[strlen(wanted.s)]))
        return alloc_string(text);
    return alloc_printf("%.*s%s%s%s", (int)(at - text), text, before, general,
                        at + strlen(wanted.s));
}

static double usable_cores(const struct side_reading *reading)
{
    const json_t *cpu = json_object_get(reading->run->document->machine, "cpu");
    return fmin(fields_real(cpu, "cores", NAN), fields_real(cpu, "allowed_cpus", NAN));
}

/* The reading's thread count if that takes every core; else empty. */
static struct label threads_if_all(const struct side_reading *reading)
{
    double threads = fields_real(reading->result->params, "threads", 1);
    bool on_all = threads >= 2 && !(threads < usable_cores(reading));
    return on_all ? label_printf("%.0f", threads) : (struct label){""};
}

char *side_reading_work(const struct side_reading *reading)
{
    const struct result *result = reading->result;
    /* A thread waits longer the more there are, though together they get as much done. */
    bool is_rate = reading->number->better == BETTER_HIGHER;
    char *on_all =
        generalised(result->name, "threads=", is_rate ? threads_if_all(reading).s : "", "all");
    char *work = generalised(on_all, "isa=", fields_text(result->params, "isa", ""), "widest");
    if (fields_have(result->params, "cores", "one") && usable_cores(reading) == 1)
        alloc_append(&work, "/", "cores=all");
    free(on_all);
    return work;
}

/* "Reading, all cores" for both "Reading, 2 cores" and "Reading, 64 cores". */
static char *general_label(const struct side_reading *reading)
{
    return generalised(reading->label, " ", threads_if_all(reading).s, "all");
}

static bool agree_in(char *(*text_of)(const struct side_reading *), const struct side_reading *a,
                     const struct side_reading *b)
{
    char *left = text_of(a), *right = text_of(b);
    bool agree = strcmp(left, right) == 0;
    free(left);
    free(right);
    return agree;
}

static bool is_same_work(const struct side_reading *a, const struct side_reading *b)
{
    return a->result->workload_version == b->result->workload_version &&
           strcmp(a->number->name, b->number->name) == 0 &&
           (strcmp(a->result->name, b->result->name) == 0 || agree_in(side_reading_work, a, b));
}

/* A label may be reworded between versions of mb, and the work behind one may be resized. */
static bool is_same_figure(const struct side_reading *a, const struct side_reading *b)
{
    return strcmp(a->number->unit, b->number->unit) == 0 &&
           a->number->better == b->number->better &&
           (strcmp(a->label, b->label) == 0 || agree_in(general_label, a, b) || is_same_work(a, b));
}

static const struct side_reading *first_of(const struct side_row *row)
{
    return &row->cells[row->base].readings[0];
}

/* The reading's row, which if it is new is put at `next`; or MOST_ROWS if there is no room. */
static size_t row_for(struct side_by_side *table, const struct side_reading *reading,
                      size_t machine, size_t next)
{
    for (size_t i = 0; i < table->row_count; i++) {
        const struct side_cell *cell = &table->rows[i].cells[machine];
        bool filled = cell->count > 0 && cell->readings[cell->count - 1].run == reading->run;
        if (!filled && is_same_figure(first_of(&table->rows[i]), reading))
            return i;
    }
    if (table->row_count == MOST_ROWS)
        return MOST_ROWS;
    struct side_row *row = &table->rows[next];
    memmove(row + 1, row, (table->row_count++ - next) * sizeof *row);
    *row = (struct side_row){alloc_string(reading->label),
                             alloc_zeroed(table->machines.count, sizeof *row->cells), machine};
    return next;
}

static void add_survey(struct side_by_side *table, const struct saved_run *run, size_t machine)
{
    const json_t *summary = json_object_get(run->document->extra, "summary");
    size_t next = 0;
    for (size_t i = 0; i < json_array_size(summary) && i < MOST_ROWS; i++) {
        const json_t *item = json_array_get(summary, i);
        struct side_reading reading = {run, .label = fields_text(item, "label", "")};
        reading.number = digest_cited(run->document, item, &reading.result);
        if (!number_available(reading.number) || !result_ok(reading.result))
            continue;
        size_t at = row_for(table, &reading, machine, next);
        if (at == MOST_ROWS)
            return;
        struct side_row *row = &table->rows[at];
        APPEND(row->cells[machine].readings, row->cells[machine].count, reading);
        row->base = machine < row->base ? machine : row->base;
        /* On a machine with one core, the label says "1 core", which no other can share. */
        const struct side_reading *on_all =
            *threads_if_all(first_of(row)).s ? first_of(row) : &reading;
        if (strcmp(row->label, reading.label) != 0 && *threads_if_all(on_all).s) {
            free(row->label);
            row->label = general_label(on_all);
        }
        next = at + 1;
    }
}

static bool is_disturbed(const struct side_reading *reading)
{
    return disturbance_of(reading->result, reading->number) != NULL;
}

static int undisturbed_and_newest_first(const void *a, const void *b)
{
    const struct side_reading *left = a, *right = b;
    int order = is_disturbed(left) - is_disturbed(right);
    order = order ? order : strcmp(right->run->document->started, left->run->document->started);
    return order ? order : (left->run < right->run) - (left->run > right->run);
}

/* Keeps the readings that are like the best one, and takes their median. */
static void summarise_cell(struct side_cell *cell)
{
    qsort(cell->readings, cell->count, sizeof *cell->readings, undisturbed_and_newest_first);
    const struct side_reading *best = &cell->readings[0];
    double *values = alloc_zeroed(cell->count, sizeof *values);
    size_t kept = 0;
    for (size_t i = 0; i < cell->count; i++) {
        struct side_reading reading = cell->readings[i];
        if (is_same_work(best, &reading) && is_disturbed(best) == is_disturbed(&reading)) {
            values[kept] = reading.number->value;
            cell->readings[kept++] = reading;
        }
    }
    cell->count = kept;
    cell->median = *best->number;
    cell->median.value = stats_median(values, kept);
    cell->median.has_interval = false;
    cell->median.sample_count = 0;
    free(values);
}

/* The cell's median must be above zero. */
static struct level level_of_cell(const struct side_cell *cell)
{
    struct level *levels = alloc_zeroed(cell->count, sizeof *levels);
    size_t count = 0;
    for (size_t i = 0; i < cell->count; i++)
        if (cell->readings[i].number->value > 0)
            levels[count++] =
                level_of_rounds(cell->readings[i].number,
                                fields_count(cell->readings[i].result->params, "rounds", 1));
    struct level level = count > 1 ? level_of_runs(levels, count) : levels[0];
    level.centre = log(cell->median.value);
    free(levels);
    return level;
}

static enum standing standing_of(const struct side_cell *base, const struct side_cell *cell,
                                 struct change change, double threshold)
{
    if (!is_same_work(base->readings, cell->readings))
        return STANDING_OTHER_WORK;
    if (cell->median.better == BETTER_NEITHER)
        return STANDING_NO_DIRECTION;
    if (is_disturbed(base->readings) || is_disturbed(cell->readings))
        return STANDING_DISTURBED;
    if (!change_is_bounded(change))
        return STANDING_UNKNOWN_NOISE;
    enum verdict verdict = verdict_of(change, BETTER_HIGHER, threshold);
    if (verdict == VERDICT_IMPROVEMENT || verdict == VERDICT_REGRESSION)
        return verdict == VERDICT_IMPROVEMENT ? STANDING_BETTER : STANDING_WORSE;
    bool small = fabs(change.centre) <= log1p(threshold) && change.low * change.high > 0;
    return verdict == VERDICT_UNCHANGED || small ? STANDING_SAME : STANDING_NOISE;
}

static void judge_cell(const struct side_by_side *table, struct side_row *row, size_t machine)
{
    const struct side_cell *base = &row->cells[row->base];
    struct side_cell *cell = &row->cells[machine];
    if (!(base->median.value > 0 && cell->median.value > 0))
        return;
    struct change change = cell->median.better == BETTER_LOWER
                               ? unpaired_change(level_of_cell(cell), level_of_cell(base), RISK)
                               : unpaired_change(level_of_cell(base), level_of_cell(cell), RISK);
    cell->on[BASIS_MEASURED] =
        (struct performance){change, standing_of(base, cell, change, table->threshold)};

    double dearer = log(table->prices[machine].amount) - log(table->prices[row->base].amount);
    if (isnan(dearer) || table->prices_in_other_units || cell->median.better == BETTER_NEITHER)
        return;
    change = (struct change){change.centre - dearer, change.low - dearer, change.high - dearer};
    cell->on[BASIS_PRICE] =
        (struct performance){change, standing_of(base, cell, change, table->threshold)};
}

/* Reads a price such as "0.096", "$0.096" or "0.096 USD/h". `unit` gets the text around its number,
 * for the caller to free. A second number, as in "1,200", makes it unreadable: NaN. */
static double read_price(const char *text, char **unit)
{
    size_t start = strcspn(text, "-.0123456789");
    char *end;
    double amount = strtod(text + start, &end);
    *unit = alloc_string("");
    for (const char *c = text; *c; c++)
        if (*c != ' ' && (c < text + start || c >= end))
            alloc_append(unit, "", "%c", *c);
    return amount > 0 && isfinite(amount) && !strpbrk(end, "0123456789") ? amount : NAN;
}

/* A machine's price is that of its newest survey with one. */
static void find_prices(struct side_by_side *table)
{
    table->prices = alloc_zeroed(table->machines.count, sizeof *table->prices);
    struct string_table units = {0};
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        struct side_price *price = &table->prices[machine];
        const char *priced_at = "";
        for (size_t i = 0; i < table->run_count; i++) {
            const struct document *document = table->runs[i].document;
            const char *text = fields_text(document->tags, "price", NULL);
            if (text && table->machines.of_run[i] == machine &&
                strcmp(document->started, priced_at) >= 0) {
                price->text = text;
                priced_at = document->started;
            }
        }
        char *unit;
        price->amount = read_price(price->text ? price->text : "", &unit);
        if (*unit && !isnan(price->amount))
            string_table_take(&units, unit);
        else
            free(unit);
    }
    table->prices_in_other_units = units.count > 1;
    string_table_free(&units);
}

bool side_by_side_build(struct side_by_side *table, const struct saved_run *runs, size_t count,
                        double threshold)
{
    *table = (struct side_by_side){runs, count, .threshold = threshold};
    for (size_t i = 0; i < count; i++)
        if (!digest_present(runs[i].document))
            return false;
    table->machines = machines_identify(runs, count);
    if (table->machines.count < 2 || table->machines.count > SIDE_BY_SIDE_MOST_MACHINES)
        return false;

    find_prices(table);
    table->rows = alloc_zeroed(MOST_ROWS, sizeof *table->rows);
    for (size_t i = 0; i < count; i++)
        add_survey(table, &runs[i], table->machines.of_run[i]);
    for (struct side_row *row = table->rows; row < table->rows + table->row_count; row++)
        for (size_t machine = row->base; machine < table->machines.count; machine++) {
            if (row->cells[machine].count == 0)
                continue;
            summarise_cell(&row->cells[machine]);
            if (machine != row->base)
                judge_cell(table, row, machine);
        }
    return table->row_count > 0;
}

void side_by_side_free(struct side_by_side *table)
{
    for (size_t i = 0; i < table->row_count; i++) {
        for (size_t machine = 0; machine < table->machines.count; machine++)
            free(table->rows[i].cells[machine].readings);
        free(table->rows[i].cells);
        free(table->rows[i].label);
    }
    free(table->rows);
    free(table->prices);
    machines_free(&table->machines);
    *table = (struct side_by_side){0};
}

bool side_row_has_ratio(const struct side_by_side *table, const struct side_row *row,
                        enum basis basis)
{
    for (size_t machine = 0; machine < table->machines.count; machine++)
        if (row->cells[machine].on[basis].standing != STANDING_NONE)
            return true;
    return false;
}

bool side_by_side_has_prices(const struct side_by_side *table)
{
    for (size_t i = 0; i < table->row_count; i++)
        if (side_row_has_ratio(table, &table->rows[i], BASIS_PRICE))
            return true;
    return false;
}

size_t side_by_side_count(const struct side_by_side *table, size_t machine, enum basis basis,
                          enum standing standing)
{
    size_t count = 0;
    for (size_t i = 0; i < table->row_count; i++)
        count += table->rows[i].base == 0 &&
                 table->rows[i].cells[machine].on[basis].standing == standing;
    return count;
}
