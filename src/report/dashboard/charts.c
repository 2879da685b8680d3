/* The dashboard's charts, each with its latest figures above it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "report/chart/chart.h"
#include "report/dashboard/cards.h"

#define LINES_A_CARD 6
#define TIME_TICKS 5

static const struct card {
    const char *id, *title;
    const struct figure_set *set;
    double least_top; /* of the y axis, so that an idle machine's noise stays small */
    struct card_line {
        const char *figure, *label;
        bool is_ceiling; /* it comes last, and sets the top of the axis in place of a line */
    } lines[LINES_A_CARD + 1];
} cards[] = {
    {"cpu",
     "CPU",
     &figures_cpu,
     100,
     {{"busy", "total busy"},
      {"user", "user"},
      {"system", "system"},
      {"iowait", "iowait"},
      {"irq", "irq"},
      {"steal", "steal"}}},
    {"pressure",
     "Time in which a task stalled",
     &figures_pressure,
     100,
     {{"cpu", "CPU"}, {"io", "I/O"}, {"memory", "memory"}}},
    {"iops", "Disk requests", &figures_disk, 100, {{"read_iops", "read"}, {"write_iops", "write"}}},
    {"throughput",
     "Disk throughput",
     &figures_disk,
     1e6,
     {{"read_bytes_per_s", "read"}, {"write_bytes_per_s", "write"}}},
    {"latency",
     "Mean disk latency",
     &figures_disk,
     1e5,
     {{"read_latency_ns", "read"}, {"write_latency_ns", "write"}}},
    {"memory",
     "Memory",
     &figures_memory,
     0,
     {{"used_bytes", "used"},
      {"cached_bytes", "cached"},
      {"dirty_bytes", "dirty"},
      {"available_bytes", "available"},
      {"total_bytes", "total", true}}},
    {"network",
     "Network",
     &figures_net,
     1e5,
     {{"receive_bytes_per_s", "received"},
      {"send_bytes_per_s", "sent"},
      {"loopback_bytes_per_s", "loopback"}}},
    {"scheduler",
     "Interrupts and context switches",
     &figures_scheduler,
     1000,
     {{"interrupts_per_s", "interrupts"}, {"context_switches_per_s", "switches"}}},
};

/* The values of the card's lines, in their order. Gives their unit. */
static const char *compute(const struct card *card, const struct usage *span,
                           double values[LINES_A_CARD])
{
    double all[FIGURE_LIMIT];
    size_t figure = 0;
    card->set->compute((struct figure_scope){span, &(struct disk_filter){0}}, all);
    for (size_t l = 0; card->lines[l].figure; l++) {
        for (figure = 0; strcmp(card->set->metrics[figure].name, card->lines[l].figure) != 0;)
            figure++;
        values[l] = all[figure];
    }
    return card->set->metrics[figure].unit;
}

static bool is_sampled(const struct dashboard *dashboard, const struct card *card)
{
    return dashboard->history->total.of[card->set->subsystem].count > 0;
}

void charts_add_rows(json_t *rows, const struct dashboard *dashboard, const struct usage *span)
{
    for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++) {
        if (!is_sampled(dashboard, card))
            continue;
        double values[LINES_A_CARD] = {0};
        const char *unit = compute(card, span, values);
        json_t *row = row_add(rows, card->id);
        for (size_t l = 0; card->lines[l].figure; l++) {
            row_add_figure(row, values[l], unit);
            if (!card->lines[l].is_ceiling)
                row_add_value(row, values[l]);
        }
    }
}

static void set_time_axis(struct chart_axis *axis, struct chart_tick ticks[TIME_TICKS],
                          double window_s)
{
    for (int i = 0; i < TIME_TICKS; i++) {
        double ago = window_s * (TIME_TICKS - 1 - i) / (TIME_TICKS - 1);
        ticks[i].value = -ago;
        ticks[i].label =
            ago == 0 ? label_printf("now") : label_printf("−%s", chart_duration(ago).s);
    }
    *axis = (struct chart_axis){
        .unit = "s", .low = -window_s, .ticks = ticks, .tick_count = TIME_TICKS};
}

/* A frame gets the same axes as a whole card, but no points. */
static void add_lines(struct chart_plot *plot, const struct drawing *drawing,
                      const struct card *card)
{
    const struct dashboard *dashboard = drawing->dashboard;
    const struct history *history = dashboard->history;
    for (unsigned l = 0; card->lines[l].figure && !card->lines[l].is_ceiling; l++)
        chart_add_line(plot, card->lines[l].label, l);
    for (const struct usage *span = history->spans; span < history->spans + history->count;
         span++) {
        double values[LINES_A_CARD] = {0};
        double ago_s = (double)(history->total.elapsed_ns - span->elapsed_ns) / NS_PER_S;
        plot->y.unit = compute(card, span, values);
        for (size_t l = 0; card->lines[l].figure && ago_s <= dashboard->window_s; l++) {
            double value = span_is_late(dashboard, span) ? NAN : values[l];
            /* Shares that add up to 100 may pass it by a rounding error. */
            plot->y.high = fmax(plot->y.high, round(value));
            if (drawing->rows && l < plot->line_count)
                chart_add_point(plot->lines[l],
                                (struct chart_point){-ago_s, round(value * 10) / 10});
        }
    }
}

static void print_card(const struct drawing *drawing, const struct card *card)
{
    FILE *out = drawing->out;
    struct chart_tick ticks[TIME_TICKS];
    char *name = alloc_printf("%s, over the last %s", card->title,
                              chart_duration(drawing->dashboard->window_s).s);
    struct chart_plot plot = {.low_profile = true, .name = name, .y.high = card->least_top};
    set_time_axis(&plot.x, ticks, drawing->dashboard->window_s);
    add_lines(&plot, drawing, card);

    fprintf(out, "<section id=\"%s\" tabindex=\"0\" aria-label=\"%s\" data-top=\"%g\"", card->id,
            card->title, chart_plot_top(&plot));
    const json_t *row = row_open(drawing, card->id);
    fprintf(out, "><h2>%s</h2><dl>", card->title);
    for (unsigned l = 0; card->lines[l].figure; l++)
        fprintf(out, "<div class=\"%s\"><dt>%s</dt><dd class=\"figure\">%s</dd></div>",
                card->lines[l].is_ceiling ? "ceiling" : label_printf("c%u", l).s,
                card->lines[l].label, row_figure(row, l));
    fputs("</dl>", out);
    chart_plot_print(out, &plot);
    fputs("</section>\n", out);
    chart_plot_free(&plot);
    free(name);
}

void charts_print(const struct drawing *drawing)
{
    for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++) {
        if (is_sampled(drawing->dashboard, card))
            print_card(drawing, card);
        if (card->set == &figures_cpu)
            devices_print_cpus(drawing, SUBSYSTEM_CPU);
    }
}
