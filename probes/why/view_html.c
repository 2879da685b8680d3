/* mb why on a page: what changed, and for each profile its verdict, flame graph and top tables. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/verdict.h"
#include "probes/why/view.h"
#include "profile/cause.h"
#include "report/compare/profiles.h"
#include "report/escape.h"
#include "report/stacks/flame.h"

#define MOST_PROFILES 8
#define SHOWN_FUNCTIONS 10
/* A second cause this large gets its evidence and its advice too. */
#define LARGE_PERCENT 10

static const char *cause_label(const char *code)
{
    enum cause cause = cause_of_code(code);
    return cause == CAUSE_UNKNOWN ? code : cause_words[cause].label;
}

static void print_cause(struct page *page, const char *code)
{
    fprintf(page->out, "<span class=\"swatch\" data-cause=\"%s\"></span>",
            cause_words[cause_of_code(code)].code);
    escape_xml(page->out, cause_label(code));
}

static void print_name(struct page *page, const char *name)
{
    fputs("<span class=\"clamped\" title=\"", page->out);
    escape_xml(page->out, name);
    fputs("\">", page->out);
    escape_xml(page->out, name);
    fputs("</span>", page->out);
}

static void print_name_cell(struct page *page, const char *name)
{
    fputs("<td class=\"words\">", page->out);
    print_name(page, name);
    fputs("</td>", page->out);
}

static void print_estimate(struct page *page, struct label value)
{
    fputs("<td>", page->out);
    page_element(page, "span", "value estimated", "~%s", value.s);
    fputs("</td>", page->out);
}

static void print_share(struct page *page, double percent)
{
    if (isfinite(percent))
        print_estimate(page, label_printf("%.1f%%", percent));
    else
        fputs("<td></td>", page->out);
}

static void open_card(struct page *page, const char *style, const char *title, const char *subject)
{
    page_open_section(page);
    fprintf(page->out, "<div class=\"card profile %s\">", style);
    page_element(page, "h3", NULL, "%s", title);
    if (*subject)
        page_element(page, "p", "subject", "%s", subject);
}

static void open_table(struct page *page, const char *headings)
{
    fprintf(page->out, "<div class=\"scroll\"><table class=\"figures\"><tr>%s</tr>", headings);
}

static void close_table(struct page *page)
{
    fputs("</table></div>", page->out);
}

static void print_reasons(struct page *page, const json_t *cause)
{
    const char *advice = fields_text(cause, "advice", "");
    fputs("<p class=\"explanation\"><b>", page->out);
    print_cause(page, fields_text(cause, "code", "unknown"));
    fputs(":</b> ", page->out);
    page_element(page, "span", NULL, "%s %s", fields_text(cause, "evidence", ""), advice);
    fputs("</p>", page->out);
}

static void print_experiments(struct page *page, const json_t *experiments)
{
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        char *outcome = why_experiment(json_array_get(experiments, i));
        page_element(page, "p", "explanation", "%s", outcome);
        free(outcome);
    }
}

static void print_verdict(struct page *page, struct entry *entry, const char *subject)
{
    const struct result *result = entry->result;
    const json_t *causes = json_object_get(result->extra, "causes");
    bool is_judged = !result_warning(result, "too_short") && !result_warning(result, "idle");
    char *verdict = why_verdict(result);
    open_card(page, "wide", "Verdict", subject);
    page_element(page, "p", "verdict", "%s", verdict);
    free(verdict);
    for (size_t i = 0; is_judged && i < json_array_size(causes); i++)
        if (i == 0 || why_figure(json_array_get(causes, i), "share") >= LARGE_PERCENT)
            print_reasons(page, json_array_get(causes, i));
    print_experiments(page, json_object_get(result->extra, "experiments"));
    page_cautions(page, only(entry));
    fputs("</div>\n", page->out);
}

static void print_flame_graph(struct page *page, struct entry *entry, const char *subject)
{
    struct stacks stacks = stacks_read(entry->result);
    if (stacks.count) {
        open_card(page, "wide", "Flame graph", subject);
        page_element(page, "p", "aside",
                     "Each box is a function, below its caller and as wide as its estimated time. "
                     "Its colour is its largest cause, and the strip under its name shows the mix. "
                     "Click a box to zoom, or use the arrow keys, Enter and Escape. Click a cause "
                     "to see it alone.");
        flame_print(page, &stacks, cause_label);
        page_command(page, entry->run, entry->result);
        fputs("</div>\n", page->out);
    }
    stacks_free(&stacks);
}

