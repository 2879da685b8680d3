/* Joins the results of fresh processes. A process gives one sample, its own summary: its other
 * samples share its memory layout and its moment, and would make the interval look too narrow. */
#include "result/merge.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"

#define DISTURBED_SHARE "disturbed_share"
/* As many as the intervals of mb compare trim from each end. */
#define HARMLESS_SHARE 0.2

struct result_index result_index_of(const struct document *document)
{
    struct result_index index = {document, json_object()};
    for (size_t i = document->result_count; i-- > 0;)
        json_object_set_new_nocheck(index.positions, document->results[i]->name,
                                    json_integer((json_int_t)i));
    return index;
}

struct result *result_index_find(const struct result_index *index, const char *name)
{
    const json_t *position = json_object_get(index->positions, name);
    return position ? index->document->results[json_integer_value(position)] : NULL;
}

void result_index_free(struct result_index *index)
{
    json_decref(index->positions);
    index->positions = NULL;
}

bool result_is_refinement(const struct result *result)
{
    return fields_bool(result->params, "refined", false);
}

/* Leaves the number with its value as its only sample. */
static void restart(struct number *number, unsigned process)
{
    free(number->samples);
    free(number->processes);
    number->samples = NULL;
    number->processes = NULL;
    number->sample_count = 0;
    number->has_interval = false;
    if (number->aggregate != AGGREGATE_MAX)
        number->aggregate = AGGREGATE_MEDIAN;
    if (number_available(number))
        number_add_sample(number, number->value, process);
}

static void merge_numbers(struct numbers *into, const struct numbers *from, unsigned process)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct number *number = from->items[i];
        struct number *kept = numbers_find(into, number->name);
        if (!number_available(kept)) {
            restart(numbers_copy(into, number), process);
        } else if (number_available(number)) {
            number_add_sample(kept, number->value, process);
            if (number->source == SOURCE_ESTIMATED && kept->source != SOURCE_ESTIMATED)
                number_set_estimated(kept, "%s",
                                     number->method ? number->method : "in some rounds");
        }
    }
}

/* Parts keep their order from one process to the next, so no search is needed. */
static void merge_parts(struct parts *into, const struct parts *from, unsigned process)
{
    for (size_t i = 0; i < from->count && into->count == from->count; i++) {
        merge_numbers(&into->items[i]->metrics, &from->items[i]->metrics, process);
        merge_numbers(&into->items[i]->counters, &from->items[i]->counters, process);
    }
}

static void merge_result(struct result *into, const struct result *from, unsigned process)
{
    merge_numbers(&into->metrics, &from->metrics, process);
    merge_numbers(&into->counters, &from->counters, process);
    merge_parts(&into->phases, &from->phases, process);
    merge_parts(&into->threads, &from->threads, process);
    for (size_t i = 0; i < from->warning_count; i++)
        result_warn(into, from->warnings[i].code, "%s", from->warnings[i].message);
    if (result_ok(into) && !result_ok(from))
        json_object_update(into->check, from->check);
    into->partial |= from->partial;
}

typedef void visitor(struct number *number, unsigned process);

static void visit_numbers(struct numbers *numbers, visitor *visit, unsigned process)
{
    for (size_t i = 0; i < numbers->count; i++)
        visit(numbers->items[i], process);
}

static void visit_result(struct result *result, visitor *visit, unsigned process)
{
    visit_numbers(&result->metrics, visit, process);
    visit_numbers(&result->counters, visit, process);
    struct parts *lists[] = {&result->phases, &result->threads};
    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        for (size_t i = 0; i < lists[l]->count; i++) {
            visit_numbers(&lists[l]->items[i]->metrics, visit, process);
            visit_numbers(&lists[l]->items[i]->counters, visit, process);
        }
    }
}

const struct warning *merge_lasting_disturbance(const struct result *result)
{
    bool rare = fields_real(result->extra, DISTURBED_SHARE, 1) <= HARMLESS_SHARE;
    if (rare)
        return NULL;
    const struct warning *warning = result_disturbance(result);
    warning = warning ? warning : result_warning(result, "other_io");
    return warning ? warning : result_warning(result, "crowded_core");
}

/* A warning alone does not say whether it hit one process of fifty, or all of them. */
static void count_disturbance(struct result *merged, bool disturbed, unsigned process)
{
    double before = round(fields_real(merged->extra, DISTURBED_SHARE, 0) * process);
    if (before + disturbed > 0)
        fields_set_real(merged->extra, DISTURBED_SHARE, (before + disturbed) / (process + 1));
}

void merge_process(struct document *into, struct document *from, unsigned process)
{
    struct result_index index = result_index_of(into);
    for (size_t i = 0; i < from->result_count; i++) {
        struct result *result = from->results[i];
        struct result *kept = result_index_find(&index, result->name);
        bool disturbed = merge_lasting_disturbance(result) != NULL;
        /* A process may itself have merged others. */
        if (disturbed)
            json_object_del(result->extra, DISTURBED_SHARE);
        count_disturbance(kept ? kept : result, disturbed, process);
        if (kept) {
            merge_result(kept, result, process);
            result_free(result);
        } else {
            visit_result(result, restart, process);
            document_append(into, result);
        }
    }
    result_index_free(&index);
    if (json_object_size(into->machine) == 0)
        json_object_update(into->machine, from->machine);
    from->result_count = 0;
    document_free(from);
}

static void summarise(struct number *number, unsigned process)
{
    if (number->sample_count > 0)
        number_summarise(number);
}

void merge_summarise(struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++)
        visit_result(document->results[i], summarise, 0);
}
