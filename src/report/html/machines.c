/* What the page is about: its header, and the table of its machines. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/html/views.h"
#include "report/machine_facts.h"

static const char *host_of(const struct machine *machine)
{
    return fields_text(machine->newest->machine, "hostname", machine->name);
}

char *page_title(const struct collection *collection)
{
    struct machine *const *machines = collection->machines;
    if (collection->machine_count == 1)
        return alloc_string(machines[0]->name);
    /* Two hosts of one name would make a long title of the details that tell them apart. */
    if (collection->machine_count == 2 && strcmp(host_of(machines[0]), host_of(machines[1])) != 0)
        return alloc_printf("%s and %s", machines[0]->name, machines[1]->name);
    return alloc_printf("%zu machines", collection->machine_count);
}

static void print_outline(struct page *page, const struct machine *machine)
{
    char *outline = machine_outline(machine->newest);
    char *text = join_labels(page->collection->machine_count > 1 ? machine->name : "", outline);
    if (machine->host_count > 1)
        alloc_append(&text, " · ", "%zu hosts", machine->host_count);
    free(outline);
    page_element(page, "p", "outline", "%s", text);
    free(text);
}

static void print_dates(struct page *page)
{
    const struct collection *collection = page->collection;
    const char *first = NULL, *last = NULL;
    for (size_t i = 0; i < collection->run_count; i++) {
        const char *started = collection->runs[i].document->started;
        if (*started && (!first || strcmp(started, first) < 0))
            first = started;
        if (*started && (!last || strcmp(started, last) > 0))
            last = started;
    }
    if (!first || !last)
        return;
    char *tags = fields_in_words(collection->runs[0].document->tags), *text = NULL;
    if (collection->run_count > 1 && strcmp(time_in_words(first).s, time_in_words(last).s) == 0)
        alloc_append(&text, " · ", "%zu runs, %s", collection->run_count, time_in_words(first).s);
    else if (collection->run_count > 1)
        alloc_append(&text, " · ", "%zu runs, %s to %s", collection->run_count,
                     time_in_words(first).s, time_in_words(last).s);
    else
        alloc_append(&text, " · ", "%s%s%s", time_in_words(first).s, *tags ? " · " : "", tags);
    page_element(page, "p", "aside", "%s", text);
    free(tags);
    free(text);
}

void view_header(struct page *page)
{
    const struct collection *collection = page->collection;
    char *title = page_title(collection);
    fputs("<header><p class=\"brand\">mb report</p>", page->out);
    page_element(page, "h1", NULL, "%s", title);
    free(title);
    /* Surveys side by side begin with the same outlines. */
    if (collection->machine_count <= 4 && !collection->side_by_side)
        for (size_t i = 0; i < collection->machine_count; i++)
            print_outline(page, collection->machines[i]);
    print_dates(page);
    for (size_t i = 0; i < collection->run_count; i++) {
        const struct run *run = &collection->runs[i];
        if (!document_ok(run->document))
            page_element(page, "p", "caution failed", "%s holds a result that failed its check.",
                         run->file_name);
        if (run->document->interrupted)
            page_element(page, "p", "caution", "%s was interrupted, and holds only what it had.",
                         run->file_name);
    }
    fputs("</header>\n", page->out);
}

static void print_machine(struct page *page, const struct machine *machine)
{
    json_t *facts = machine_facts(machine->newest), *text;
    const char *commit =
        fields_text(json_object_get(machine->newest->machine, "build"), "commit", NULL);
    if (commit)
        fields_set_text(facts, "mb's commit", commit);
    if (json_object_size(facts) > 0) {
        page_open_section(page);
        fputs("<div class=\"card\">", page->out);
        page_element(page, "h3", NULL, "%s", machine->name);
        fputs("<dl>", page->out);
        const char *title;
        json_object_foreach (facts, title, text) {
            page_element(page, "dt", NULL, "%s", title);
            page_element(page, "dd", NULL, "%s", json_string_value(text));
        }
        fputs("</dl></div>\n", page->out);
    }
    json_decref(facts);
}

void view_machines(struct page *page)
{
    size_t count = page->collection->machine_count;
    for (size_t i = 0; i < count && i < DETAILED_MACHINES; i++)
        print_machine(page, page->collection->machines[i]);
    if (count <= DETAILED_MACHINES)
        return;
    page_open_section(page);
    page_element(page, "p", "aside wide",
                 "%zu more machines appear only in the charts that compare machines.",
                 count - DETAILED_MACHINES);
}
