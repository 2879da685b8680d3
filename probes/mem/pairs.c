/* Pairs of CPUs by their distance, and pairs of nodes. */
#include "probes/mem/pairs.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"

static enum distance distance_between(const struct cpu_place *a, const struct cpu_place *b)
{
    if (a->package != b->package)
        return OTHER_PACKAGE;
    if (a->core == b->core)
        return SAME_CORE;
    return a->last_cache == b->last_cache ? SAME_CACHE : SAME_PACKAGE;
}

/* Deals out `limit` pairs to the distances, one at a time, until each has all that exist of it. */
static size_t deal_quotas(const uint64_t *existing, size_t limit, uint64_t *quotas)
{
    size_t dealt = 0;
    for (size_t before = SIZE_MAX; dealt != before;) {
        before = dealt;
        for (unsigned distance = 0; distance < DISTANCE_COUNT && dealt < limit; distance++) {
            dealt += quotas[distance] < existing[distance];
            quotas[distance] += quotas[distance] < existing[distance];
        }
    }
    return dealt;
}

struct cpu_pairs cpu_pairs_choose(const struct usable *usable, size_t limit, uint64_t seed)
{
    struct cpu_pairs pairs = {0};
    uint64_t cpus = usable->count, quotas[DISTANCE_COUNT] = {0};
    for (uint64_t a = 0; a < cpus; a++)
        for (uint64_t b = a + 1; b < cpus; b++)
            pairs.existing[distance_between(&usable->cpus[a], &usable->cpus[b])]++;
    size_t wanted = deal_quotas(pairs.existing, limit, quotas);

    struct permutation order = permutation_seeded(cpus * cpus, seed);
    for (uint64_t i = 0; i < cpus * cpus && pairs.count < wanted; i++) {
        uint64_t cell = permutation_at(&order, i);
        const struct cpu_place *a = &usable->cpus[cell / cpus], *b = &usable->cpus[cell % cpus];
        enum distance distance = distance_between(a, b);
        if (a < b && quotas[distance] > 0) {
            quotas[distance]--;
            APPEND(pairs.items, pairs.count, (struct cpu_pair){a, b, distance});
        }
    }
    return pairs;
}

static bool node_has_cpu(const struct usable *usable, unsigned node)
{
    for (unsigned i = 0; i < usable->count; i++)
        if (usable->cpus[i].node == (int)node)
            return true;
    return false;
}

struct node_pairs node_pairs_choose(const struct topology *topology, const struct usable *usable)
{
    struct node_pairs pairs = {0};
    for (size_t m = 0; m < topology->node_count; m++) {
        const struct numa_node *memory = &topology->nodes[m];
        for (size_t c = 0; c < topology->node_count; c++)
            if (memory->allowed && topology_node_has_memory(topology, memory) &&
                node_has_cpu(usable, topology->nodes[c].id))
                APPEND(pairs.items, pairs.count,
                       (struct node_pair){topology->nodes[c].id, memory->id});
    }
    return pairs;
}

char *node_pair_affinity(const struct usable *usable, struct node_pair pair, unsigned *threads)
{
    char *affinity = alloc_string("");
    unsigned placed = 0;
    for (unsigned i = 0; i < usable->count && placed < *threads; i++) {
        if (usable->cpus[i].node != (int)pair.cpu_node || !usable_leads_core(usable, i))
            continue;
        alloc_append(&affinity, "+", "%u:c%u:%u", placed, usable->cpus[i].id, pair.memory_node);
        placed++;
    }
    *threads = placed;
    return affinity;
}
