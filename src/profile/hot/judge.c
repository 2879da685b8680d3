/* Decides why each site takes its time. mb-method(7) gives these rules in words. */
#include <stdlib.h>

#include "base/alloc.h"
#include "profile/hot/sites.h"

enum {
    ENOUGH_ADDRESSES = 12, /* to say anything of an access's footprint */
    FIRM_ADDRESSES = 80,
    VECTOR_BYTES = 16,
};

/* Shares of the speed at which one core can read memory. */
#define SCAN_IS_SLOW 0.25
#define SCAN_IS_FAST 0.45
#define SCAN_IS_AT_LIMIT 0.65
#define SCAN_SKIPS_LINES 2.5

static int stalled_view(const struct hot_code *hot, const struct site *site)
{
    return site->repeats || hot->machine.landing == LANDS_ON ? VIEW_AT : VIEW_BEFORE;
}

static struct access *access_of(const struct hot_code *hot, const struct site *site, int view)
{
    return site->views[view].access == ID_NONE ? NULL : &hot->accesses[site->views[view].access];
}

static struct hot_loop *loop_at(const struct hot_code *hot, uint32_t loop)
{
    return loop == ID_NONE ? NULL : &hot->loops[loop];
}

static double speed_of(const struct hot_code *hot, const struct access *access)
{
    return access->footprint.bytes_per_gap * 1e9 / (double)hot->period_ns;
}

static bool is_thin(const struct access *access)
{
    return access->footprint.addresses < ENOUGH_ADDRESSES;
}

/* Threads that update a common table also meet at different addresses of a line, more often than
 * not. So sharing is false only if they hardly ever meet at one address. */
static bool is_false_sharing(struct meetings meetings)
{
    return 20 * meetings.same_address < meetings_total(meetings);
}

/* A share of a cache is measured roughly, and comes out too small on a busy machine. */
static bool is_clearly_beyond_cache(const struct hot_code *hot, uint64_t bytes)
{
    return bytes >= 2 * hot->machine.cache_bytes && bytes >= 8 * hot->machine.private_bytes;
}

static bool is_lost(const struct access *access)
{
    return is_thin(access) && access->array_bytes && access->lost > access->seen;
}

/* The index is lost, as in table[rand() % size]. The array's size limits the footprint, and the few
 * samples that fell on the instruction itself give some true addresses. */
static struct decision decide_by_array(const struct hot_code *hot, const struct access *access)
{
    uint64_t cache = hot->machine.cache_bytes;
    const struct hot_loop *loop = loop_at(hot, access->loop);
    bool stalls = !loop || !loop->is_short || 4 * access->stalls >= loop->samples;
    bool has_addresses = access->footprint.addresses >= 3;
    uint64_t spread = access->footprint.high - access->footprint.low;
    if (access->array_bytes <= hot->machine.private_bytes ||
        (has_addresses && spread <= hot->machine.private_bytes / 2))
        return (struct decision){REASON_IN_CACHE};
    if (stalls && is_clearly_beyond_cache(hot, access->array_bytes) &&
        (has_addresses ? spread >= cache / 2 : access->array_is_alone))
        return (struct decision){REASON_LARGE_ARRAY};
    return (struct decision){REASON_NO_ADDRESS};
}

static bool decide_sharing(const struct access *access, struct decision *decision)
{
    struct meetings met = access->contention.simultaneous;
    if (meetings_total(met) < 4 || 4 * meetings_total(met) < access->seen)
        return false;
    bool apart = is_false_sharing(access->contention.recent);
    uint64_t agreeing = apart ? met.other_address : met.same_address;
    *decision = (struct decision){apart ? REASON_SAME_LINE : REASON_SAME_ADDRESS,
                                  agreeing >= 20 && 2 * agreeing >= access->seen};
    return true;
}

/* Threads that update many common lines are seldom sampled on one of them at the same time. */
static bool decide_thin_sharing(const struct access *access, struct decision *decision)
{
    const struct contention *contention = &access->contention;
    uint64_t met = meetings_total(contention->recent);
    if (met >= 8 && 2 * met >= contention->alone && 50 * met >= access->seen)
        *decision = (struct decision){is_false_sharing(contention->recent)    ? REASON_SAME_LINE
                                      : access->footprint.bytes <= LINE_BYTES ? REASON_SAME_ADDRESS
                                                                              : REASON_SHARED_DATA};
    else if (4 * contention->on_one_cpu >= access->seen)
        *decision = (struct decision){REASON_SHARED_IN_TURNS};
    else
        return false;
    return true;
}

