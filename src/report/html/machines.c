/* What the page is about: its header, and the table of its machines. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/html/views.h"

/* Each fact of a machine is a string to be freed, empty when it is not known. */
typedef char *fact_of(const json_t *machine);

static char *or_empty(char *text)
{
    return text ? text : alloc_printf("%s", "");
}

static char *processor(const json_t *machine)
{
    return alloc_string(fields_text(json_object_get(machine, "cpu"), "model", ""));
}

static char *cores(const json_t *machine)
{
    const json_t *cpu = json_object_get(machine, "cpu");
    double packages = fields_real(cpu, "packages", 0), count = fields_real(cpu, "cores", 0);
    double threads = fields_real(cpu, "cpus", 0), allowed = fields_real(cpu, "allowed_cpus", 0);
    char *text = NULL;
    if (packages > 1)
        alloc_append(&text, " · ", "%.0f sockets", packages);
    if (count > 0)
        alloc_append(&text, " · ", "%.0f core%s", count, count > 1 ? "s" : "");
    if (threads > count)
        alloc_append(&text, " · ", "%.0f threads", threads);
    if (allowed > 0 && allowed < threads)
        alloc_append(&text, " · ", "%.0f allowed", allowed);
    return or_empty(text);
}

static char *memory(const json_t *machine)
{
    size_t nodes = json_array_size(json_object_get(machine, "numa_nodes"));
    char *text = NULL;
    if (fields_real(machine, "memory_bytes", 0) > 0)
        alloc_append(&text, " · ", "%s", format_size(fields_real(machine, "memory_bytes", 0)).s);
    if (nodes > 1)
        alloc_append(&text, " · ", "%zu NUMA nodes", nodes);
    return or_empty(text);
}

static char *caches(const json_t *machine)
{
    const json_t *list = json_object_get(machine, "caches");
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(list) && i < 8; i++) {
        const json_t *cache = json_array_get(list, i);
        alloc_append(&text, " · ", "L%.0f %s", fields_real(cache, "level", 0),
                     format_size(fields_real(cache, "size_bytes", 0)).s);
    }
    return or_empty(text);
}

static char *kernel(const json_t *machine)
{
    return alloc_string(fields_text(machine, "kernel", ""));
}

static char *hypervisor(const json_t *machine)
{
    return alloc_string(fields_text(machine, "hypervisor", ""));
}

static char *settings(const json_t *machine)
{
    return fields_in_words(json_object_get(machine, "settings"));
}

static char *build(const json_t *machine)
{
    return fields_in_words(json_object_get(machine, "build"));
}

static const struct fact {
    const char *name;
    fact_of *of;
    bool in_header;
} facts[] = {
    {"Processor", processor, true}, {"Cores", cores, true}, {"Memory", memory, true},
    {"Caches claimed", caches},     {"Kernel", kernel},     {"Hypervisor", hypervisor},
    {"Settings", settings},         {"mb's build", build},
};

char *page_title(const struct collection *collection)
{
    struct machine *const *machines = collection->machines;
    if (collection->machine_count == 1)
        return alloc_string(machines[0]->name);
    if (collection->machine_count == 2)
        return alloc_printf("%s and %s", machines[0]->name, machines[1]->name);
    return alloc_printf("%zu machines", collection->machine_count);
}

static void print_outline(struct page *page, const struct machine *machine)
{
    char *text = NULL;
    if (page->collection->machine_count > 1)
        alloc_append(&text, " · ", "%s", machine->name);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *fact = facts[i].of(machine->newest->machine);
        if (facts[i].in_header)
            alloc_append(&text, " · ", "%s", fact);
        free(fact);
    }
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
    if (collection->machine_count <= 4)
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
    bool opened = false;
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *fact = facts[i].of(machine->newest->machine);
        if (*fact && !opened) {
            page_open_section(page);
            fputs("<div class=\"card\">", page->out);
            page_element(page, "h3", NULL, "%s", machine->name);
            fputs("<dl>", page->out);
            opened = true;
        }
        if (*fact) {
            page_element(page, "dt", NULL, "%s", facts[i].name);
            page_element(page, "dd", NULL, "%s", fact);
        }
        free(fact);
    }
    if (opened)
        fputs("</dl></div>\n", page->out);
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
