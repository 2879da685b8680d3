/* The dashboard's charts, each with its latest figures above it. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "report/chart/chart.h"
#include "report/dashboard/dashboard.h"
#include "report/escape.h"

#define LINES_A_CARD 5
#define TIME_TICKS 5
#define LABELLED_CPUS 16 /* more than this are shaded cells, not bars */

static const struct card {
    const char *id, *title;
    const struct figure_set *set;
    double least_top; /* of the y axis, so that an idle machine's noise stays small */
    struct card_line {
        const char *figure, *label;
    } lines[LINES_A_CARD];
} cards[] = {
    {"cpu",
     "CPU",
     &figures_cpu,
     100,
     {{"user", "user"},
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
     {{"used_bytes", "used"}, {"cached_bytes", "cached"}, {"dirty_bytes", "dirty"}}},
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

static const struct disk_filter every_disk;

static struct label shown_value(double value, const char *unit)
{
    if (isnan(value))
        return label_printf("–");
    if (strcmp(unit, "count") == 0) /* a mean queue depth */
        return label_printf("%.2f", value);
    return strcmp(unit, "percent") == 0 ? label_printf("%.0f%%", value) : format_value(value, unit);
}

static void set_time_axis(struct chart_axis *axis, struct chart_tick ticks[TIME_TICKS],
                          double window_s)
{
    bool in_minutes = window_s > 240;
    for (int i = 0; i < TIME_TICKS; i++) {
        double ago = window_s * (TIME_TICKS - 1 - i) / (TIME_TICKS - 1);
        ticks[i].value = -ago;
        ticks[i].label = ago == 0 ? label_printf("now")
                                  : label_printf("−%g %s", in_minutes ? ago / 60 : ago,
                                                 in_minutes ? "min" : "s");
    }
    *axis = (struct chart_axis){
        .unit = "s", .low = -window_s, .ticks = ticks, .tick_count = TIME_TICKS};
}

static void print_card(FILE *out, const struct dashboard *dashboard, const struct card *card)
{
    struct series_list list = {0};
    const struct series *series =
        history_series(dashboard->history, card->set, &every_disk, NULL, &list);
    const double *times = series->columns[0].values;
    size_t last = series->row_count - 1;
    struct chart_tick ticks[TIME_TICKS];
    struct chart_plot plot = {.low_profile = true, .y.high = card->least_top};
    if (card->set == &figures_memory)
        plot.y.high = fmax(0, series_column(series, "total_bytes")->values[last]);
    set_time_axis(&plot.x, ticks, dashboard->window_s);

    fprintf(out, "<section id=\"%s\"><h2>%s</h2><dl>", card->id, card->title);
    for (unsigned l = 0; l < LINES_A_CARD && card->lines[l].figure; l++) {
        const struct column *column = series_column(series, card->lines[l].figure);
        struct chart_line *line = chart_add_line(&plot, card->lines[l].label, l);
        plot.y.unit = column->unit;
        for (size_t row = 0; row <= last; row++)
            if (times[last] - times[row] <= dashboard->window_s)
                chart_add_point(
                    line, (struct chart_point){times[row] - times[last], column->values[row]});
        fprintf(out, "<div class=\"c%u\"><dt>%s</dt><dd>%s</dd></div>", l, card->lines[l].label,
                shown_value(column->values[last], column->unit).s);
    }
    fputs("</dl>", out);
    if (chart_plot_has_data(&plot))
        chart_plot_print(out, &plot);
    else
        fputs("<p class=\"nothing\">nothing to show in this time</p>", out);
    fputs("</section>\n", out);
    chart_plot_free(&plot);
    series_list_free(&list);
}

static void print_cores(FILE *out, const struct usage *latest)
{
    const struct devices *cpus = &latest->of[SUBSYSTEM_CPU];
    fprintf(out, "<section id=\"cores\"><h2>Busy share of each CPU</h2><ol class=\"%s\">",
            cpus->count > LABELLED_CPUS ? "many" : "few");
    for (size_t i = 0; i < cpus->count; i++) {
        double values[FIGURE_LIMIT];
        figures_cpu.compute((struct figure_scope){latest, NULL, cpus->items[i]->name}, values);
        int shade = isnan(values[0]) ? 0 : (int)lround(values[0] * 8 / 100);
        fprintf(out, "<li class=\"h%d\" title=\"CPU ", shade);
        escape_xml(out, cpus->items[i]->name);
        fprintf(out, ": %s\"><small>CPU ", shown_value(values[0], "percent").s);
        escape_xml(out, cpus->items[i]->name);
        fprintf(out, "</small><b>%s</b><svg><rect width=\"%.0f%%\" height=\"100%%\"/></svg></li>",
                shown_value(values[0], "percent").s, fmax(0, values[0]));
    }
    fputs("</ol></section>\n", out);
}

/* Each disk that was active within the window, so that rows do not come and go with every sample.
 */
static void print_disks(FILE *out, const struct history *history)
{
    const struct devices *disks = &history->total.of[SUBSYSTEM_DISK];
    const struct usage *latest = &history->spans[history->count - 1];
    fputs("<section id=\"disks\"><h2>Each active disk</h2><table><tr><th>device<th>reads<th>writes"
          "<th>read<th>written<th>read latency<th>write latency<th>queue",
          out);
    for (size_t i = 0; i < disks->count; i++) {
        if (!figures_device_active(SUBSYSTEM_DISK, disks->items[i]))
            continue;
        double values[FIGURE_LIMIT];
        figures_disk.compute((struct figure_scope){latest, &every_disk, disks->items[i]->name},
                             values);
        fputs("<tr><th>", out);
        escape_xml(out, disks->items[i]->name);
        for (int f = 0; figures_disk.metrics[f].name; f++)
            fprintf(out, "<td>%s", shown_value(values[f], figures_disk.metrics[f].unit).s);
    }
    fputs("</table></section>\n", out);
}

void dashboard_cards(FILE *out, const struct dashboard *dashboard)
{
    const struct history *history = dashboard->history;
    if (history->count == 0) {
        fputs("<p class=\"nothing\">waiting for the first samples</p>\n", out);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        if (history->total.of[cards[i].set->subsystem].count == 0)
            continue;
        print_card(out, dashboard, &cards[i]);
        if (cards[i].set == &figures_cpu)
            print_cores(out, &history->spans[history->count - 1]);
    }
    if (history->total.of[SUBSYSTEM_DISK].count > 0)
        print_disks(out, history);
}
