/* How much memory a plan uses, whether it may have it, and which cache would hold it. */
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "harness/usable.h"
#include "machine/limits.h"
#include "probes/mem/plan.h"

#define LEAST_DEFAULT_BYTES (256 * MIB)
#define UNKNOWN_PRIVATE_BYTES (256 * KIB)

/* Threads may lie under as many instances of a cache as there are threads. */
static uint64_t instances_used(const struct cache *cache, unsigned threads)
{
    return larger(smaller(threads, cache->instances), 1);
}

static uint64_t last_caches_bytes(const struct topology *topology, unsigned threads)
{
    if (topology->cache_count == 0)
        return 0;
    const struct cache *last = &topology->caches[topology->cache_count - 1];
    return last->size_bytes * instances_used(last, threads);
}

/* The memory that plans keep from one round to the next, because setting it up takes longer than a
 * round's measurement of it. */
struct kept_memory {
    struct arena arenas[KEPT_USE_COUNT];
};

static void release_arenas(struct kept_memory *kept)
{
    for (size_t i = 0; kept && i < COUNT_OF(kept->arenas); i++)
        arena_free(&kept->arenas[i]);
}

static void free_kept(void *kept)
{
    release_arenas(kept);
    free(kept);
}

/* NULL outside rounds. */
static struct kept_memory *kept_memory(const struct plan *plan)
{
    const struct round_info *round = plan->bench->round;
    if (!round || plan->settings->check_only)
        return NULL;
    if (!round->kept->state)
        *round->kept = (struct round_state){alloc_zeroed(1, sizeof(struct kept_memory)), free_kept};
    return round->kept->state;
}

static uint64_t arena_bytes(const struct arena *arena)
{
    return arena->request.bytes * arena->count;
}

static void make_room(const struct plan *plan, uint64_t bytes)
{
    struct kept_memory *kept = kept_memory(plan);
    for (size_t i = 0; kept && i < COUNT_OF(kept->arenas); i++)
        bytes += arena_bytes(&kept->arenas[i]);
    if (bytes > plan->max_bytes)
        release_arenas(kept);
}

static struct arena *keep_like(struct arena *arena, const struct arena *own)
{
    struct region_request request = own->request;
    request.pages = pages_resolve(request.pages);
    if (arena->count != own->count || arena->request.bytes != request.bytes ||
        arena->request.pages != request.pages) {
        arena_free(arena);
        arena_init(arena, own->count, request);
    }
    return arena;
}

struct arena *plan_kept_arena(const struct plan *plan, struct arena *own)
{
    struct kept_memory *kept = kept_memory(plan);
    /* There must be room for both chains, and for one more working set beside them. */
    if (!kept || own->count != 1 || 3 * own->request.bytes > plan->max_bytes)
        return own;
    bool small_pages = pages_resolve(own->request.pages) == PAGES_4K;
    return keep_like(&kept->arenas[small_pages ? KEPT_SMALL_PAGE_CHAIN : KEPT_CHAIN], own);
}

struct arena *plan_kept_arrays(const struct plan *plan, enum kept_use use, struct arena *own)
{
    struct kept_memory *kept = kept_memory(plan);
    /* All that is kept must leave a third of the memory to other steps. */
    if (!kept || KEPT_USE_COUNT * arena_bytes(own) > plan->max_bytes / 3 * 2)
        return own;
    return keep_like(&kept->arenas[use], own);
}

void plan_choose_size(struct plan *plan, unsigned threads, unsigned sets, bool local)
{
    plan->size_bytes = plan->settings->size_bytes;
    if (plan->size_bytes)
        return;
    uint64_t cached = last_caches_bytes(plan->topology, threads);
    uint64_t wanted = smaller(8 * cached, larger(BEYOND_CACHE * cached, GIB));
    wanted = larger(wanted, larger(plan->least_bytes, LEAST_DEFAULT_BYTES));
    uint64_t room = limits_memory_available() / 4 * 3;
    /* Every round must choose the same size, whatever is free by then. */
    if (plan->max_bytes)
        room = plan->bench->round ? plan->max_bytes : smaller(room, plan->max_bytes);
    plan->size_was_cut = room / sets < wanted;
    /* Whole MiB, and a round size when cut, so that free memory does not change it every run. */
    uint64_t size = wanted;
    if (plan->size_was_cut)
        for (size = MIB; steps_grid_after(size) <= room / sets;)
            size = steps_grid_after(size);
    plan->size_bytes = larger(size / (local ? threads : 1) / MIB, 1) * MIB;
    make_room(plan, size);
}

struct region_request plan_request(const struct plan *plan, uint64_t bytes)
{
    return (struct region_request){.bytes = bytes,
                                   .pages = plan->options.pages,
                                   .hugetlb_path = plan->settings->hugetlb_path,
                                   .hugetlb_page_bytes = plan->settings->hugetlb_page_bytes};
}

static bool same_nodes(const struct id_list *a, const struct id_list *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->ids, b->ids, a->count * sizeof *a->ids) == 0);
}

static int admit_on_nodes(const struct placement *placement, struct region_request request,
                          unsigned count, struct error *err)
{
    for (unsigned i = 0; i < placement->count; i++) {
        request.nodes = &placement->bindings[i].nodes;
        if (count == 1 && !same_nodes(request.nodes, &placement->bindings[0].nodes))
            return error_set(err, ERR_INPUT,
                             "the threads share one region, but --affinity gives them different "
                             "memory nodes; add --local");
        unsigned earlier = 0, together = 0;
        for (unsigned k = 0; request.nodes->count > 0 && k < placement->count && !earlier; k++) {
            bool same = same_nodes(request.nodes, &placement->bindings[k].nodes);
            earlier += same && k < i;
            together += same;
        }
        if (together && !earlier && region_check(request, smaller(together, count), err) < 0)
            return -1;
    }
    return 0;
}

