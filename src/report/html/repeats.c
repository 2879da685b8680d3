/* One benchmark, many times: as a bar for each run, and sample by sample. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/html/figures.h"
#include "report/html/views.h"
#include "report/terminal.h"

#define MAX_BARS 12
#define MAX_SAMPLE_CHARTS 4

static int shortest_first(const void *a, const void *b)
{
    double left = ((const struct chart_bar *)a)->segments[0].value;
    double right = ((const struct chart_bar *)b)->segments[0].value;
    return (left > right) - (left < right);
}

static void print_bars(struct page *page, struct entries runs)
{
    const struct entry *like = &runs.items[0];
    const struct number *answer = figure_of(like);
    struct chart_bar *bars = alloc_zeroed(runs.count, sizeof *bars);
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const struct number *number = figure_beside(&runs.items[i], like);
        if (number)
            bars[count++] = (struct chart_bar){runs.items[i].run->label,
                                               terminal_value(number),
                                               is_modelled(number->source),
                                               {{NULL, number->value}},
                                               1};
    }
    figure_open(page, FIGURE_HALF, figure_title(like), NULL, figure_direction(like));
    size_t shown = count;
    if (count > MAX_BARS) {
        qsort(bars, count, sizeof *bars, shortest_first);
        memmove(&bars[MAX_BARS / 2], &bars[count - MAX_BARS / 2], MAX_BARS / 2 * sizeof *bars);
        shown = MAX_BARS;
        page_element(page, "p", "aside", "The %d lowest and the %d highest of %zu.", MAX_BARS / 2,
                     MAX_BARS / 2, count);
    }
    struct label title = figure_quantity(runs.items);
    if (shown)
        chart_bars_print(page->out, &(struct chart_axis){title.s, answer->unit}, bars, shown);
    page_note_left_out(page, runs.count - count);
    figure_close(page, runs);
    free(bars);
}

void view_comparison(struct page *page)
{
    if (page->collection->side_by_side)
        return;
    struct entries figures = entries_by_key_number(page->collection->current);
    struct groups groups = groups_by(figures, by_figure);
    size_t shown = 0;
    for (size_t i = 0; i < groups.count; i++) {
        struct entries runs = groups.items[i];
        if (runs.items[0].run != runs.items[runs.count - 1].run && shown++ < MAX_FIGURES_OF_A_KIND)
            print_bars(page, runs);
    }
    page_note_overflow(page, shown);
    groups_free(&groups);
    free(figures.items);
}

static char *by_figure_if_sampled(const struct entry *entry)
{
    const struct number *answer = figure_of(entry);
    return answer && answer->sample_count > 1 && run_is_detailed(entry->run) ? by_figure(entry)
                                                                             : NULL;
}

static void print_samples(struct page *page, struct entries runs)
{
    const struct number *answer = figure_of(runs.items);
    struct label title = figure_quantity(runs.items);
    struct chart_plot plot = {.x = {"Sample", "count"}, .y = {title.s, answer->unit}};
    for (size_t i = 0; i < runs.count; i++) {
        const struct number *number = figure_beside(&runs.items[i], &runs.items[0]);
        if (!number)
            continue;
        struct chart_line *line = chart_add_line(&plot, runs.items[i].run->label, (unsigned)i);
        line->estimated = is_modelled(number->source);
        for (size_t j = 0; j < number->sample_count; j++)
            chart_add_point(line, (struct chart_point){(double)j + 1, number->samples[j]});
    }
    if (chart_plot_has_data(&plot)) {
        figure_open(page, FIGURE_HALF, figure_title(runs.items), NULL,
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
    struct entries figures = entries_by_key_number(all);
    struct groups groups = groups_by(figures, by_figure_if_sampled);
    if (groups.count <= MAX_SAMPLE_CHARTS && all.count <= MAX_SAMPLE_CHARTS * DETAILED_MACHINES)
        for (size_t i = 0; i < groups.count; i++)
            print_samples(page, groups.items[i]);
    groups_free(&groups);
    free(figures.items);
}
