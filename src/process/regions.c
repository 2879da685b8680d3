#include "process/regions.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "lib/region_table.h"

#define MAX_REGIONS 1000

static const struct metric time_s = {"time_s", "s", BETTER_LOWER};
static const struct metric self_s = {"self_s", "s", BETTER_LOWER, .source = SOURCE_DERIVED};
static const struct metric calls = {"calls", "count"};
static const struct metric counts[REGION_COUNTS] = {{"task_clock_ns", "ns", BETTER_LOWER},
                                                    {"page_faults", "count", BETTER_LOWER},
                                                    {"context_switches", "count", BETTER_LOWER}};

/* One name under one parent, over all threads and processes. Node 0 is the root. */
struct node {
    char name[REGION_NAME_BYTES];
    size_t parent;
    struct numbers metrics, counters;
    uint64_t most_threads;
    bool too_short_to_count;
    struct sums {
        uint64_t threads, calls, ns, inner_ns, counts[REGION_COUNTS];
    } of_run;
};

struct regions {
    int fd;
    struct region_table *table; /* NULL if the machine refused one */
    char *earlier_variable;
    struct node *nodes;
    size_t node_count;
    unsigned runs;
};

static void drop_table(struct regions *regions)
{
    if (regions->table)
        munmap(regions->table, sizeof *regions->table);
    if (regions->fd >= 0)
        close(regions->fd);
    regions->table = NULL;
    regions->fd = -1;
    if (regions->earlier_variable)
        setenv(REGION_VARIABLE, regions->earlier_variable, 1);
    else
        unsetenv(REGION_VARIABLE);
}

/* The table has no name in any folder, so nothing is left behind if mb is killed, and it takes
 * memory only where it is written. The seals keep a command from cutting it short under us. Where
 * ulimit -f or -v leaves no room for it, the command still runs, unwatched. */
