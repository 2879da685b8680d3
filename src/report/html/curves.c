/* Draws sweeps: one chart for each kind and parameter, with a line for each sweep of each run. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/html/views.h"

static const struct curve_kind unknown_kind = {0};

static const char *parameter_of(const struct result *result)
{
    return fields_text(result->axis, "name", "");
}

static bool matches(const struct curve_kind *kind, const struct result *result)
{
    return (!kind->set_kind || strcmp(kind->set_kind, result_set_kind(result)) == 0) &&
           (!kind->parameter || strcmp(kind->parameter, parameter_of(result)) == 0);
}

static bool is_drawn_by(const struct curve_kind *kind, const struct result *result)
{
    if (!sweep_of(result))
        return false;
    if (kind != &unknown_kind)
        return matches(kind, result);
    const struct module *module = module_named(result->probe);
    for (const struct curve_kind *known = module ? module->curves : NULL; known && known->y.title;
         known++)
        if (matches(known, result))
            return false;
    return true;
}

static char *by_probe_and_parameter(const struct entry *entry)
{
    return alloc_printf("%s\n%s", entry->result->probe, parameter_of(entry->result));
}

static char *by_sweep(const struct entry *entry)
{
    return alloc_string(sweep_of(entry->result));
}

static char *by_run_and_sweep(const struct entry *entry)
{
    return alloc_printf("%zu\n%s\n%s", entry->run->index, result_set_id(entry->result),
                        sweep_of(entry->result));
}

/* NULL unless the curve has the same value at both of its ends. */
static const json_t *steady_param(struct entries curve, const char *key)
{
    const json_t *value = json_object_get(curve.items[0].result->params, key);
    const json_t *last = json_object_get(curve.items[curve.count - 1].result->params, key);
    return json_equal(value, last) ? value : NULL;
}

/* Adds the param to the curve's label if another curve of the chart differs in it. */
static void label_with(char **label, struct entries curve, struct groups curves, const char *key,
                       bool bare)
{
    const json_t *value = steady_param(curve, key);
    bool differs = false;
    for (size_t i = 0; value && !differs && i < curves.count; i++)
        differs = !json_equal(value, steady_param(curves.items[i], key));
    if (!differs)
        return;
    struct label name = words_for(key);
    if (json_is_true(value))
        alloc_append(label, ", ", "%s", name.s);
    else if (json_is_string(value))
        alloc_append(label, ", ", "%s%s%s", bare ? "" : name.s, bare ? "" : "=",
                     json_string_value(value));
    else if (json_is_number(value) && text_ends_with(key, "_bytes"))
        alloc_append(label, ", ", "%s=%s", name.s, format_size(json_number_value(value)).s);
    else if (json_is_number(value))
        alloc_append(label, ", ", "%s=%.10g", name.s, json_number_value(value));
}

/* What tells a curve from the others of its chart, beside its run. The caller frees it. */
static char *label_of(struct entries curve, struct groups curves)
{
    const struct result *first = curve.items[0].result;
    const struct module *module = module_named(first->probe);
    const char *const *listed = module ? module->legend_params : NULL;
    char *label = NULL;
    for (size_t i = 0; listed && listed[i]; i++)
        label_with(&label, curve, curves, listed[i], i == 0);
    const char *key;
    json_t *value;
    json_object_foreach (listed ? NULL : first->params, key, value)
        label_with(&label, curve, curves, key, false);
    /* Curves of one run that no param tells apart go by their whole names. */
    for (size_t i = 0; !label && i < curves.count; i++)
        if (curves.items[i].items != curve.items && curves.items[i].items->run == curve.items->run)
            label = alloc_string(sweep_of(first));
    return label ? label : alloc_string("");
}

static int by_axis_value(const void *a, const void *b)
{
    double left = fields_real(((const struct entry *)a)->result->axis, "value", 0);
    double right = fields_real(((const struct entry *)b)->result->axis, "value", 0);
    return (left > right) - (left < right);
}

static void add_line(struct chart_plot *plot, const struct curve_kind *kind, struct entries curve,
                     const char *label, const char *metric)
{
    struct chart_line *line = chart_add_line(plot, label, (unsigned)plot->line_count);
    for (size_t i = 0; i < curve.count; i++) {
        const struct result *result = curve.items[i].result;
        const struct number *y = numbers_find(&result->metrics, metric);
        double x = kind->x_metric ? numbers_value(&result->metrics, kind->x_metric)
                                  : fields_real(result->axis, "value", NAN);
        struct chart_point point = point_of(x, result_ok(result) ? y : NULL);
        point.name = kind->x_metric ? result->name : NULL;
        chart_add_point(line, point);
        if (number_available(y)) {
            line->estimated |= is_modelled(y->source);
            plot->y.unit = plot->y.unit ? plot->y.unit : y->unit;
        }
    }
}

