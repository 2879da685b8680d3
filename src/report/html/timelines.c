/* Figures over time: the series of a result, and the system's while a run went on. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/html/views.h"
#include "result/json.h"

#define MAX_BANDS 400

/* A chart of the system's timeline: these columns of that series. */
static const struct panel {
    const char *series, *title;
    const char *columns[5];
} panels[] = {
    {"cpu", "CPU, as a share of all cores", {"user", "system", "iowait", "steal"}},
    {"cores", "CPU", {"busiest_core"}},
    {"disk", "Disk throughput", {"read_bytes_per_s", "write_bytes_per_s"}},
    {"disk", "Disk requests", {"read_iops", "write_iops"}},
    {"disk", "Mean disk latency", {"read_latency_ns", "write_latency_ns"}},
    {"net", "Network", {"receive_bytes_per_s", "send_bytes_per_s", "loopback_bytes_per_s"}},
    {"memory", "Memory", {"used_bytes", "cached_bytes", "available_bytes"}},
    {"pressure", "Time stalled, waiting for", {"cpu", "io", "memory"}},
    {"scheduler", "Scheduler", {"interrupts_per_s", "context_switches_per_s"}},
};

static bool is_over_time(const struct series *series)
{
    return series && series->column_count > 1 && series->row_count > 0 &&
           strcmp(series->columns[0].name, "time_s") == 0;
}

/* A row holds for the interval that ends at its time. A column that is 0 throughout is left out. */
static void add_column(struct chart_plot *plot, const struct series *series,
                       const struct column *column)
{
    bool moves = false;
    for (size_t i = 0; column && i < series->row_count; i++)
        moves |= fabs(column->values[i]) > 0;
    if (!moves)
        return;
    struct chart_line *line =
        chart_add_line(plot, words_for(column->name).s, (unsigned)plot->line_count);
    line->estimated = is_modelled(column->source);
    plot->y.unit = column->unit;
    plot->y.log = strcmp(column->unit, "ns") == 0; /* a maximum would flatten the mean */
    const double *ends = series->columns[0].values;
    for (size_t i = 0; i < series->row_count; i++) {
        chart_add_point(line, (struct chart_point){i ? ends[i - 1] : 0, column->values[i]});
        chart_add_point(line, (struct chart_point){ends[i], column->values[i]});
    }
}

/* The keys of a mark that name its band. The detail may be NULL. */
struct band_keys {
    const char *label, *detail;
};

/* A mark without a phase goes by its result. */
static const char *text_of(const json_t *mark, const char *key)
{
    const char *text = key ? fields_text(mark, key, "") : "";
    return key && !*text ? fields_text(mark, "result", "") : text;
}

/* Neighbouring marks with the same names make one band. Returns how many that gives. */
static size_t add_bands(struct chart_plot *plot, const json_t *marks, struct band_keys keys)
{
    size_t bands = 0, count = json_array_size(marks);
    for (size_t first = 0, last; first < count; first = last + 1, bands++) {
        const json_t *mark = json_array_get(marks, first);
        const char *label = text_of(mark, keys.label), *detail = text_of(mark, keys.detail);
        for (last = first; last + 1 < count; last++) {
            const json_t *next = json_array_get(marks, last + 1);
            if (strcmp(text_of(next, keys.label), label) != 0 ||
                strcmp(text_of(next, keys.detail), detail) != 0)
                break;
        }
        if (plot)
            chart_add_band(plot, fields_real(mark, "start_s", NAN),
                           fields_real(json_array_get(marks, last), "end_s", NAN), label,
                           *detail && strcmp(label, detail) != 0 ? detail : NULL);
    }
    return bands;
}

/* Takes the finest bands of which there are not too many. */
static void mark_run(struct chart_plot *plot, const json_t *marks)
{
    static const struct band_keys choices[] = {{"phase", "result"}, {"result"}, {"phase"}};
    for (size_t i = 0; i < COUNT_OF(choices) && plot->band_count == 0; i++)
        if (add_bands(NULL, marks, choices[i]) <= MAX_BANDS)
            add_bands(plot, marks, choices[i]);
}

