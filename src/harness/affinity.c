#include "harness/placement.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "harness/spec.h"

static int parse_places(char *text, struct affinity_entry *entry, struct error *err)
{
    for (char *item; (item = strsep(&text, ","));) {
        struct id_list *list = *item == 'n' ? &entry->cpu_nodes : &entry->cpus;
        /* c0-c3 is c0-3, and a bare number is a CPU, as in c0,2. */
        char *repeated = strstr(item, *item == 'n' ? "-n" : "-c");
        if (repeated)
            repeated[1] = ' ';
        if (parse_id_list(item + (*item == 'c' || *item == 'n'), list, err) < 0)
            return -1;
    }
    return 0;
}

static int parse_entry(char *text, struct affinity_entry *entry, struct error *err)
{
    const char *threads = strsep(&text, ":");
    char *places = strsep(&text, ":");
    if (!places || parse_id_list(threads, &entry->threads, err) < 0 ||
        parse_places(places, entry, err) < 0)
        return -1;
    return text ? parse_id_list(text, &entry->memory_nodes, err) : 0;
}

static int claim_threads(struct affinity *affinity, const struct id_list *threads, bool *claimed,
                         struct error *err)
{
    for (size_t i = 0; i < threads->count; i++) {
        unsigned thread = threads->ids[i];
        if (thread >= MAX_THREADS)
            return error_set(err, ERR_INPUT, "thread %u is past the limit of %d threads", thread,
                             MAX_THREADS);
        if (claimed[thread])
            return error_set(err, ERR_INPUT, "thread %u is placed twice; name it once", thread);
        claimed[thread] = true;
        if (thread >= affinity->thread_count)
            affinity->thread_count = thread + 1;
    }
    return 0;
}

int affinity_parse(const char *text, struct affinity *affinity, struct error *err)
{
    *affinity = (struct affinity){0};
    bool claimed[MAX_THREADS] = {0};
    char *copy = alloc_string(text), *rest = copy;
    int result = 0;
    size_t ids = 0;
    for (char *part; !result && (part = strsep(&rest, "+"));) {
        APPEND(affinity->entries, affinity->count, (struct affinity_entry){0});
        struct affinity_entry *entry = &affinity->entries[affinity->count - 1];
        if (parse_entry(part, entry, err) < 0 ||
            (ids += entry->cpus.count + entry->cpu_nodes.count + entry->memory_nodes.count) > MIB)
            result = error_set(
                err, ERR_INPUT,
                "'%s' is not THREADS:CPUS[:MEMNODES]; write it like 0:c0 or 0-3:n1:1+4:c8", text);
        else
            result = claim_threads(affinity, &entry->threads, claimed, err);
    }
    free(copy);
    return result < 0 ? error_prefix(err, "--affinity") : 0;
}

void affinity_free(struct affinity *affinity)
{
    for (size_t i = 0; i < affinity->count; i++) {
        free(affinity->entries[i].threads.ids);
        free(affinity->entries[i].cpus.ids);
        free(affinity->entries[i].cpu_nodes.ids);
        free(affinity->entries[i].memory_nodes.ids);
    }
    free(affinity->entries);
    *affinity = (struct affinity){0};
}
