#include "report/machine_facts.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "compare/facts.h"
#include "result/processor.h"

#define MOST_CACHES 8
#define MOST_FEATURES 32

/* Each fact of a machine is a string to be freed; NULL or empty when it is not known. */
typedef char *fact_of(const json_t *machine);

/* Without the words that only make a model's name long. */
static char *processor(const json_t *machine)
{
    static const char *const fillers[] = {"(R)", "(TM)", " Processor"};
    char *name = processor_name(machine, "");
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        for (char *at = name; (at = strstr(at, fillers[i]));)
            memmove(at, at + strlen(fillers[i]), strlen(at + strlen(fillers[i])) + 1);
    return name;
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
    return text;
}

static char *memory(const json_t *machine)
{
    size_t nodes = json_array_size(json_object_get(machine, "numa_nodes"));
    char *text = NULL;
    if (fields_real(machine, "memory_bytes", 0) > 0)
        alloc_append(&text, " · ", "%s", format_size(fields_real(machine, "memory_bytes", 0)).s);
    if (nodes > 1)
        alloc_append(&text, " · ", "%zu NUMA nodes", nodes);
    return text;
}

static char *caches(const json_t *machine)
{
    const json_t *list = json_object_get(machine, "caches");
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(list) && i < MOST_CACHES; i++) {
        const json_t *cache = json_array_get(list, i);
        alloc_append(&text, ", ", "L%.0f %s", fields_real(cache, "level", 0),
                     format_size(fields_real(cache, "size_bytes", 0)).s);
    }
    return text;
}

static char *features(const json_t *machine)
{
    const json_t *list = json_object_get(json_object_get(machine, "cpu"), "features");
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(list) && i < MOST_FEATURES; i++)
        if (json_is_string(json_array_get(list, i)))
            alloc_append(&text, ", ", "%s", json_string_value(json_array_get(list, i)));
    return text;
}

static char *page_size(const json_t *machine)
{
    double bytes = fields_real(machine, "page_bytes", 0);
    return bytes > 0 ? alloc_string(format_size(bytes).s) : NULL;
}

static char *kernel(const json_t *machine)
{
    return alloc_string(fields_text(machine, "kernel", NULL));
}

static char *hypervisor(const json_t *machine)
{
    return alloc_string(fields_text(machine, "hypervisor", NULL));
}

static char *compiler(const json_t *machine)
{
    const json_t *build = json_object_get(machine, "build");
    char *text = alloc_string(fields_text(build, "compiler", NULL));
    if (text && *fields_text(build, "flags", ""))
        alloc_append(&text, " ", "%s", fields_text(build, "flags", ""));
    return text;
}

static const struct {
    const char *title;
    fact_of *of;
    bool in_outline;
} facts[] = {
    {"Processor", processor, true},
    {"Cores", cores, true},
    {"Memory", memory, true},
    {"Listed caches", caches},
    {"CPU features", features},
    {"Page size", page_size},
    {"Kernel", kernel},
    {"Hypervisor", hypervisor},
    {"mb's compiler", compiler},
};

json_t *machine_facts(const struct document *document)
{
    json_t *texts = json_object();
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *text = facts[i].of(document->machine);
        if (text && *text)
            fields_set_text(texts, facts[i].title, text);
        free(text);
    }
    for (size_t i = 0; i < document->result_count; i++) {
        const char *location = fields_text(document->results[i]->extra, "location", NULL);
        if (location && !json_object_get(texts, "Storage"))
            fields_set_text(texts, "Storage", location);
    }
    facts_add(texts, "", json_object_get(document->machine, "settings"));
    return texts;
}

char *machine_outline(const struct document *document)
{
    char *outline = alloc_string("");
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *text = facts[i].in_outline ? facts[i].of(document->machine) : NULL;
        if (text && *text)
            alloc_append(&outline, " · ", "%s", text);
        free(text);
    }
    return outline;
}

bool machine_outline_has(const char *title)
{
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (strcmp(facts[i].title, title) == 0)
            return facts[i].in_outline;
    return false;
}
