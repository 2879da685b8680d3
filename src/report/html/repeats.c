/* One benchmark, many times: across runs side by side, through a history, and sample by sample. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/html/views.h"
#include "report/terminal.h"
#include "result/digest.h"

#define MAX_BARS 12
#define HISTORY_TICKS 8
#define MAX_SAMPLE_CHARTS 4

static bool is_key_number(const struct entry *entry)
{
    const json_t *summary = json_object_get(entry->run->document->extra, "summary");
    for (size_t i = 0; i < json_array_size(summary) && i < MAX_FIGURES_OF_A_KIND; i++)
        if (fields_have(json_array_get(summary, i), "result", entry->result->name))
            return true;
    return false;
}

/* A survey has named the results that matter; elsewhere they are those that no curve shows. */
static char *by_name(const struct entry *entry)
{
    bool matters =
        digest_present(entry->run->document) ? is_key_number(entry) : !sweep_of(entry->result);
    return matters && answer_of(entry->result) ? alloc_string(entry->result->name) : NULL;
}

/* A run that is nothing but a sweep has a history too: that of each point. */
static char *by_name_or_point(const struct entry *entry)
{
    if (!entry->run->has_plain_result && answer_of(entry->result))
        return alloc_string(entry->result->name);
    return by_name(entry);
}

static const char *direction_of(const struct number *number)
{
    static const char *const hints[] = {
        [BETTER_NEITHER] = NULL,
        [BETTER_LOWER] = "Lower is better.",
        [BETTER_HIGHER] = "Higher is better.",
    };
    return hints[number->better];
}

/* The entry's figure, if it can stand beside `like`: the same metric of the same work, checked. */
static const struct number *comparable(const struct entry *entry, const struct entry *like)
{
    const struct number *answer = answer_of(like->result);
    const struct number *number = numbers_find(&entry->result->metrics, answer->name);
    bool fits = number_available(number) && strcmp(number->unit, answer->unit) == 0 &&
                entry->result->workload_version == like->result->workload_version;
    return fits && result_ok(entry->result) ? number : NULL;
}

static void note_left_out(struct page *page, size_t count)
{
    if (count)
        page_element(page, "p", "aside",
                     "Left out: %zu with a failed check, another workload version or no such "
                     "figure.",
                     count);
}

static int shortest_first(const void *a, const void *b)
{
    double left = ((const struct chart_bar *)a)->segments[0].value;
    double right = ((const struct chart_bar *)b)->segments[0].value;
    return (left > right) - (left < right);
}

static void print_side_by_side(struct page *page, struct entries runs)
{
    const struct entry *like = &runs.items[0];
    const struct number *answer = answer_of(like->result);
    struct chart_bar *bars = alloc_zeroed(runs.count, sizeof *bars);
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const struct number *number = comparable(&runs.items[i], like);
        if (number)
            bars[count++] = (struct chart_bar){runs.items[i].run->label,
                                               terminal_value(number),
                                               is_modelled(number->source),
                                               {{NULL, number->value}},
                                               1};
    }
    figure_open(page, FIGURE_HALF, like->result->name, NULL, direction_of(answer));
    size_t shown = count;
    if (count > MAX_BARS) {
        qsort(bars, count, sizeof *bars, shortest_first);
        memmove(&bars[MAX_BARS / 2], &bars[count - MAX_BARS / 2], MAX_BARS / 2 * sizeof *bars);
        shown = MAX_BARS;
        page_element(page, "p", "aside", "The %d lowest and the %d highest of %zu.", MAX_BARS / 2,
                     MAX_BARS / 2, count);
    }
    struct label title = capitalised(metric_label(runs.items->result, answer->name));
    if (shown)
        chart_bars_print(page->out, &(struct chart_axis){title.s, answer->unit}, bars, shown);
    note_left_out(page, runs.count - count);
    figure_close(page, runs);
    free(bars);
}

void view_side_by_side(struct page *page)
{
    struct groups groups = groups_by(page->collection->current, by_name);
    size_t shown = 0;
    for (size_t i = 0; i < groups.count; i++) {
        struct entries runs = groups.items[i];
        if (runs.items[0].run != runs.items[runs.count - 1].run && shown++ < MAX_FIGURES_OF_A_KIND)
            print_side_by_side(page, runs);
    }
    page_note_overflow(page, shown);
    groups_free(&groups);
}