static void offer_table(struct regions *regions)
{
    drop_table(regions);
    regions->fd = memfd_create("mb-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (regions->fd < 0 || ftruncate(regions->fd, sizeof *regions->table) < 0 ||
        fcntl(regions->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
        return;
    struct region_table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, regions->fd, 0);
    if (table == MAP_FAILED)
        return;
    table->tag = REGION_TAG;
    regions->table = table;
    setenv(REGION_VARIABLE, label_printf("/proc/%d/fd/%d", getpid(), regions->fd).s, 1);
}

struct regions *regions_open(void)
{
    struct regions *regions = alloc_zeroed(1, sizeof *regions);
    regions->fd = -1;
    regions->earlier_variable = alloc_string(getenv(REGION_VARIABLE));
    APPEND(regions->nodes, regions->node_count, (struct node){0});
    offer_table(regions);
    return regions;
}

static void add_sample(struct numbers *numbers, const struct metric *metric, double value,
                       unsigned run)
{
    struct number *number = numbers_sample(numbers, metric, value);
    number->processes[number->sample_count - 1] = run;
}

static void close_run(struct node *node, unsigned run)
{
    struct sums sums = node->of_run;
    add_sample(&node->metrics, &time_s, (double)sums.ns / 1e9, run);
    add_sample(&node->metrics, &self_s,
               sums.ns > sums.inner_ns ? (double)(sums.ns - sums.inner_ns) / 1e9 : 0, run);
    add_sample(&node->metrics, &calls, (double)sums.calls, run);
    for (int i = 0; i < REGION_COUNTS; i++)
        add_sample(&node->counters, &counts[i], (double)sums.counts[i], run);
    if (sums.threads > node->most_threads)
        node->most_threads = sums.threads;
    node->of_run = (struct sums){0};
}

/* 0 if there are too many. */
static size_t find_or_add(struct regions *regions, size_t parent, const char *name)
{
    for (size_t i = parent + 1; i < regions->node_count; i++)
        if (regions->nodes[i].parent == parent && !strcmp(regions->nodes[i].name, name))
            return i;
    if (regions->node_count > MAX_REGIONS)
        return 0;
    struct node node = {.parent = parent};
    memcpy(node.name, name, sizeof node.name);
    for (unsigned run = 0; run < regions->runs; run++)
        close_run(&node, run);
    APPEND(regions->nodes, regions->node_count, node);
    return regions->node_count - 1;
}

static void add_record(struct regions *regions, struct node *node,
                       const struct region_record *record)
{
    node->of_run.threads++;
    node->of_run.calls += record->calls;
    node->of_run.ns += record->ns;
    for (int i = 0; i < REGION_COUNTS; i++)
        node->of_run.counts[i] += record->counts[i];
    node->too_short_to_count |= record->counted_calls != record->calls;
    regions->nodes[node->parent].of_run.inner_ns += record->ns;
}

/* The command could have written anything there, so each record is copied and then checked. */
static void read_table(struct regions *regions, struct result *result)
{
    const struct region_table *table = regions->table;
    uint64_t taken = table->taken, dropped = table->dropped, unmatched = table->unmatched;
    size_t end = taken < REGION_RECORDS ? taken + 1 : REGION_RECORDS;
    size_t *node_of = alloc_zeroed(end, sizeof *node_of);
    for (size_t i = 1; i < end; i++) {
        struct region_record record = table->records[i];
        record.name[REGION_NAME_BYTES - 1] = '\0';
        if (record.parent < i && (!record.parent || node_of[record.parent]))
            node_of[i] = find_or_add(regions, node_of[record.parent], record.name);
        if (node_of[i])
            add_record(regions, &regions->nodes[node_of[i]], &record);
        else
            dropped += record.calls;
        if (record.start_ns)
            result_warn(result, "region_open",
                        "the region %s had not ended when its thread or the command did, so its "
                        "last call is left out",
                        record.name);
    }
    free(node_of);
    if (unmatched)
        result_warn(result, "region_unmatched",
                    "mb_region_end(\"%.*s\") did not name its thread's innermost open region, and "
                    "was ignored (%s such calls in all)",
                    REGION_NAME_BYTES - 1, table->first_unmatched, format_grouped(unmatched).s);
    if (dropped)
        result_warn(result, "regions_dropped",
                    "%s calls are left out of the phases; the limits are %d different regions, "
                    "%d levels of nesting, and %d pairs of a thread and a region",
                    format_grouped(dropped).s, MAX_REGIONS, REGION_DEPTH, REGION_RECORDS - 1);
}

void regions_collect(struct regions *regions, struct result *result)
{
    const struct number *time = numbers_find(&result->metrics, time_s.name);
    if (!regions->table)
        return;
    if (number_available(time) && time->sample_count > regions->runs) {
        read_table(regions, result);
        for (size_t i = 1; i < regions->node_count; i++)
            close_run(&regions->nodes[i], regions->runs);
        regions->runs++;
    }
    if (regions->table->taken || regions->table->unmatched)
        offer_table(regions);
}

static void add_phases(struct regions *regions, size_t parent, const char *path, unsigned depth,
                       struct result *result)
{
    for (size_t i = parent + 1; i < regions->node_count; i++) {
        struct node *node = &regions->nodes[i];
        if (node->parent != parent)
            continue;
        char *name = alloc_printf("%s%s%s", path, depth ? "/" : "", node->name);
        /* A region named a/b must not share a name with b inside a. */
        while (parts_find(&result->phases, name))
            alloc_append(&name, "", "'");
        struct part *phase = parts_add(&result->phases, name);
        phase->metrics = node->metrics;
        phase->counters = node->counters;
        numbers_summarise(&phase->metrics);
        numbers_summarise(&phase->counters);
        for (int c = 0; node->too_short_to_count && c < REGION_COUNTS; c++) {
            numbers_remove(&phase->counters, counts[c].name);
            numbers_unavailable(&phase->counters, &counts[c],
                                "the region is too short to count without slowing it");
        }
        fields_set_text(phase->facts, "region", node->name);
        fields_set_count(phase->facts, "depth", depth);
        fields_set_count(phase->facts, "threads", node->most_threads);
        add_phases(regions, i, name, depth + 1, result);
        free(name);
    }
}

void regions_close(struct regions *regions, struct result *result)
{
    drop_table(regions);
    add_phases(regions, 0, "", 0, result);
    free(regions->earlier_variable);
    free(regions->nodes);
    free(regions);
}
