/* Sorts out the documents of a page. JSON objects serve as hash tables, so that a thousand files
 * take linear time. */
#include "report/html/collection.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compare/side_by_side.h"
#include "report/html/page.h"
#include "result/digest.h"
#include "result/string_table.h"

/* More runs than this of one benchmark on one machine are a history, not a comparison. */
#define MAX_OVERLAID_RUNS 3

const char *sweep_of(const struct result *result)
{
    return fields_text(result->axis, "sweep", NULL);
}

const struct number *answer_of(const struct result *result)
{
    const struct number *first = NULL;
    for (size_t i = 0; i < result->metrics.count; i++) {
        const struct number *number = result->metrics.items[i];
        if (number_available(number) && number->main)
            return number;
        if (number_available(number) && !first)
            first = number;
    }
    return first;
}

void entries_add_role(struct entries *entries, const struct entry *member, const char *role)
{
    const struct document *document = member->run->document;
    for (size_t i = 0; i < document->result_count; i++)
        if (result_has_role(document->results[i], role) &&
            results_share_set(document->results[i], member->result))
            APPEND(entries->items, entries->count,
                   (struct entry){member->run, document->results[i]});
}

struct groups groups_by(struct entries entries, group_key *key)
{
    struct groups groups = {0};
    struct string_table seen = {0};
    for (size_t i = 0; i < entries.count; i++) {
        char *text = key(&entries.items[i]);
        if (!text)
            continue;
        size_t number = string_table_take(&seen, text);
        while (groups.count <= number)
            APPEND(groups.items, groups.count, (struct entries){0});
        APPEND(groups.items[number].items, groups.items[number].count, entries.items[i]);
    }
    string_table_free(&seen);
    return groups;
}

void groups_free(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->items[i].items);
    free(groups->items);
    *groups = (struct groups){0};
}

static void add_machines(struct collection *collection, const struct machines *machines)
{
    for (size_t i = 0; i < machines->count; i++) {
        const struct known_machine *known = &machines->items[i];
        struct machine *machine = alloc_zeroed(1, sizeof *machine);
        *machine = (struct machine){alloc_string(known->name), known->newest->document, i,
                                    known->host_count};
        APPEND(collection->machines, collection->machine_count, machine);
    }
}

