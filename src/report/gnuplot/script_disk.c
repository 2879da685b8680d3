/* The charts of the disks: a line for the reads and one for the writes of each that was active. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "report/gnuplot/plots.h"

#define MOST_DISKS 16 /* each of their lines has its own colour and dashes */

struct disk_chart {
    const char *subject;
    int ranked_by; /* the read counter by which, with its write counter, the busiest are chosen */
    const char *figures[DIRECTIONS];
    /* The largest unit that the data reaches is used. */
    struct disk_unit {
        const char *label;
        double size;
    } units[3];
    double top; /* of the y axis; 0 fits the data */
};

struct disk_lines {
    struct series_list series;
    double **values;
    char **labels;
    size_t count, disks;
    size_t first_total; /* the lines from here on are the total's */
};

static void add_lines(struct disk_lines *lines, const struct script *script,
                      const struct disk_chart *chart, const char *disk)
{
    const struct series *series = history_series(script->source->history, &figures_disk,
                                                 &script->settings->filter, disk, &lines->series);
    for (int d = 0; d < DIRECTIONS; d++) {
        if (script->settings->hidden[d])
            continue;
        lines->values = alloc_grow(lines->values, lines->count, sizeof *lines->values);
        lines->values[lines->count] = series_column(series, chart->figures[d])->values;
        APPEND(
            lines->labels, lines->count,
            alloc_printf("%s %s", disk ? disk : "total", d == DIRECTION_READ ? "read" : "write"));
    }
}

struct ranked_disk {
    double work;
    size_t index;
};

static int by_index(const void *a, const void *b)
{
    size_t first = ((const struct ranked_disk *)a)->index,
           second = ((const struct ranked_disk *)b)->index;
    return (first > second) - (first < second);
}

static int by_most_work(const void *a, const void *b)
{
    double first = ((const struct ranked_disk *)a)->work,
           second = ((const struct ranked_disk *)b)->work;
    return first == second ? by_index(a, b) : first < second ? 1 : -1;
}

static void gather_lines(struct disk_lines *lines, const struct script *script,
                         const struct disk_chart *chart)
{
    const struct devices *disks = &script->source->history->total.of[SUBSYSTEM_DISK];
    struct ranked_disk *ranked = alloc_zeroed(disks->count + 1, sizeof *ranked);
    for (size_t i = 0; i < disks->count; i++) {
        const struct device *disk = disks->items[i];
        if (!disk_filter_shows(&script->settings->filter, disk) ||
            !figures_device_active(SUBSYSTEM_DISK, disk))
            continue;
        ranked[lines->disks].index = i;
        for (int d = 0; d < DIRECTIONS; d++)
            if (!script->settings->hidden[d])
                ranked[lines->disks].work +=
                    fmax(0, disk->fields[chart->ranked_by + d * DISK_WRITES].amount);
        lines->disks++;
    }
    size_t drawn = lines->disks < MOST_DISKS ? lines->disks : MOST_DISKS;
    qsort(ranked, lines->disks, sizeof *ranked, by_most_work);
    qsort(ranked, drawn, sizeof *ranked, by_index);
    for (size_t i = 0; i < drawn; i++)
        add_lines(lines, script, chart, disks->items[ranked[i].index]->name);
    free(ranked);
    lines->first_total = lines->count;
    if (lines->disks != 1)
        add_lines(lines, script, chart, NULL);
}

/* Puts the values in the unit that suits them, and gives the largest. */
static double scale_lines(struct disk_lines *lines, size_t rows, const struct disk_chart *chart,
                          const struct disk_unit **unit)
{
    double peak = 0;
    for (size_t l = 0; l < lines->count; l++)
        for (size_t row = 0; row < rows; row++)
            peak = fmax(peak, lines->values[l][row]);
    *unit = chart->units;
    for (size_t u = 1; u < COUNT_OF(chart->units) && chart->units[u].label; u++)
        if ((chart->top > 0 ? chart->top : peak) >= chart->units[u].size)
            *unit = &chart->units[u];
    for (size_t l = 0; l < lines->count; l++)
        for (size_t row = 0; row < rows; row++)
            lines->values[l][row] /= (*unit)->size;
    return peak / (*unit)->size;
}