static void print_causes(struct page *page, const json_t *causes)
{
    if (!json_array_size(causes))
        return;
    open_card(page, "", "Causes", "");
    open_table(page, "<th>Cause</th><th>Time</th><th class=\"words\">Mostly in</th>");
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        char *place = why_place(cause);
        fputs("<tr><td class=\"words\">", page->out);
        print_cause(page, fields_text(cause, "code", "unknown"));
        fputs("</td>", page->out);
        print_share(page, why_figure(cause, "share"));
        print_name_cell(page, place ? place : "");
        fputs("</tr>", page->out);
        free(place);
    }
    close_table(page);
    fputs("</div>\n", page->out);
}

static void print_functions(struct page *page, const json_t *functions)
{
    if (!json_array_size(functions))
        return;
    open_card(page, "", "Top functions", "");
    open_table(page, "<th>Function</th><th>Self</th><th>Total</th>"
                     "<th class=\"words optional\">Module</th>");
    for (size_t i = 0; i < json_array_size(functions) && i < SHOWN_FUNCTIONS; i++) {
        const json_t *function = json_array_get(functions, i);
        if (i > 0 && !(why_figure(function, "self") >= 0.1))
            break;
        fputs("<tr>", page->out);
        print_name_cell(page, fields_text(function, "name", ""));
        print_share(page, why_figure(function, "self"));
        print_share(page, why_figure(function, "total"));
        page_element(page, "td", "words optional", "%s",
                     basename(fields_text(function, "module", "")));
        fputs("</tr>", page->out);
    }
    close_table(page);
    fputs("</div>\n", page->out);
}

static void print_change(struct page *page, const struct time_change *change)
{
    fputs("<tr><td class=\"words\">", page->out);
    if (change->function) {
        char *function = wording_changed_function(change);
        print_name(page, function);
        page_element(page, "span", "aside", "mostly %s", cause_label(change->cause));
        free(function);
    } else {
        print_cause(page, change->cause);
    }
    fputs("</td>", page->out);
    print_estimate(page, format_value(change->base_s, "s"));
    print_estimate(page, format_value(change->new_s, "s"));
    page_element(page, "td", change->new_s > change->base_s ? "change flag" : "change", "%s",
                 wording_time_difference(change).s);
    page_element(page, "td", "optional", "%.0f%% → %.0f%%", change->base_share, change->new_share);
    fputs("</tr>", page->out);
}

static void print_changes(struct page *page, const struct entry *base, const struct entry *new)
{
    struct profile_changes changes = profiles_compare(base->result, new->result, DEFAULT_THRESHOLD);
    char *note = wording_profile_note(&changes);
    open_card(page, "wide changes", "What changed", "");
    page_element(page, "p", "subject", "%s → %s", base->run->path, new->run->path);
    if (changes.count) {
        open_table(page, "<th>Cause or function</th><th>Before</th><th>After</th><th>Change</th>"
                         "<th class=\"optional\">Share of the time</th>");
        for (size_t i = 0; i < changes.count; i++)
            print_change(page, &changes.items[i]);
        close_table(page);
    }
    page_element(page, "p", "aside", "%s", note);
    fputs("</div>\n", page->out);
    free(note);
    free(changes.items);
}

/* The last entry before this one that has its name and its machine. */
static const struct entry *earlier_run(struct entries entries, const struct entry *entry)
{
    const struct entry *earlier = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *other = &entries.items[i];
        if (other->result == entry->result)
            return earlier;
        if (other->run->machine == entry->run->machine &&
            !strcmp(other->result->name, entry->result->name))
            earlier = other;
    }
    return NULL;
}

/* Two profiles alone are compared whatever their names, as those of ./old and ./new. */
static const struct entry *base_of(const struct page *page, struct entries all, size_t index)
{
    const struct entry *base = earlier_run(page->collection->history, &all.items[index]);
    if (!base)
        base = earlier_run(all, &all.items[index]);
    return !base && all.count == 2 && index == 1 ? &all.items[0] : base;
}

void html_view_why(struct page *page, struct entries results)
{
    size_t shown = results.count < MOST_PROFILES ? results.count : MOST_PROFILES;
    for (size_t i = 0; i < shown; i++) {
        const struct entry *base = base_of(page, results, i);
        if (base)
            print_changes(page, base, &results.items[i]);
    }
    for (size_t i = 0; i < shown; i++) {
        struct entry *entry = &results.items[i];
        const struct result *result = entry->result;
        char *subject =
            join_labels(entry->run->label, fields_text(result->params, "command", result->name));
        print_verdict(page, entry, subject);
        print_flame_graph(page, entry, results.count > 1 ? subject : "");
        print_causes(page, json_object_get(result->extra, "causes"));
        print_functions(page, json_object_get(result->extra, "functions"));
        free(subject);
    }
    if (shown < results.count)
        page_element(page, "p", "aside wide", "%zu more profiles are left out.",
                     results.count - shown);
}
