/* The charts of the CPUs: stacked shares, and a heat map where there are too many for that. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "report/gnuplot/plots.h"

#define MOST_PANELS 16
#define HEAT_COLUMNS 1000
#define HEAT_LABELS 16

/* From the bottom up. Idle is drawn too, so that a gap, which is white, differs from it. */
static const struct {
    const char *figure, *colour;
} layers[] = {
    {"user", "#1f6fd6"},  {"system", "#e2711d"}, {"irq", "#7a5bd0"},
    {"steal", "#c2418f"}, {"iowait", "#e8c547"}, {"idle", "#edf0f4"},
};
#define LAYERS COUNT_OF(layers)

/* Gives a column for the top of each layer; they live in `list`. */
static void stack_layers(const struct script *script, const char *cpu, struct series_list *list,
                         double *tops[LAYERS])
{
    const struct series *series =
        history_series(script->source->history, &figures_cpu, NULL, cpu, list);
    for (size_t l = 0; l < LAYERS; l++) {
        tops[l] = series_column(series, layers[l].figure)->values;
        for (size_t row = 0; row < series->row_count; row++)
            tops[l][row] = isnan(tops[l][row]) ? 0 : tops[l][row] + (l ? tops[l - 1][row] : 0);
    }
}

static void plot_stack(FILE *out, size_t first_column)
{
    fputs("plot", out);
    for (size_t l = LAYERS; l-- > 0;)
        fprintf(out, " $data using 1:%zu with filledcurves x1 linecolor '%s' notitle, \\\n",
                first_column + l, layers[l].colour);
    for (size_t l = 0; l < LAYERS; l++)
        fprintf(out, " NaN with boxes linecolor '%s' title '%s'%s\n", layers[l].colour,
                layers[l].figure, l + 1 < LAYERS ? ", \\" : "");
}

static void set_percent_axis(FILE *out)
{
    fputs("set yrange [0:100]\nset format y '%g%%'\nset style fill solid 1 noborder\n"
          "set grid front linecolor '#c05c6678'\n",
          out);
}

void script_cpu(const struct script *script)
{
    struct series_list list = {0};
    double *tops[LAYERS];
    stack_layers(script, NULL, &list, tops);
    fputs("# time, then the top of each layer: user system irq steal iowait idle\n", script->data);
    script_put_steps(script, tops, LAYERS);
    series_list_free(&list);

    char *title = script_begin(script, "CPU usage", 1);
    size_t cpus = script->source->history->total.of[SUBSYSTEM_CPU].count;
    fputs("set title ", script->commands);
    script_quote(script->commands, title);
    fprintf(script->commands, "\nset ylabel 'share of %zu CPU%s'\n", cpus, cpus == 1 ? "" : "s");
    set_percent_axis(script->commands);
    plot_stack(script->commands, 2);
    free(title);
}

static void draw_panels(const struct script *script, const struct devices *cpus)
{
    struct series_list list = {0};
    double *tops[MOST_PANELS * LAYERS];
    for (size_t i = 0; i < cpus->count; i++)
        stack_layers(script, cpus->items[i]->name, &list, tops + i * LAYERS);
    fputs("# time, then for each CPU the top of user system irq steal iowait idle\n", script->data);
    script_put_steps(script, tops, cpus->count * LAYERS);
    series_list_free(&list);

    FILE *out = script->commands;
    size_t across = cpus->count > 4 ? 2 : 1, down = (cpus->count + across - 1) / across;
    double height = fmax(1, 0.25 + 0.25 * (double)down);
    char *title = script_begin(script, "Usage of each CPU", height);
    set_percent_axis(out);
    fprintf(out, "set ytics 50\nset key at screen 0.5,0 center bottom vertical maxrows 1\n");
    fprintf(out, "set multiplot layout %zu,%zu margins 0.09,0.98,%g,%g spacing 0.09,%g title ",
            down, across, 0.18 / height, 1 - 0.09 / height, 0.05 / height);
    script_quote(out, title);
    fputc('\n', out);
    for (size_t i = 0; i < cpus->count; i++) {
        char *label = alloc_printf("CPU %s", cpus->items[i]->name);
        script_time_label(script, i + across >= cpus->count);
        fprintf(out, "set key %s\nset ylabel ", i + 1 == cpus->count ? "on" : "off");
        script_quote(out, label);
        fputc('\n', out);
        plot_stack(out, 2 + i * LAYERS);
        free(label);
    }
    fputs("unset multiplot\n", out);
    free(title);
}

/* An image needs an even grid, and spans need not be even: each column shows the span under it. */
static void put_heat_grid(const struct script *script, double from_s, double step_s)
{
    struct series_list list = {0};
    const struct series *cores = history_cores(script->source->history, &list);
    const double *ends = cores->columns[0].values;
    fputs("# the busy share: a row for each CPU, a column for each step of time\n", script->data);
    for (size_t c = 1; c < cores->column_count; c++) {
        for (size_t x = 0, row = 0; x < HEAT_COLUMNS; x++) {
            while (row + 1 < cores->row_count && ends[row] < from_s + ((double)x + 0.5) * step_s)
                row++;
            double busy = cores->columns[c].values[row];
            fputs(isnan(busy) ? "NaN" : label_printf("%.0f", busy).s, script->data);
            fputc(x + 1 < HEAT_COLUMNS ? ' ' : '\n', script->data);
        }
    }
    series_list_free(&list);
}

static void draw_heat_map(const struct script *script, const struct devices *cpus)
{
    const struct usage *total = &script->source->history->total;
    double from_s = (double)total->elapsed_ns / NS_PER_S - total->seconds;
    double step_s = total->seconds / HEAT_COLUMNS, unit = script_time_unit(script);
    put_heat_grid(script, from_s, step_s);

    FILE *out = script->commands;
    char *title = script_begin(script, "Busy share of each CPU", 1.4);
    fputs("set title ", out);
    script_quote(out, title);
    fputs("\nunset grid\nset ylabel 'CPU'\nset cbrange [0:100]\nset format cb '%g%%'\n"
          "set palette defined (0 '#e3eefb', 50 '#5e9add', 100 '#142b66')\nset ytics (",
          out);
    size_t stride = 1;
    while (stride * HEAT_LABELS < cpus->count)
        stride *= 2;
    for (size_t i = 0; i < cpus->count; i += stride) {
        fputs(i ? ", " : "", out);
        script_quote(out, cpus->items[i]->name);
        fprintf(out, " %zu", i);
    }
    fprintf(out, ")\nset yrange [%g:-0.5]\n", (double)cpus->count - 0.5);
    fprintf(out, "plot $data matrix using (%.9e + ($1 + 0.5) * %.9e):2:3 with image notitle\n",
            from_s / unit, step_s / unit);
    free(title);
}

void script_each_cpu(const struct script *script)
{
    const struct devices *cpus = &script->source->history->total.of[SUBSYSTEM_CPU];
    if (cpus->count <= MOST_PANELS)
        draw_panels(script, cpus);
    else
        draw_heat_map(script, cpus);
}