static struct decision decide_beyond_private_cache(const struct hot_code *hot,
                                                   const struct access *access)
{
    const struct footprint *footprint = &access->footprint;
    const struct calibration *machine = &hot->machine;
    uint64_t cache = machine->cache_bytes;
    bool scans =
        footprint->scans && speed_of(hot, access) <= SCAN_SKIPS_LINES * machine->bytes_per_s;
    if (scans && footprint->bytes > cache)
        return (struct decision){REASON_SCAN, is_clearly_beyond_cache(hot, footprint->bytes)};
    if (scans && speed_of(hot, access) < SCAN_IS_SLOW * machine->bytes_per_s)
        return (struct decision){REASON_SLOW_SCAN, false};
    /* The share of a cache that neighbours also use changes from one moment to the next. */
    if (2 * footprint->bytes <= cache)
        return (struct decision){REASON_IN_SHARED_CACHE, false};
    if (footprint->bytes <= cache)
        return (struct decision){REASON_NEAR_CACHE_SIZE, false};
    bool adjacent = access->stride && llabs(access->stride) <= 4 * (long long)access->bytes;
    if (access->stride && (access->bytes >= VECTOR_BYTES || access->repeats) &&
        (adjacent || !footprint->scans))
        return (struct decision){REASON_RUNS, false};
    return (struct decision){REASON_SCATTERED,
                             is_clearly_beyond_cache(hot, footprint->bytes) && !access->stride &&
                                 footprint->addresses >= FIRM_ADDRESSES && !footprint->doubtful};
}

/* `rare` is the footprint of all the accesses that have too few address samples of their own. */
static struct decision decide(const struct hot_code *hot, const struct access *access,
                              const struct footprint *rare)
{
    struct decision decision;
    uint64_t private_bytes = hot->machine.private_bytes;
    if (decide_sharing(access, &decision))
        return decision;
    if (2 * access->on_stack > access->seen)
        return (struct decision){REASON_IN_CACHE, true};
    if (is_lost(access))
        return decide_by_array(hot, access);
    if (!access->seen)
        return (struct decision){REASON_NO_ADDRESS};
    if (is_thin(access)) {
        bool small =
            (access->footprint.addresses >= 3 && access->footprint.bytes <= private_bytes / 8) ||
            (rare->addresses >= ENOUGH_ADDRESSES && rare->bytes <= private_bytes);
        return (struct decision){small ? REASON_IN_CACHE : REASON_FEW_SAMPLES};
    }
    if (access->footprint.bytes <= hot->machine.cache_bytes &&
        decide_thin_sharing(access, &decision))
        return decision;
    /* A process that is not being watched may write to shared memory too. */
    if (access->footprint.bytes <= private_bytes)
        return (struct decision){REASON_IN_CACHE, !(access->in_shared_memory && access->atomic)};
    return decide_beyond_private_cache(hot, access);
}

static struct footprint measure_footprints(struct hot_code *hot)
{
    struct address_sample *rare = NULL;
    size_t rare_count = 0;
    bool needs_memory = false;
    for (struct access *access = hot->accesses; access < hot->accesses + hot->access_count;
         access++) {
        access->footprint = footprint_of(access->addresses, access->address_count);
        needs_memory |= (is_thin(access) ? access->array_bytes : access->footprint.bytes) >
                        hot->machine.private_bytes;
        for (size_t i = 0; is_thin(access) && i < access->address_count; i++) {
            APPEND(rare, rare_count, access->addresses[i]);
            rare[rare_count - 1].gap = 0;
        }
    }
    if (needs_memory && hot->machine.latency_ns == 0)
        calibrate_memory(&hot->machine);
    struct footprint footprint = footprint_of(rare, rare_count);
    free(rare);
    return footprint;
}

static bool is_shared(enum reason reason)
{
    return reason == REASON_SAME_LINE || reason == REASON_SAME_ADDRESS ||
           reason == REASON_SHARED_DATA;
}

static bool leaves_the_core(enum reason reason)
{
    return reason == REASON_SCAN || reason == REASON_RUNS || reason == REASON_SCATTERED ||
           reason == REASON_LARGE_ARRAY || is_shared(reason);
}

static void add_to_loop(const struct hot_code *hot, const struct access *access)
{
    struct hot_loop *loop = loop_at(hot, access->loop);
    if (!loop || !leaves_the_core(access->decision.reason))
        return;
    loop->stalls += access->stalls;
    if (!loop->leader || access->stalls > loop->leader->stalls)
        loop->leader = access;
    if (access->decision.reason != REASON_SCAN || loop->stream_count == COUNT_OF(loop->streams))
        return;
    /* Several accesses to one array move its lines only once. */
    struct extent stream = {access->footprint.low, access->footprint.high};
    for (size_t i = 0; i < loop->stream_count; i++)
        if (stream.start <= loop->streams[i].end && loop->streams[i].start <= stream.end)
            return;
    loop->streams[loop->stream_count++] = stream;
    loop->bytes_per_s += speed_of(hot, access) * (access->copies ? 2 : 1);
    loop->scanned_bytes += access->footprint.bytes * (access->copies ? 2 : 1);
}

