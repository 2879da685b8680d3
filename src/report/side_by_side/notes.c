/* What a reader must know beside the figures: how the machines differ, and what limits the ratios.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compare/facts.h"
#include "compare/obstacle.h"
#include "report/machine_facts.h"
#include "report/side_by_side/wording.h"
#include "result/merge.h"
#include "result/quantity.h"

/* A set of machines has a bit for each. */
typedef uint32_t machine_set;

/* "A", "A, B and D", or "all" for more than two. */
static char *list_machines(machine_set set, size_t machine_count)
{
    if (machine_count > 2 && set == ((machine_set)1 << machine_count) - 1)
        return alloc_string("all");
    char *text = NULL;
    for (; set; set &= set - 1)
        alloc_append(&text, set & (set - 1) ? ", " : " and ", "%s",
                     side_letter((size_t)__builtin_ctz(set)).s);
    return text;
}

/* Notes in an object that a text holds for a machine. Takes the text. */
static void holds_for(json_t *sets, char *text, size_t machine)
{
    fields_set_count(sets, text, fields_count(sets, text, 0) | (machine_set)1 << machine);
    free(text);
}

/* Such an object as "6.1 on A and C; 6.8 on B", or NULL if it is empty. Takes the object. */
static char *list_sets(json_t *sets, size_t machine_count)
{
    char *list = NULL;
    const char *text;
    json_t *set;
    json_object_foreach (sets, text, set) {
        char *machines = list_machines((machine_set)json_integer_value(set), machine_count);
        alloc_append(&list, "; ", "%s on %s", text, machines);
        free(machines);
    }
    json_decref(sets);
    return list;
}

char *side_difference(const json_t *texts)
{
    json_t *sets = json_object();
    for (size_t machine = 0; machine < json_array_size(texts); machine++)
        holds_for(sets, alloc_string(json_string_value(json_array_get(texts, machine))), machine);
    return list_sets(sets, json_array_size(texts));
}

json_t *side_differences(const struct side_by_side *table)
{
    json_t *facts[SIDE_BY_SIDE_MOST_MACHINES], *titles = json_object(), *value;
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        const struct document *document = table->machines.items[machine].newest->document;
        facts[machine] = machine_facts(document);
        facts_add(facts[machine], "tag", document->tags);
        json_object_del(facts[machine], "tag.price");
        json_object_update(titles, facts[machine]);
    }
    json_t *differences = json_object();
    const char *title;
    json_object_foreach (titles, title, value) {
        json_t *texts = json_array();
        bool differs = false;
        for (size_t machine = 0; machine < table->machines.count; machine++) {
            json_array_append_new(texts,
                                  json_text(fields_text(facts[machine], title, "not recorded")));
            differs |= !json_equal(json_object_get(facts[machine], title), value);
        }
        if (differs)
            json_object_set(differences, title, texts);
        json_decref(texts);
    }
    for (size_t machine = 0; machine < table->machines.count; machine++)
        json_decref(facts[machine]);
    json_decref(titles);
    return differences;
}

/* The parts of a reading's name that another's lacks, such as "rows=30M". */
static char *own_work(const struct side_reading *reading, const struct side_reading *other)
{
    char *work = side_reading_work(reading), *others = side_reading_work(other), *own = NULL;
    char *between_slashes = alloc_printf("/%s/", others), *rest = work;
    for (const char *part; (part = strsep(&rest, "/"));) {
        char *wanted = alloc_printf("/%s/", part);
        if (!strstr(between_slashes, wanted))
            alloc_append(&own, ", ", "%s", part);
        free(wanted);
    }
    if (reading->result->workload_version != other->result->workload_version)
        alloc_append(&own, ", ", "version %u of the %s probe", reading->result->workload_version,
                     reading->result->probe);
    if (strcmp(reading->number->name, other->number->name) != 0)
        alloc_append(&own, ", ", "%s", reading->number->name);
    free(between_slashes);
    free(others);
    free(work);
    return own ? own : alloc_string("the defaults");
}