/* The total is drawn first, wide and pale, so that it does not hide a disk that it follows. */
static void plot_lines(FILE *out, const struct disk_lines *lines)
{
    static const char *const colours[] = {"#1f6fd6", "#e2711d", "#12936f", "#c2418f",
                                          "#7a5bd0", "#a68a00", "#1a9cb7", "#1b2230"};
    static const char *const total_colours[] = {"#b4bfd0", "#dccab5"};
    fputs("plot", out);
    for (size_t i = 0; i < lines->count; i++) {
        size_t l = (lines->first_total + i) % lines->count;
        bool is_total = l >= lines->first_total;
        fprintf(out,
                " $data using 1:%zu with lines linewidth %g dashtype %zu linecolor '%s' title ",
                l + 2, is_total ? 4 : 1.5, is_total ? 1 : 1 + l / COUNT_OF(colours) % 4,
                is_total ? total_colours[i % 2] : colours[l % COUNT_OF(colours)]);
        script_quote(out, lines->labels[l]);
        fputs(i + 1 < lines->count ? ", \\\n" : "\n", out);
    }
}

static void draw(const struct script *script, const struct disk_chart *chart)
{
    struct disk_lines lines = {0};
    const struct disk_unit *unit;
    gather_lines(&lines, script, chart);
    double peak = scale_lines(&lines, script->source->history->count, chart, &unit);
    fprintf(script->data, "# time, then %s", unit->label);
    for (size_t l = 0; l < lines.count; l++) {
        fputc(' ', script->data);
        script_quote(script->data, lines.labels[l]);
    }
    fputc('\n', script->data);
    script_put_steps(script, lines.values, lines.count);

    FILE *out = script->commands;
    char *subject = lines.disks > MOST_DISKS
                        ? alloc_printf("%s: the %d busiest of %zu disks, and the total of all",
                                       chart->subject, MOST_DISKS, lines.disks)
                        : alloc_string(chart->subject);
    char *title = script_begin(script, subject, 1);
    free(subject);
    fputs("set title ", out);
    script_quote(out, title);
    fprintf(out, "\nset ylabel '%s'\nset format y '%%.9g'\nset yrange [0:%.9g]\n", unit->label,
            chart->top > 0 ? chart->top / unit->size
            : peak > 0     ? 1.05 * peak
                           : 1);
    if (lines.disks > script->settings->legend_limit)
        fputs("unset key\n", out);
    if (peak == 0)
        fprintf(out, "set label '%s' at graph 0.5,0.5 center textcolor '#5c6678'\n",
                lines.disks > 0 ? "too few requests to show anything" : "no I/O");
    plot_lines(out, &lines);

    free(title);
    for (size_t l = 0; l < lines.count; l++)
        free(lines.labels[l]);
    free(lines.labels);
    free(lines.values);
    series_list_free(&lines.series);
}

void script_disk_iops(const struct script *script)
{
    draw(script,
         &(struct disk_chart){"Disk IOPS",
                              DISK_READS,
                              {"read_iops", "write_iops"},
                              {{"requests a second", 1}, {"thousands of requests a second", 1e3}},
                              script->settings->iops_max});
}

void script_disk_throughput(const struct script *script)
{
    draw(script, &(struct disk_chart){"Disk throughput",
                                      DISK_READ_SECTORS,
                                      {"read_bytes_per_s", "write_bytes_per_s"},
                                      {{"kB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}}});
}

void script_disk_latency(const struct script *script)
{
    draw(script, &(struct disk_chart){"Mean disk latency",
                                      DISK_READ_MS,
                                      {"read_latency_ns", "write_latency_ns"},
                                      {{"µs", 1e3}, {"ms", 1e6}, {"seconds", 1e9}}});
}