/* Prefetchers hide a scan's latency, so its loads draw samples whether or not they wait. What tells
 * is its speed, beside the most that a core can get from memory. */
static struct decision decide_scan(const struct hot_code *hot, const struct access *access,
                                   const struct hot_loop *loop)
{
    if (hot->machine.bytes_per_s == 0)
        return (struct decision){REASON_FEW_SAMPLES};
    double share = (loop ? loop->bytes_per_s : speed_of(hot, access)) / hot->machine.bytes_per_s;
    bool stalls = loop && 10 * loop->stalls >= 7 * loop->samples;
    if (share >= SCAN_IS_FAST || (stalls && share >= SCAN_IS_SLOW))
        return (struct decision){REASON_SCAN, access->decision.firm && share >= SCAN_IS_AT_LIMIT};
    return (struct decision){REASON_SLOW_SCAN, share < SCAN_IS_SLOW && !stalls};
}

/* Does the loop's slowest access explain the samples of another of its instructions? */
static bool is_held_up_by(const struct access *leader, const struct hot_loop *loop,
                          const struct access *access, enum reason core)
{
    /* Stores leave in order, so one that misses fills the queue and holds up the others. */
    if (leader->writes && access && access->only_stores)
        return true;
    if (!is_shared(leader->decision.reason))
        return false;
    /* When another core takes away a line that was loaded early, the pipeline is flushed, and all
     * of a short loop runs again. */
    return core == REASON_SPINS || (loop->is_short && core == REASON_NO_ACCESS && !leader->atomic &&
                                    4 * loop->stalls >= loop->samples);
}

static struct hot_finding judge_site(struct hot_code *hot, const struct site *site)
{
    if (!site->decoded)
        return finding_for(hot, (struct decision){REASON_UNREAD}, NULL, NULL);
    int view = stalled_view(hot, site);
    const struct access *access = access_of(hot, site, view);
    const struct hot_loop *loop = loop_at(hot, access ? access->loop : site->loop);
    struct decision own = access ? access->decision : (struct decision){REASON_NO_ACCESS, true};
    enum reason core = site->core_reasons[view];

    if (own.reason == REASON_SCAN)
        return finding_for(hot, decide_scan(hot, access, loop), access, loop);
    if (leaves_the_core(own.reason)) {
        own.firm &= !site->uncertain;
        return finding_for(hot, own, access, loop);
    }
    const struct access *leader = loop ? loop->leader : NULL;
    if (leader && leader->decision.reason == REASON_SCAN) {
        /* A loop that runs at the speed of memory is bound by it, wherever its samples fall. */
        struct decision scan = decide_scan(hot, leader, loop);
        if (scan.reason == REASON_SCAN || core == REASON_NO_ACCESS)
            return finding_for(hot, scan, leader, loop);
    } else if (leader) {
        if (is_held_up_by(leader, loop, access, core))
            return finding_for(hot, (struct decision){leader->decision.reason}, leader, loop);
        /* The cost of a plain store that misses can fall anywhere in its loop. */
        own.firm &= 4 * loop->stalls < loop->samples && !(leader->only_stores && loop->is_short);
    }
    if (core != REASON_NO_ACCESS &&
        (own.reason == REASON_IN_CACHE || !access || core == REASON_DIVIDES))
        own.reason = core;
    return finding_for(hot, own, access, loop);
}

void judge_sites(struct hot_code *hot)
{
    struct footprint rare = measure_footprints(hot);
    for (const struct site *site = hot->sites; site < hot->sites + hot->site_count; site++) {
        struct access *access = access_of(hot, site, stalled_view(hot, site));
        struct hot_loop *loop = loop_at(hot, access ? access->loop : site->loop);
        if (access)
            access->stalls += site->samples;
        if (loop)
            loop->samples += site->samples;
    }
    for (struct access *access = hot->accesses; access < hot->accesses + hot->access_count;
         access++) {
        access->decision = decide(hot, access, &rare);
        access->decision.firm &= 4 * access->guessed <= access->seen;
        add_to_loop(hot, access);
    }
    bool works = hot->machine.landing != LANDS_ELSEWHERE;
    for (struct site *site = hot->sites; site < hot->sites + hot->site_count; site++) {
        site->finding = works
                            ? judge_site(hot, site)
                            : finding_for(hot, (struct decision){REASON_METHOD_FAILED}, NULL, NULL);
        site->finding.stalled =
            works && stalled_view(hot, site) == VIEW_BEFORE ? site->before : site->location;
    }
    if (!works)
        hot->note = "On this machine, timer samples did not land next to the load that a test loop "
                    "waits for. They show where code runs, but not why it is slow.";
}
