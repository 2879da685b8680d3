#include "report/html/figures.h"

#include <string.h>

#include "base/alloc.h"
#include "result/digest.h"

/* Several times what a survey has. It bounds the work that a damaged file can cause. */
#define MOST_KEY_NUMBERS 200

struct entries entries_by_key_number(struct entries entries)
{
    struct entries figures = {0};
    const struct run *last = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const struct run *run = entries.items[i].run;
        const json_t *summary = json_object_get(run->document->extra, "summary");
        if (!digest_present(run->document))
            APPEND(figures.items, figures.count, entries.items[i]);
        for (size_t k = 0; run != last && k < json_array_size(summary) && k < MOST_KEY_NUMBERS;
             k++) {
            struct entry entry = {run, .key_number = json_array_get(summary, k)};
            if (digest_cited(run->document, entry.key_number, &entry.result))
                APPEND(figures.items, figures.count, entry);
        }
        last = run;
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
