#include "harness/placement.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define UNPLACED UINT_MAX

/* How many threads each CPU and each core has so far, and the CPUs that the next may take. */
struct planner {
    const struct topology *topology;
    struct placement *placement;
    unsigned *on_cpu, *on_core; /* by index in topology->cpus; by core number */
    struct id_list candidates;  /* indexes in topology->cpus, best first */
};

static int refuse_cpu(const struct topology *topology, unsigned id, struct error *err)
{
    struct id_list allowed = {0};
    for (size_t i = 0; i < topology->cpu_count; i++)
        if (topology->cpus[i].allowed)
            APPEND(allowed.ids, allowed.count, topology->cpus[i].id);
    char *list = format_id_list(&allowed);
    error_record(err, ERR_INPUT, "CPU %u %s; choose among %s", id,
                 topology_cpu(topology, id) ? "is not allowed by this process's cpuset or affinity"
                                            : "does not exist or is offline",
                 list);
    free(list);
    free(allowed.ids);
    return -1;
}

static int offer_cpus(struct planner *s, const struct id_list *ids, struct error *err)
{
    for (size_t i = 0; i < ids->count; i++) {
        const struct cpu_place *cpu = topology_cpu(s->topology, ids->ids[i]);
        if (!cpu || !cpu->allowed)
            return refuse_cpu(s->topology, ids->ids[i], err);
        APPEND(s->candidates.ids, s->candidates.count, (unsigned)(cpu - s->topology->cpus));
    }
    return 0;
}

/* The allowed CPUs of a node, or with -1 of all. */
static void offer_allowed(struct planner *s, int node)
{
    for (unsigned i = 0; i < s->topology->cpu_count; i++)
        if (s->topology->cpus[i].allowed && (node < 0 || s->topology->cpus[i].node == node))
            APPEND(s->candidates.ids, s->candidates.count, i);
}

static int find_node(const struct topology *topology, unsigned id, const struct numa_node **node,
                     struct error *err)
{
    if ((*node = topology_node(topology, id)))
        return 0;
    struct id_list all = {0};
    for (size_t i = 0; i < topology->node_count; i++)
        APPEND(all.ids, all.count, topology->nodes[i].id);
    char *list = format_id_list(&all);
    error_record(err, ERR_INPUT, "NUMA node %u does not exist; choose among %s", id, list);
    free(list);
    free(all.ids);
    return -1;
}

static int offer_nodes(struct planner *s, const struct id_list *ids, struct error *err)
{
    for (size_t i = 0; i < ids->count; i++) {
        const struct numa_node *node;
        size_t before = s->candidates.count;
        if (find_node(s->topology, ids->ids[i], &node, err) < 0)
            return -1;
        offer_allowed(s, (int)node->id);
        if (s->candidates.count == before)
            return error_set(err, ERR_INPUT, "NUMA node %u has no CPUs%s; name another to run on",
                             node->id, node->cpu_count ? " that this process may use" : "");
    }
    return 0;
}

static int check_memory_nodes(const struct topology *topology, const struct id_list *ids,
                              struct error *err)
{
    for (size_t i = 0; i < ids->count; i++) {
        const struct numa_node *node;
        if (find_node(topology, ids->ids[i], &node, err) < 0)
            return -1;
        bool has_memory = topology_node_has_memory(topology, node);
        if (!has_memory || !node->allowed)
            return error_set(err, ERR_INPUT, "NUMA node %u has no memory%s; name another", node->id,
                             has_memory ? " that this process's cpuset allows" : "");
    }
    return 0;
}

/* Takes the first candidate among those with the emptiest CPU, and then the emptiest core. */
static void place_thread(struct planner *s, unsigned thread)
{
    const struct cpu_place *cpus = s->topology->cpus;
    unsigned best = 0;
    for (size_t i = 0; i < s->candidates.count; i++) {
        unsigned at = s->candidates.ids[i];
        if (!i || s->on_cpu[at] < s->on_cpu[best] ||
            (s->on_cpu[at] == s->on_cpu[best] &&
             s->on_core[cpus[at].core] < s->on_core[cpus[best].core]))
            best = at;
    }
    s->on_cpu[best]++;
    s->on_core[cpus[best].core]++;
    s->placement->bindings[thread].cpu = cpus[best].id;
}

static int place_entry(struct planner *s, const struct affinity_entry *entry, struct error *err)
{
    s->candidates.count = 0;
    if (offer_cpus(s, &entry->cpus, err) < 0 || offer_nodes(s, &entry->cpu_nodes, err) < 0 ||
        check_memory_nodes(s->topology, &entry->memory_nodes, err) < 0)
        return error_prefix(err, "--affinity");
    for (size_t i = 0; i < entry->threads.count; i++) {
        struct id_list *nodes = &s->placement->bindings[entry->threads.ids[i]].nodes;
        place_thread(s, entry->threads.ids[i]);
        for (size_t n = 0; n < entry->memory_nodes.count; n++)
            APPEND(nodes->ids, nodes->count, entry->memory_nodes.ids[n]);
    }
    return 0;
}