static void add_curve(struct chart_plot *plot, const struct curve_kind *kind, struct groups curves,
                      size_t index, const char *answer)
{
    struct entries curve = curves.items[index];
    char *params = label_of(curve, curves);
    char *label = join_labels(curve.items[0].run->label, params);
    if (!kind->y_metrics[1])
        add_line(plot, kind, curve, label, answer);
    for (size_t i = 0; kind->y_metrics[1] && kind->y_metrics[i]; i++) {
        char *longer = join_labels(curves.count > 1 ? label : "",
                                   metric_label(curve.items->result, kind->y_metrics[i]).s);
        add_line(plot, kind, curve, longer, kind->y_metrics[i]);
        free(longer);
    }
    free(label);
    free(params);
    if (kind->annotate && curves.count <= CHART_COLOURS) {
        struct entries summaries = {0};
        entries_add_role(&summaries, curve.items, "summary");
        kind->annotate(plot, summaries, kind, curves.count == 1);
        free(summaries.items);
    }
}

/* The warnings of what was concluded from a curve apply to it too. */
static void close_chart(struct page *page, struct entries points)
{
    struct entries behind = {0};
    for (const struct entry *point = points.items; point < points.items + points.count; point++) {
        APPEND(behind.items, behind.count, *point);
        if (point == points.items || point[-1].run != point->run ||
            !results_share_set(point[-1].result, point->result))
            entries_add_role(&behind, point, "summary");
    }
    figure_close(page, behind);
    free(behind.items);
}

/* `sweep` names the chart, or is NULL. */
static void print_chart(struct page *page, const struct curve_kind *kind, struct entries entries,
                        const char *sweep)
{
    const struct result *first = entries.items[0].result;
    const char *answer = kind->y_metrics[0];
    if (!answer)
        answer = answer_of(first) ? answer_of(first)->name : "";
    struct label x_title = capitalised(words_for(parameter_of(first))),
                 y_title = capitalised(metric_label(first, answer));
    struct chart_plot plot = {kind->x, kind->y};
    plot.x.title = plot.x.title ? plot.x.title : x_title.s;
    plot.y.title = plot.y.title ? plot.y.title : y_title.s;
    if (!plot.x.unit)
        plot.x.unit = text_ends_with(parameter_of(first), "_bytes") ? "bytes" : "count";

    struct groups curves = groups_by(entries, by_run_and_sweep);
    for (size_t i = 0; i < curves.count; i++)
        qsort(curves.items[i].items, curves.items[i].count, sizeof(struct entry), by_axis_value);
    for (size_t i = 0; i < curves.count; i++)
        add_curve(&plot, kind, curves, i, answer);
    if (chart_plot_has_data(&plot)) {
        char *title = alloc_printf("%s: %s against %s", first->probe, metric_label(first, answer).s,
                                   words_for(parameter_of(first)).s);
        char *subject =
            join_labels(curves.count == 1 ? entries.items[0].run->label : "", sweep ? sweep : "");
        figure_open(page, kind->width, kind->title ? kind->title : title, subject, kind->caption);
        chart_plot_print(page->out, &plot);
        close_chart(page, entries);
        free(subject);
        free(title);
    }
    groups_free(&curves);
    chart_plot_free(&plot);
}

static void print_kind(struct page *page, struct entries all, const struct curve_kind *kind)
{
    struct entries chosen = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_drawn_by(kind, all.items[i].result))
            APPEND(chosen.items, chosen.count, all.items[i]);
    bool apart = separates_benchmarks(page->collection);
    struct groups charts = groups_by(chosen, apart ? by_sweep : by_probe_and_parameter);
    for (size_t i = 0; i < charts.count && i < MAX_FIGURES_OF_A_KIND; i++)
        print_chart(page, kind, charts.items[i],
                    apart && charts.count > 1 ? sweep_of(charts.items[i].items->result) : NULL);
    page_note_overflow(page, charts.count);
    groups_free(&charts);
    free(chosen.items);
}

void view_curves(struct page *page, struct entries results, const struct curve_kind *kinds)
{
    for (const struct curve_kind *kind = kinds; kind && kind->y.title; kind++)
        print_kind(page, results, kind);
}

void view_other_curves(struct page *page)
{
    print_kind(page, page->collection->current, &unknown_kind);
}
