#include "report/html/figures.h"

#include <string.h>

#include "base/alloc.h"
#include "result/digest.h"

/* Several times what a survey has. It bounds the work that a damaged file can cause. */
#define MOST_KEY_NUMBERS 200

/* Adds a survey's key numbers in their own order, as far as their results are among `own`. */
static void add_key_numbers(struct entries *figures, struct entries own)
{
    const struct run *run = own.items->run;
    const json_t *summary = json_object_get(run->document->extra, "summary");
    for (size_t k = 0; k < json_array_size(summary) && k < MOST_KEY_NUMBERS; k++) {
        const json_t *item = json_array_get(summary, k);
        for (size_t i = 0; i < own.count; i++)
            if (fields_have(item, "result", own.items[i].result->name))
                APPEND(figures->items, figures->count,
                       (struct entry){run, own.items[i].result, item});
    }
}

struct entries entries_by_key_number(struct entries entries)
{
    struct entries figures = {0};
    for (size_t first = 0, end = 1; first < entries.count; first = end++) {
        const struct run *run = entries.items[first].run;
        if (!digest_present(run->document)) {
            APPEND(figures.items, figures.count, entries.items[first]);
            continue;
        }
        while (end < entries.count && entries.items[end].run == run)
            end++;
        add_key_numbers(&figures, (struct entries){entries.items + first, end - first});
    }
    return figures;
}

char *by_figure(const struct entry *entry)
{
    if (!figure_of(entry) || (!entry->key_number && sweep_of(entry->result)))
        return NULL;
    return alloc_string(figure_title(entry));
}

const struct number *figure_of(const struct entry *entry)
{
    if (!entry->key_number)
        return answer_of(entry->result);
    const struct number *number =
        numbers_find(&entry->result->metrics, fields_text(entry->key_number, "metric", ""));
    return number_available(number) ? number : NULL;
}

const struct number *figure_beside(const struct entry *entry, const struct entry *like)
{
    const struct number *wanted = figure_of(like);
    const struct number *number = numbers_find(&entry->result->metrics, wanted->name);
    bool fits = number_available(number) && strcmp(number->unit, wanted->unit) == 0 &&
                strcmp(entry->result->name, like->result->name) == 0 &&
                entry->result->workload_version == like->result->workload_version;
    return fits && result_ok(entry->result) ? number : NULL;
}

const char *figure_title(const struct entry *entry)
{
    return fields_text(entry->key_number, "label", entry->result->name);
}

struct label figure_quantity(const struct entry *entry)
{
    return capitalised(metric_label(entry->result, figure_of(entry)->name));
}

const char *figure_direction(const struct entry *entry)
{
    static const char *const hints[] = {
        [BETTER_NEITHER] = NULL,
        [BETTER_LOWER] = "Lower is better.",
        [BETTER_HIGHER] = "Higher is better.",
    };
    return hints[figure_of(entry)->better];
}

void page_note_left_out(struct page *page, size_t count)
{
    if (count)
        page_element(page, "p", "aside",
                     "Left out: %zu with a failed check, different work or no such figure.", count);
}
