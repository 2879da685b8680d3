/* The page while it is written, and the elements that its views share. All text is escaped here. */
#ifndef MB_REPORT_HTML_PAGE_H
#define MB_REPORT_HTML_PAGE_H

#include "base/units.h"
#include "module/module.h"
#include "report/chart/chart.h"
#include "report/html/collection.h"

/* A metric's name without its unit: "latency_p99_ns" is "latency p99". */
struct label words_for(const char *name);
/* The label that the result's module gives a metric, or else those words. */
struct label metric_label(const struct result *result, const char *name);
struct label capitalised(struct label words);
/* "a · b", or whichever is not empty. */
char *join_labels(const char *a, const char *b);
/* "rack=7 · commit=abc"; `fields` may be NULL. */
char *fields_in_words(const json_t *fields);
/* A document's "started" as "2026-12-25 05:00 UTC". */
struct label time_in_words(const char *stamp);

/* Charts of one kind past this many are left out, and the page says so. */
#define MAX_FIGURES_OF_A_KIND 48

struct page {
    FILE *out;
    const struct collection *collection;
    const char *section; /* the title of the section being written; its first word is its id */
    bool section_open;   /* a section with nothing in it is never opened */
    const char **opened; /* the titles of those that were */
    size_t opened_count;
};

/* Call before writing anything into the section. */
void page_open_section(struct page *page);

/* <tag class="style">text</tag>; the style may be NULL. */
void page_element(struct page *page, const char *tag, const char *style, const char *format, ...)
    PRINTF_LIKE(4);
/* The same for a text that holds a result's name, which then breaks at its slashes and not inside
 * a number. */
void page_name(struct page *page, const char *tag, const char *style, const char *text);
/* An element for each text of a list that ends with NULL. */
void page_cells(struct page *page, const char *tag, ...) __attribute__((sentinel));
/* The value with its unit. What is not measured looks different, and a tooltip says why. */
void page_number(struct page *page, const struct number *number);
void page_number_cell(struct page *page, const struct number *number);
/* The command line that reproduces a result, or without one the whole run. */
void page_command(struct page *page, const struct run *run, const struct result *result);
/* The warnings and failed checks of these results, each kind once. */
void page_cautions(struct page *page, struct entries entries);
/* Says how many of `total` figures of one kind were past the limit, if any. */
void page_note_overflow(struct page *page, size_t total);
/* A figure for each group of the entries, up to that limit. */
void page_print_groups(struct page *page, struct entries entries, group_key *key,
                       void (*print)(struct page *, struct entries));

enum figure_width {
    FIGURE_HALF,
    FIGURE_WIDE,
    FIGURE_THIRD
};
/* `subject` and `caption` may be NULL or empty. */
void figure_open(struct page *page, enum figure_width width, const char *title, const char *subject,
                 const char *caption);
/* Ends it with the cautions and commands of the results that it shows. */
void figure_close(struct page *page, struct entries entries);

static inline struct entries only(struct entry *entry)
{
    return (struct entries){entry, 1};
}

/* Estimated or simulated. */
bool is_modelled(enum source source);
struct chart_point point_of(double x, const struct number *y);

#endif