static int place_named(struct planner *s, const char *text, struct error *err)
{
    struct affinity affinity;
    int result = affinity_parse(text, &affinity, err);
    if (!result && affinity.thread_count > s->placement->count)
        result = error_set(err, ERR_INPUT,
                           "--affinity places thread %u, but threads count from 0 and there %s %u; "
                           "raise --threads",
                           affinity.thread_count - 1, s->placement->count == 1 ? "is" : "are",
                           s->placement->count);
    for (size_t i = 0; !result && i < affinity.count; i++)
        result = place_entry(s, &affinity.entries[i], err);
    affinity_free(&affinity);
    return result;
}

static int offer_for_the_rest(struct planner *s, const char *cpus, struct error *err)
{
    s->candidates.count = 0;
    if (cpus) {
        struct id_list ids = {0};
        int result = parse_id_list(cpus, &ids, err) < 0 ? -1 : offer_cpus(s, &ids, err);
        free(ids.ids);
        return result < 0 ? error_prefix(err, "--cpus") : 0;
    }
    offer_allowed(s, -1);
    /* CPU 0 takes most interrupts, so for a lone thread its core comes last. */
    const struct cpu_place *first = &s->topology->cpus[0];
    unsigned *ids = s->candidates.ids;
    size_t count = s->candidates.count, other = 0;
    while (other < count && s->topology->cpus[ids[other]].core == first->core)
        other++;
    for (; s->placement->count == 1 && first->allowed && other && other < count; other--) {
        unsigned last = ids[0];
        memmove(ids, ids + 1, (count - 1) * sizeof *ids);
        ids[count - 1] = last;
    }
    return 0;
}

static int place_team(struct planner *s, const struct placement_request *request, struct error *err)
{
    const struct run_options *options = request->options;
    s->placement = request->placement;
    if ((options->affinity && place_named(s, options->affinity, err) < 0) ||
        offer_for_the_rest(s, options->cpus, err) < 0)
        return -1;
    for (unsigned i = 0; i < request->threads; i++)
        if (s->placement->bindings[i].cpu == UNPLACED)
            place_thread(s, i);
    return 0;
}

static void note_sharing(const struct planner *s, struct placement *placement)
{
    for (unsigned i = 0; i < placement->count; i++) {
        const struct cpu_place *cpu = topology_cpu(s->topology, placement->bindings[i].cpu);
        placement->bindings[i].threads_on_cpu = s->on_cpu[cpu - s->topology->cpus];
        placement->shares_cpus |= placement->bindings[i].threads_on_cpu > 1;
        placement->shares_cores |= s->on_core[cpu->core] > 1;
    }
}

int placement_plan_together(const struct topology *topology,
                            const struct placement_request *requests, size_t count,
                            struct error *err)
{
    const struct placement_request *const end = requests + count;
    for (const struct placement_request *r = requests; r < end; r++) {
        *r->placement = (struct placement){alloc_zeroed(r->threads, sizeof(struct cpu_binding)),
                                           r->threads, .has_company = count > 1};
        for (unsigned i = 0; i < r->threads; i++)
            r->placement->bindings[i].cpu = UNPLACED;
    }
    struct planner s = {topology, NULL, alloc_zeroed(topology->cpu_count, sizeof *s.on_cpu),
                        alloc_zeroed(topology->cpu_count, sizeof *s.on_core)};
    int result = 0;
    /* Teams that are held to some CPUs go first, so that the others can avoid those. */
    for (const struct placement_request *r = requests; !result && r < end; r++)
        result = r->options->cpus ? place_team(&s, r, err) : 0;
    for (const struct placement_request *r = requests; !result && r < end; r++)
        result = r->options->cpus ? 0 : place_team(&s, r, err);
    for (const struct placement_request *r = requests; r < end; r++)
        if (result < 0)
            placement_free(r->placement);
        else
            note_sharing(&s, r->placement);
    free(s.on_cpu);
    free(s.on_core);
    free(s.candidates.ids);
    return result;
}

int placement_plan(const struct topology *topology, const struct run_options *options,
                   unsigned threads, struct placement *placement, struct error *err)
{
    return placement_plan_together(
        topology, &(struct placement_request){options, threads, placement}, 1, err);
}

void placement_free(struct placement *placement)
{
    for (unsigned i = 0; i < placement->count; i++)
        free(placement->bindings[i].nodes.ids);
    free(placement->bindings);
    *placement = (struct placement){0};
}

unsigned placement_thread_count(const struct run_options *options, unsigned fallback)
{
    if (options->threads || !options->affinity)
        return options->threads ? options->threads : fallback;
    struct affinity affinity;
    struct error ignored; /* placement_plan reports it */
    if (affinity_parse(options->affinity, &affinity, &ignored) == 0)
        fallback = affinity.thread_count;
    affinity_free(&affinity);
    return fallback;
}