/* A run's commit if it is tagged with one; else its day, or its time within one day or minute. */
static struct label tick_for(const struct document *document, const char *first, const char *last)
{
    const char *commit = fields_text(document->tags, "commit", NULL), *started = document->started;
    if (commit)
        return label_printf("%.7s", commit);
    if (strlen(started) < sizeof "2026-12-25T05:00:00" - 1)
        return label_printf("?");
    if (strncmp(first, last, 10) != 0)
        return label_printf("%.5s", started + 5);
    return label_printf("%.*s", strncmp(first, last, 15) == 0 ? 8 : 5, started + 11);
}

/* Runs are spaced evenly, as commits are, and a few are labelled. */
static size_t history_ticks(struct entries runs, struct chart_tick ticks[HISTORY_TICKS])
{
    const char *first = runs.items[0].run->document->started;
    const char *last = runs.items[runs.count - 1].run->document->started;
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i += 1 + (runs.count - 1) / HISTORY_TICKS)
        ticks[count++] =
            (struct chart_tick){(double)i, tick_for(runs.items[i].run->document, first, last)};
    return count;
}

static char *name_in_history(const struct run *run)
{
    char *tags = fields_in_words(run->document->tags);
    char *name = alloc_printf("%s, %s%s%s", run->file_name, time_in_words(run->document->started).s,
                              *tags ? ", " : "", tags);
    free(tags);
    return name;
}

static void print_history(struct page *page, struct entries runs)
{
    const struct entry *newest = &runs.items[runs.count - 1];
    const struct number *answer = answer_of(newest->result);
    struct chart_tick ticks[HISTORY_TICKS];
    struct label title = capitalised(metric_label(runs.items->result, answer->name));
    struct chart_plot plot = {
        .x = {"Runs, oldest first", .ticks = ticks, .tick_count = history_ticks(runs, ticks)},
        .y = {title.s, answer->unit}};
    struct chart_line **lines = alloc_zeroed(page->collection->machine_count, sizeof(void *));
    char **names = alloc_zeroed(runs.count, sizeof *names);
    size_t left_out = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const struct machine *machine = runs.items[i].run->machine;
        const struct number *number = comparable(&runs.items[i], newest);
        struct chart_line **line = &lines[machine->index];
        if (!*line)
            *line = chart_add_line(&plot, machine->name, (unsigned)machine->index);
        struct chart_point point = point_of((double)i, number);
        point.name = names[i] = name_in_history(runs.items[i].run);
        chart_add_point(*line, point);
        (*line)->estimated |= number && is_modelled(number->source);
        left_out += !number;
    }
    figure_open(page, FIGURE_HALF, newest->result->name, NULL, direction_of(answer));
    chart_plot_print(page->out, &plot);
    note_left_out(page, left_out);
    figure_close(page, (struct entries){&runs.items[runs.count - 1], 1});
    chart_plot_free(&plot);
    for (size_t i = 0; i < runs.count; i++)
        free(names[i]);
    free(names);
    free(lines);
}

void view_history(struct page *page)
{
    page_print_groups(page, page->collection->history, by_name_or_point, print_history);
}

static char *by_name_if_sampled(const struct entry *entry)
{
    const struct number *answer = answer_of(entry->result);
    return answer && answer->sample_count > 1 && run_is_detailed(entry->run) ? by_name(entry)
                                                                             : NULL;
}

static void print_samples(struct page *page, struct entries runs)
{
    const struct number *answer = answer_of(runs.items[0].result);
    struct label title = capitalised(metric_label(runs.items->result, answer->name));
    struct chart_plot plot = {.x = {"Sample", "count"}, .y = {title.s, answer->unit}};
    for (size_t i = 0; i < runs.count; i++) {
        const struct number *number = comparable(&runs.items[i], &runs.items[0]);
        if (!number)
            continue;
        struct chart_line *line = chart_add_line(&plot, runs.items[i].run->label, (unsigned)i);
        line->estimated = is_modelled(number->source);
        for (size_t j = 0; j < number->sample_count; j++)
            chart_add_point(line, (struct chart_point){(double)j + 1, number->samples[j]});
    }
    if (chart_plot_has_data(&plot)) {
        figure_open(page, FIGURE_HALF, runs.items[0].result->name, NULL,
                    "Each sample, in the order taken. A drift or a step here is the machine's.");
        chart_plot_print(page->out, &plot);
        figure_close(page, runs);
    }
    chart_plot_free(&plot);
}

/* Only a small page has room for them. */
void view_samples(struct page *page)
{
    struct entries all = page->collection->current;
    struct groups groups = groups_by(all, by_name_if_sampled);
    if (groups.count <= MAX_SAMPLE_CHARTS && all.count <= MAX_SAMPLE_CHARTS * DETAILED_MACHINES)
        for (size_t i = 0; i < groups.count; i++)
            print_samples(page, groups.items[i]);
    groups_free(&groups);
}
