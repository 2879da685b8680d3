/* The frame of the page, and the order of its sections. */
#include "report/html/html.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/embed.h"
#include "base/random.h"
#include "base/version.h"
#include "report/html/views.h"
#include "report/stacks/flame.h"

EMBED_TEXT(page_css, "src/report/html/page.css");
EMBED_TEXT(runs_css, "src/report/html/runs.css");

/* The only script is the flame graph's. It is allowed by a word that no saved result can foresee.
 * Empty for a page without a profile. */
static struct label script_nonce(struct entries results)
{
    for (size_t i = 0; i < results.count; i++)
        if (result_has_stacks(results.items[i].result))
            return label_printf("%016" PRIx64, mix64(clock_ns()));
    return (struct label){""};
}

static void print_head(struct page *page, const char *nonce)
{
    /* The policy forbids other scripts and the network, whatever a result's text holds. */
    fprintf(page->out,
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:%s\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n",
            *nonce ? label_printf("; script-src 'nonce-%s'", nonce).s : "");
    char *title = page_title(page->collection);
    page_element(page, "title", NULL, "%s · mb report", title);
    free(title);
    fprintf(page->out, "\n<style>\n%s%s%s%s</style></head>\n<body>\n", chart_css, page_css,
            runs_css, *nonce ? flame_css : "");
}

static void begin_section(struct page *page, const char *title)
{
    if (page->section_open)
        fputs("</div></section>\n", page->out);
    page->section = title;
    page->section_open = false;
}

static void print_module(struct page *page, const struct module *module)
{
    struct entries all = page->collection->current, own = {0};
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i].result->probe, module->name) == 0)
            APPEND(own.items, own.count, all.items[i]);
    begin_section(page, module->title ? module->title : module->name);
    if (module->html)
        module->html(page, own);
    view_curves(page, own, module->curves);
    view_matrices(page, own, module->matrices);
    free(own.items);
}

static void print_sections(struct page *page)
{
    begin_section(page, "Summary");
    view_side_by_side(page);
    view_key_numbers(page);
    view_findings(page);
    begin_section(page, "History");
    view_history(page);
    for (const struct module *const *module = modules; *module; module++)
        print_module(page, *module);
    begin_section(page, "Sweeps");
    view_other_curves(page);
    begin_section(page, "Comparison");
    view_comparison(page);
    begin_section(page, "Timelines");
    view_result_series(page);
    view_system_timelines(page);
    begin_section(page, "Samples");
    view_samples(page);
    begin_section(page, "Machines");
    view_machines(page);
    begin_section(page, "Results");
    view_all_results(page);
    begin_section(page, NULL);
}

/* The links go first, for the Tab key, but are known only once the sections have been written. */
static void print_main(struct page *page)
{
    FILE *out = page->out;
    char *sections;
    size_t size;
    page->out = open_memstream(&sections, &size);
    if (!page->out) {
        page->out = out;
        print_sections(page);
        free(page->opened);
        return;
    }
    print_sections(page);
    fclose(page->out);
    page->out = out;
    fputs("<nav>", out);
    for (size_t i = 0; i < page->opened_count; i++)
        fprintf(out, "<a href=\"#%.*s\">%s</a>", (int)strcspn(page->opened[i], " "),
                page->opened[i], page->opened[i]);
    fprintf(out, "</nav>\n<main>\n%s</main>\n", sections);
    free(sections);
    free(page->opened);
}

void report_html(FILE *out, const struct saved_run *inputs, size_t count)
{
    struct collection collection;
    collection_build(&collection, inputs, count);
    struct page page = {out, &collection};
    struct label nonce = script_nonce(collection.current);
    print_head(&page, nonce.s);
    view_header(&page);

    print_main(&page);
    fprintf(out,
            "<footer class=\"aside\">Solid marks and plain figures were measured, or "
            "derived from measurements. Dashed marks and figures such as <span class=\"value "
            "estimated\">~5%%</span> are estimated or simulated. Whiskers and ± are 95%% "
            "intervals. Written by mb %s; <code>man mb-method</code> says how each number is "
            "obtained.</footer>\n",
            mb_version);
    if (*nonce.s)
        fprintf(out, "<script nonce=\"%s\">\n%s</script>\n", nonce.s, flame_js);
    fputs("</body></html>\n", out);
    collection_free(&collection);
}