int plan_admit(const struct plan *plan, struct region_request request, unsigned count,
               struct error *err)
{
    struct placement placement = {0};
    if (placement_plan(plan->topology, &plan->options, plan->threads, &placement, err) < 0)
        return -1;
    int status = region_check(request, count, err);
    if (status == 0)
        status = admit_on_nodes(&placement, request, count, err);
    placement_free(&placement);
    return status;
}

int plan_refuse_threads(const struct plan *plan, struct error *err)
{
    if (plan->threads > 1)
        return error_set(err, ERR_INPUT, "--%s measures one core; drop --threads", plan->mode);
    return 0;
}

int plan_refuse_affinity(const struct plan *plan, struct error *err)
{
    if (plan->options.affinity)
        return error_set(err, ERR_INPUT,
                         "--%s places its threads itself; drop --affinity, or narrow its choice "
                         "with --cpus",
                         plan->mode);
    return 0;
}

/* By level, not by sharing: a guest with one CPU is told that even the L3 is its own. */
static bool fits_private_cache(const struct topology *topology, struct chain_shape shape)
{
    uint64_t bytes = topology_cache_bytes(topology, 2);
    return chain_cache_bytes(&shape) <= (bytes ? smaller(bytes, 4 * MIB) : UNKNOWN_PRIVATE_BYTES);
}

struct chase_config plan_chase(const struct plan *plan, struct arena *arena,
                               struct chain_shape shape)
{
    const struct mem_settings *settings = plan->settings;
    return (struct chase_config){
        .arena = arena,
        .shape = shape,
        .chains = settings->chains ? settings->chains : 1,
        .best_slices = !settings->plain_mean && fits_private_cache(plan->topology, shape),
        .cpus = plan->threads == 1 && !plan->options.affinity
                    ? usable_peers(plan->topology, &plan->options)
                    : (struct peer_cpus){.count = 0},
        .cycles_counted = plan->bench->counters && counter_plan_has_cycles(plan->bench->counters),
        /* Lanes need no warming on a kept chain, and little on a new one. */
        .lanes = plan->bench->round && chain_cache_bytes(&shape) == plan->size_bytes &&
                 !fits_private_cache(plan->topology, shape),
        .round = plan->bench->round ? plan->bench->round->index : 0,
    };
}

uint64_t plan_chase_bytes(const struct plan *plan, struct chain_shape shape)
{
    uint64_t span = chain_span_bytes(&shape);
    return fits_private_cache(plan->topology, shape) ? CHASE_COPIES * (span + 4 * KIB) : span;
}

struct chain_shape plan_shape(const struct plan *plan, uint64_t bytes)
{
    if (plan->settings->stride_bytes)
        return chain_strided(bytes, plan->topology->line_bytes, plan->settings->stride_bytes);
    return chain_random(bytes, plan->topology->line_bytes, plan->options.seed);
}

static unsigned cpus_used(const struct plan *plan, unsigned threads)
{
    struct placement placement = {0};
    struct error ignored; /* the plan was admitted */
    unsigned cpus = threads;
    if (placement_plan(plan->topology, &plan->options, threads, &placement, &ignored) == 0)
        for (unsigned i = 0; placement.shares_cpus && i < threads; i++) {
            unsigned first = 0;
            while (placement.bindings[first].cpu != placement.bindings[i].cpu)
                first++;
            cpus -= first < i;
        }
    placement_free(&placement);
    return cpus;
}

void plan_set_size(const struct plan *plan, struct spec *spec, uint64_t size_bytes,
                   uint64_t thread_bytes, unsigned threads)
{
    fields_set_count(spec->params, "size_bytes", size_bytes);
    fields_set_bool(spec->params, "local", plan->settings->local);
    unsigned cpus = threads > 1 ? cpus_used(plan, threads) : 1;
    if (cpus < threads)
        fields_set_count(spec->params, "running_bytes", thread_bytes * cpus);
    for (size_t i = 0; i < plan->topology->cache_count; i++) {
        const struct cache *cache = &plan->topology->caches[i];
        double times = (double)thread_bytes * threads /
                       (double)(cache->size_bytes * instances_used(cache, threads));
        fields_set_textf(spec->params, "cache", "L%u", cache->level);
        fields_set_real(spec->params, "times_cache", times);
        if (times <= 1)
            break;
    }
}

int plan_check_chains(const struct plan *plan, uint64_t bytes, struct error *err)
{
    const struct mem_settings *settings = plan->settings;
    if (settings->stride_bytes % sizeof(void *) != 0)
        return error_set(err, ERR_INPUT, "--stride must be a multiple of %zu bytes, such as 64",
                         sizeof(void *));
    if (settings->stride_bytes > bytes / 2)
        return error_set(
            err, ERR_INPUT, "a stride of %s needs a --size of at least twice that, not %s",
            format_size((double)settings->stride_bytes).s, format_size((double)bytes).s);
    uint64_t nodes = plan_shape(plan, bytes).nodes;
    if (settings->chains > nodes)
        return error_set(err, ERR_INPUT, "%s holds only %s lines, too few for %u chains",
                         format_size((double)bytes).s, format_grouped(nodes).s, settings->chains);
    return 0;
}