static char *list_other_work(const struct side_by_side *table)
{
    json_t *sets = json_object();
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++)
        for (size_t machine = 0; machine < table->machines.count; machine++) {
            const struct side_cell *cell = &row->cells[machine], *base = &row->cells[row->base];
            if (cell->on[BASIS_MEASURED].standing != STANDING_OTHER_WORK)
                continue;
            holds_for(sets, own_work(base->readings, cell->readings), row->base);
            holds_for(sets, own_work(cell->readings, base->readings), machine);
        }
    return list_sets(sets, table->machines.count);
}

static char *list_disturbances(const struct side_by_side *table)
{
    json_t *sets = json_object();
    for (size_t i = 0; i < table->row_count; i++)
        for (size_t machine = 0; machine < table->machines.count; machine++) {
            const struct side_reading *reading = table->rows[i].cells[machine].readings;
            const struct warning *warning =
                reading ? disturbance_of(reading->result, reading->number) : NULL;
            if (warning)
                holds_for(sets, alloc_string(warning->code), machine);
        }
    return list_sets(sets, table->machines.count);
}

static char *list_unusable_prices(const struct side_by_side *table)
{
    json_t *sets = json_object();
    bool any = false;
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        const struct side_price *price = &table->prices[machine];
        any |= price->text != NULL;
        if (isnan(price->amount))
            holds_for(sets,
                      price->text ? alloc_printf("\"%s\"", price->text) : alloc_string("missing"),
                      machine);
    }
    if (!any)
        json_object_clear(sets);
    return list_sets(sets, table->machines.count);
}

/* Adds a sentence around a list, unless that is NULL. Takes the list. */
static void add_note(json_t *notes, const char *before, char *list, const char *after)
{
    if (!list)
        return;
    char *sentence = alloc_printf("%s%s%s", before, list, after);
    json_array_append_new(notes, json_text(sentence));
    free(sentence);
    free(list);
}

json_t *side_notes(const struct side_by_side *table, bool with_reasons)
{
    json_t *notes = json_array();
    if (with_reasons) {
        add_note(notes, "Different work: ", list_other_work(table),
                 ". Survey them with the same options and version of mb.");
        add_note(notes, "Disturbed: ", list_disturbances(table),
                 ". Survey again when the machine is quiet.");
    }
    add_note(notes, "The price is ", list_unusable_prices(table),
             ". Give one number, as in --tag price=0.096.");
    if (table->prices_in_other_units)
        json_array_append_new(
            notes, json_text("The prices are in different units, so they are not compared."));
    for (size_t i = 0; i < table->run_count; i++) {
        const struct saved_run *run = &table->runs[i];
        if (!document_ok(run->document))
            add_note(notes, "", alloc_string(run->path),
                     " holds a result that failed its check, which is left out.");
        if (run->document->interrupted)
            add_note(notes, "", alloc_string(run->path), " was interrupted, and may lack figures.");
    }
    return notes;
}

static bool is_disturbance(struct warning *warning)
{
    return merge_lasting_disturbance(&(struct result){.warnings = warning, .warning_count = 1});
}

/* A wide interval is left out, since the ratio's own interval shows it. */
char *side_warnings(const struct side_by_side *table)
{
    json_t *sets = json_object();
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++)
        for (size_t machine = 0; machine < table->machines.count; machine++) {
            const struct side_cell *cell = &row->cells[machine];
            struct result *heir = result_new("", "");
            for (size_t i = 0; i < cell->count; i++)
                result_inherit_warnings(heir, cell->readings[i].result);
            for (size_t i = 0; i < heir->warning_count; i++)
                if (!is_disturbance(&heir->warnings[i]))
                    holds_for(sets, alloc_printf("%s (%s)", row->label, heir->warnings[i].code),
                              machine);
            result_free(heir);
        }
    return list_sets(sets, table->machines.count);
}