/* NaN if it is no timed phase, or has no such sample. */
static double phase_seconds(const struct part *phase, size_t sample)
{
    const struct number *time = numbers_find(&phase->metrics, "time_s");
    if (is_setup(phase) || !number_available(time))
        return NAN;
    if (time->sample_count == 0)
        return sample == 0 ? time->value : NAN;
    return sample < time->sample_count ? time->samples[sample] : NAN;
}

/* A series is of one sample: the one that lasted as long. The phases' medians would put a stall
 * under the wrong phase. */
static size_t sample_lasting(const struct result *result, double seconds)
{
    const struct number *time = numbers_find(&result->metrics, "time_s");
    size_t best = 0;
    for (size_t i = 1; time && i < time->sample_count; i++)
        if (fabs(time->samples[i] - seconds) < fabs(time->samples[best] - seconds))
            best = i;
    return best;
}

/* A result's series starts with its first timed phase, and the others follow at once. */
static void mark_phases(struct chart_plot *plot, const struct result *result)
{
    size_t sample = sample_lasting(result, plot->x.high);
    double start = 0;
    for (size_t i = 0; i < result->phases.count; i++) {
        double seconds = phase_seconds(result->phases.items[i], sample);
        if (!(seconds > 0))
            continue;
        chart_add_band(plot, start, start + seconds, result->phases.items[i]->name, NULL);
        start += seconds;
    }
}

/* A result's series "steps" says when its figure changed, and by how many percent. */
static void mark_steps(struct chart_plot *plot, const struct result *result)
{
    const struct series *steps = series_find(&result->series, "steps");
    const struct column *at = steps ? series_column(steps, "at_s") : NULL;
    const struct column *change = steps ? series_column(steps, "change") : NULL;
    for (size_t i = 0; at && change && i < steps->row_count && i < MAX_BANDS; i++)
        if (isfinite(change->values[i]))
            chart_add_edge(plot, at->values[i], label_printf("%+.0f%%", change->values[i]).s);
}

static struct chart_plot empty_plot(const struct series *series)
{
    double end = series->columns[0].values[series->row_count - 1];
    return (struct chart_plot){.x = {"Time from the start", "s", .high = end}, .low_profile = true};
}

/* A band may be too narrow for its label, so a key names the colours, and a table lists the bands.
 * Frees the plot. */
static void print_phases(struct page *page, struct chart_plot *plot)
{
    chart_phases_key(page->out, plot);
    if (plot->band_count > CHART_COLOURS - 1) {
        fprintf(page->out,
                "<details><summary>All %zu bands</summary><div class=\"scroll\"><table><tr>",
                plot->band_count);
        page_cells(page, "th", "Band", "Starts at", "Lasts", NULL);
        for (const struct chart_band *band = plot->bands; band < plot->bands + plot->band_count;
             band++) {
            char *name = join_labels(band->detail ? band->detail : "", band->label);
            fputs("</tr><tr>", page->out);
            page_name(page, "td", "name", name);
            page_element(page, "td", "value", "%s", chart_duration(band->from).s);
            page_element(page, "td", "value", "%s", chart_duration(band->to - band->from).s);
            free(name);
        }
        fputs("</tr></table></div></details>", page->out);
    }
    chart_plot_free(plot);
}

/* A lone line is named in the title, since it gets no legend. Frees the plot. */
static void print_plot(struct page *page, struct chart_plot *plot, const char *title)
{
    char *longer = join_labels(title, plot->line_count == 1 ? plot->lines[0]->label : "");
    longer[0] = (char)toupper((unsigned char)longer[0]);
    plot->y.title = longer;
    if (chart_plot_has_data(plot))
        chart_plot_print(page->out, plot);
    chart_plot_free(plot);
    free(longer);
}

static bool same_unit(const struct column *a, const struct column *b)
{
    return strcmp(a->unit, b->unit) == 0;
}

static const char *title_of_unit(const char *unit)
{
    return strcmp(unit, "ns") == 0        ? "Latency"
           : strcmp(unit, "bytes/s") == 0 ? "Throughput"
           : strcmp(unit, "1/s") == 0     ? "Rate"
                                          : unit;
}