static int compare_runs(const struct run *a, const struct run *b)
{
    int order = strcmp(a->document->started, b->document->started);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int oldest_first(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    int order = compare_runs(left->run, right->run);
    return order ? order : strcmp(left->result->name, right->result->name);
}

/* The runs of one benchmark on one machine. */
struct lineage {
    const struct run *newest, *last_counted;
    size_t run_count;
    bool from_folder;
};

struct lineages {
    struct string_table seen;
    struct lineage *items;
    size_t count;
};

/* The result NULL stands for a survey's summary. */
static struct lineage *lineage_of(struct lineages *all, const struct run *run,
                                  const struct result *result)
{
    const char *name = !result ? "" : sweep_of(result) ? sweep_of(result) : result->name;
    char kind = !result ? 's' : sweep_of(result) ? 'c' : 'r';
    size_t index =
        string_table_take(&all->seen, alloc_printf("%zu%c%s", run->machine->index, kind, name));
    while (all->count <= index)
        APPEND(all->items, all->count, (struct lineage){.newest = run});
    return &all->items[index];
}

static void lineage_add(struct lineage *lineage, const struct run *run)
{
    lineage->run_count += lineage->last_counted != run;
    lineage->last_counted = run;
    lineage->from_folder |= run->from_folder;
    if (compare_runs(run, lineage->newest) > 0)
        lineage->newest = run;
}

static bool is_history(const struct lineage *lineage)
{
    return lineage->run_count > (lineage->from_folder ? 1 : MAX_OVERLAID_RUNS);
}

static bool is_current(const struct lineage *lineage, const struct run *run)
{
    return lineage->newest == run || !is_history(lineage);
}

static void place_results(struct collection *collection, struct lineages *lineages, struct run *run)
{
    run->current = run->document->result_count == 0;
    run->has_current_summary =
        digest_present(run->document) && is_current(lineage_of(lineages, run, NULL), run);
    for (size_t i = 0; i < run->document->result_count; i++) {
        const struct result *result = run->document->results[i];
        const struct lineage *lineage = lineage_of(lineages, run, result);
        struct entry entry = {run, result};
        run->has_plain_result |= !sweep_of(result);
        run->machine->overlaid |= lineage->run_count > 1 && !is_history(lineage);
        if (is_history(lineage))
            APPEND(collection->history.items, collection->history.count, entry);
        if (is_current(lineage, run)) {
            APPEND(collection->current.items, collection->current.count, entry);
            run->current = true;
        }
    }
}

static void split_by_age(struct collection *collection)
{
    struct lineages lineages = {0};
    for (size_t i = 0; i < collection->run_count; i++) {
        const struct run *run = &collection->runs[i];
        if (digest_present(run->document))
            lineage_add(lineage_of(&lineages, run, NULL), run);
        for (size_t j = 0; j < run->document->result_count; j++)
            lineage_add(lineage_of(&lineages, run, run->document->results[j]), run);
    }
    for (size_t i = 0; i < collection->run_count; i++)
        place_results(collection, &lineages, &collection->runs[i]);
    if (collection->history.count)
        qsort(collection->history.items, collection->history.count, sizeof(struct entry),
              oldest_first);
    for (size_t i = 0; i < collection->history.count; i++) {
        struct run *run = &collection->runs[collection->history.items[i].run->index];
        if (run->number == 0) {
            APPEND(collection->history_runs, collection->history_run_count, run);
            run->number = collection->history_run_count;
        }
    }
    string_table_free(&lineages.seen);
    free(lineages.items);
}

/* The machine's name and the file's, as far as each is needed. */
static char *short_label(const struct collection *collection, const struct run *run)
{
    return join_labels(collection->machine_count > 1 ? run->machine->name : "",
                       run->machine->overlaid ? run->file_name : "");
}

/* Runs that would be drawn side by side under one label go by their whole paths. */
static void label_runs(struct collection *collection)
{
    json_t *first_with = json_object(), *ambiguous = json_object();
    for (size_t i = 0; i < collection->run_count; i++) {
        struct run *run = &collection->runs[i];
        run->label = short_label(collection, run);
        if (!run->current)
            continue;
        const json_t *first = json_object_get(first_with, run->label);
        if (!first)
            json_object_set_new_nocheck(first_with, run->label, json_integer((json_int_t)i));
        else if (run->machine->overlaid ||
                 run->machine != collection->runs[json_integer_value(first)].machine)
            json_object_set_new_nocheck(ambiguous, run->label, json_true());
    }
    for (size_t i = 0; i < collection->run_count; i++) {
        struct run *run = &collection->runs[i];
        if (json_object_get(ambiguous, run->label)) {
            free(run->label);
            run->label = alloc_string(run->path);
        }
    }
    json_decref(first_with);
    json_decref(ambiguous);
}

static struct side_by_side *set_side_by_side(const struct saved_run *inputs, size_t count)
{
    struct side_by_side *table = alloc_zeroed(1, sizeof *table);
    if (side_by_side_build(table, inputs, count, DEFAULT_THRESHOLD))
        return table;
    side_by_side_free(table);
    free(table);
    return NULL;
}

void collection_build(struct collection *collection, const struct saved_run *inputs, size_t count)
{
    *collection = (struct collection){alloc_zeroed(count, sizeof(struct run)), .run_count = count};
    struct machines machines = machines_identify(inputs, count);
    add_machines(collection, &machines);
    for (size_t i = 0; i < count; i++)
        collection->runs[i] = (struct run){.document = inputs[i].document,
                                           .path = inputs[i].path,
                                           .file_name = saved_run_file_name(&inputs[i]),
                                           .machine = collection->machines[machines.of_run[i]],
                                           .index = i,
                                           .from_folder = inputs[i].from_folder};
    machines_free(&machines);
    collection->side_by_side = set_side_by_side(inputs, count);
    split_by_age(collection);
    label_runs(collection);
}

void collection_free(struct collection *collection)
{
    for (size_t i = 0; i < collection->run_count; i++)
        free(collection->runs[i].label);
    for (size_t i = 0; i < collection->machine_count; i++) {
        free(collection->machines[i]->name);
        free(collection->machines[i]);
    }
    if (collection->side_by_side)
        side_by_side_free(collection->side_by_side);
    free(collection->side_by_side);
    free(collection->history_runs);
    free(collection->runs);
    free(collection->machines);
    free(collection->current.items);
    free(collection->history.items);
}

char *by_detailed_set(const struct entry *entry)
{
    return run_is_detailed(entry->run)
               ? alloc_printf("%zu\n%s", entry->run->index, result_set_id(entry->result))
               : NULL;
}