/* One chart for each unit. */
static void print_series(struct page *page, struct entry *entry, const struct series *series)
{
    const struct column *columns = series->columns;
    size_t count = series->column_count < 32 ? series->column_count : 32;
    figure_open(page, entry->result->phases.count ? FIGURE_WIDE : FIGURE_HALF,
                fields_text(entry->result->extra, "label", entry->result->name), entry->run->label,
                NULL);
    struct chart_plot phases = empty_plot(series);
    mark_phases(&phases, entry->result);
    print_phases(page, &phases);
    for (size_t first = 1; first < count; first++) {
        size_t earlier = 1;
        while (!same_unit(&columns[earlier], &columns[first]))
            earlier++;
        /* The length of each row says nothing that the time axis does not. */
        if (earlier < first || strcmp(columns[first].name, "interval_s") == 0)
            continue;
        struct chart_plot plot = empty_plot(series);
        mark_phases(&plot, entry->result);
        mark_steps(&plot, entry->result);
        for (size_t i = first; i < count; i++)
            if (same_unit(&columns[i], &columns[first]))
                add_column(&plot, series, &columns[i]);
        print_plot(page, &plot, plot.line_count > 1 ? title_of_unit(plot.y.unit) : "");
    }
    figure_close(page, only(entry));
}

void view_result_series(struct page *page)
{
    struct entries all = page->collection->current;
    size_t shown = 0;
    for (size_t i = 0; i < all.count; i++) {
        const struct result *result = all.items[i].result;
        if (sweep_of(result) || !run_is_detailed(all.items[i].run))
            continue;
        for (size_t j = 0; j < result->series.count; j++)
            if (is_over_time(result->series.items[j]) && result->series.items[j]->row_count > 1 &&
                shown++ < MAX_FIGURES_OF_A_KIND)
                print_series(page, &all.items[i], result->series.items[j]);
    }
    page_note_overflow(page, shown);
}

/* One busy core of 128 would not show in the total. */
static void add_busiest_core(struct series *cores)
{
    if (!is_over_time(cores))
        return;
    size_t count = cores->column_count;
    series_add_column(cores, "busiest_core", "percent", SOURCE_DERIVED);
    double *busiest = cores->columns[count].values;
    for (size_t core = 1; core < count; core++)
        for (size_t row = 0; row < cores->row_count; row++)
            busiest[row] = fmax(busiest[row], cores->columns[core].values[row]);
}

static void print_timeline(struct page *page, const struct run *run, const json_t *timeline)
{
    struct series_list list = {0};
    struct error unreadable;
    if (series_list_from_json(json_object_get(timeline, "series"), &list, &unreadable) == 0 &&
        list.count > 0 && is_over_time(list.items[0])) {
        struct chart_plot phases = {0};
        mark_run(&phases, json_object_get(timeline, "marks"));
        bool is_recording = run->document->result_count == 0 && phases.band_count == 0;
        figure_open(page, FIGURE_WIDE,
                    is_recording ? "The whole system" : "The whole system during the run",
                    is_recording ? run->file_name : run->label,
                    phases.band_count
                        ? "Bands are the run's phases. What stayed at zero is left out."
                        : "What stayed at zero is left out.");
        print_phases(page, &phases);
        add_busiest_core(series_find(&list, "cores"));
        for (size_t i = 0; i < COUNT_OF(panels); i++) {
            const struct series *series = series_find(&list, panels[i].series);
            if (!is_over_time(series))
                continue;
            struct chart_plot plot = empty_plot(series);
            mark_run(&plot, json_object_get(timeline, "marks"));
            for (const char *const *name = panels[i].columns; *name; name++)
                add_column(&plot, series, series_column(series, *name));
            print_plot(page, &plot, panels[i].title);
        }
        figure_close(page, only(&(struct entry){run}));
    }
    series_list_free(&list);
}

void view_system_timelines(struct page *page)
{
    for (size_t i = 0; i < page->collection->run_count; i++) {
        const struct run *run = &page->collection->runs[i];
        const json_t *timeline = json_object_get(run->document->extra, "timeline");
        if (timeline && run_is_detailed(run))
            print_timeline(page, run, timeline);
    }
}
