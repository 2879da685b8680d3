#include "profile/hot/calibration.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/random.h"
#include "machine/region.h"
#include "machine/topology.h"
#include "profile/hot/footprint.h"

enum {
    CHAIN_BYTES = 2 * MIB,
    CHAIN_LINKS = 4096,
    CHECK_DELAY_NS = 20000,
    CHECK_PARTS = 4,
    CHECK_SAMPLES = 24,
    CHECK_ROUNDS = 48,
    CACHE_LIMIT_NS = 60000000,
    CACHE_LIMIT_BYTES = 256 * MIB,
    PROBE_LOADS = 1500,
};

#define ENOUGH_HITS 0.6

/* The known loop. Each load waits for the one before, and nothing else takes any time. Its labels
 * are hidden because on aarch64 the offset table gives all local labels the same address. */
#pragma GCC visibility push(hidden)
extern const char mb_known_loop_load[], mb_known_loop_next[], mb_known_loop_end[];
void mb_known_loop(void *link, uint64_t count);
#pragma GCC visibility pop
__asm__(".pushsection .text\n"
        ".balign 16\n"
        "mb_known_loop:\n"
#if defined(__x86_64__)
        "1: nop\n"
        "mb_known_loop_load: mov (%rdi), %rdi\n"
        "mb_known_loop_next: and $-1, %rdi\n"
        "nop\n nop\n dec %rsi\n jnz 1b\n"
#else
        "1: nop\n"
        "mb_known_loop_load: ldr x0, [x0]\n"
        "mb_known_loop_next: and x0, x0, x0\n"
        "nop\n nop\n subs x1, x1, 1\n b.ne 1b\n"
#endif
        "mb_known_loop_end: ret\n"
        ".popsection");

static void evict(const void *line)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush (%0)" ::"r"(line) : "memory");
#else
    __asm__ volatile("dc civac, %0" ::"r"(line) : "memory");
#endif
}

/* Links lie far enough apart, and in so random an order, that no prefetcher fetches one early. */
struct chain {
    struct region region;
    void **links[CHAIN_LINKS];
};

static bool allocate(struct region *region, uint64_t bytes)
{
    struct error ignored;
    return region_alloc(region, (struct region_request){bytes}, &ignored) == 0;
}

static bool chain_build(struct chain *chain)
{
    if (!allocate(&chain->region, CHAIN_BYTES))
        return false;
    struct permutation order = permutation_seeded(CHAIN_LINKS, 1);
    for (uint64_t i = 0; i < CHAIN_LINKS; i++)
        chain->links[i] = (void **)((char *)chain->region.base + mix64(i) % 4 * LINE_BYTES +
                                    permutation_at(&order, i) * (CHAIN_BYTES / CHAIN_LINKS));
    for (size_t i = 0; i < CHAIN_LINKS; i++)
        *chain->links[i] = chain->links[(i + 1) % CHAIN_LINKS];
    return true;
}

static void chain_evict(const struct chain *chain)
{
    for (size_t i = 0; i < CHAIN_LINKS; i++)
        evict(chain->links[i]);
    __sync_synchronize();
}

static volatile sig_atomic_t landed[3];

static void note_landing(int signal, siginfo_t *info, void *context)
{
#if defined(__x86_64__)
    uintptr_t pc = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t pc = ((ucontext_t *)context)->uc_mcontext.pc;
#endif
    if (pc >= (uintptr_t)mb_known_loop && pc < (uintptr_t)mb_known_loop_end)
        landed[pc == (uintptr_t)mb_known_loop_next   ? LANDS_AFTER
               : pc == (uintptr_t)mb_known_loop_load ? LANDS_ON
                                                     : LANDS_ELSEWHERE]++;
}

/* A timer's signal comes from the same interrupt as the profiler's samples. It is set for one shot
 * at a time, so that a machine whose signals are slow still gets through the loop. */
static enum landing find_landing(const struct chain *chain)
{
    struct sigaction old_action, action = {.sa_sigaction = note_landing, .sa_flags = SA_SIGINFO};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
        return LANDS_ELSEWHERE;
    sigset_t only, old_mask;
    sigemptyset(&only);
    sigaddset(&only, SIGPROF);
    sigaction(SIGPROF, &action, &old_action);
    pthread_sigmask(SIG_UNBLOCK, &only, &old_mask);

    int total = landed[0] = landed[1] = landed[2] = 0;
    for (uint64_t round = 0; round < CHECK_ROUNDS && total < CHECK_SAMPLES; round++) {
        /* The delay varies, because machines differ in how long the timer and the loop take. */
        struct itimerspec soon = {.it_value = clock_timespec(CHECK_DELAY_NS * (1 + round % 4))};
        chain_evict(chain);
        for (size_t part = 0; part < CHECK_PARTS; part++) {
            timer_settime(timer, 0, &soon, NULL);
            mb_known_loop(chain->links[part * CHAIN_LINKS / CHECK_PARTS],
                          CHAIN_LINKS / CHECK_PARTS);
        }
        total = landed[0] + landed[1] + landed[2];
    }
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    sigaction(SIGPROF, &old_action, NULL);
    return 5 * landed[LANDS_AFTER] > 3 * total ? LANDS_AFTER
           : 5 * landed[LANDS_ON] > 3 * total  ? LANDS_ON
                                               : LANDS_ELSEWHERE;
}

void calibrate_method(struct calibration *calibration)
{
    /* The sizes stand in where the firmware gives none. */
    *calibration = (struct calibration){.private_bytes = MIB, .claimed_bytes = 64 * MIB};
    struct topology topology;
    struct error ignored;
    if (topology_load(&topology, &ignored) == 0) {
        uint64_t second = topology_cache_bytes(&topology, 2);
        if (second) {
            calibration->private_bytes = second;
            calibration->claimed_bytes = topology_last_cache_bytes(&topology);
        }
        topology_free(&topology);
    }
    calibration->cache_bytes = calibration->claimed_bytes;
    struct chain chain;
    if (chain_build(&chain)) {
        calibration->landing = find_landing(&chain);
        region_free(&chain.region);
    }
}

static void read_lines(const char *start, uint64_t bytes)
{
    for (uint64_t at = 0; at < bytes; at += LINE_BYTES)
        (void)*(const volatile char *)(start + at);
}

static double since(uint64_t start)
{
    return (double)larger(clock_ns() - start, 1);
}

/* Each is the best of a few short rounds, since an interruption can only add time. */
static void time_memory(const struct chain *chain, struct calibration *calibration)
{
    double chased = INFINITY, overlapped = INFINITY, scanned = INFINITY;
    region_touch(&chain->region, 0, CHAIN_BYTES);
    for (int round = 0; round < 2; round++) {
        chain_evict(chain);
        uint64_t start = clock_ns();
        mb_known_loop(chain->links[0], CHAIN_LINKS);
        chased = fmin(chased, since(start));

        chain_evict(chain);
        start = clock_ns();
        for (size_t i = 0; i < CHAIN_LINKS; i++)
            (void)*(void *volatile *)chain->links[i];
        overlapped = fmin(overlapped, since(start));

        for (size_t at = 0; at < CHAIN_BYTES / 2; at += LINE_BYTES)
            evict((char *)chain->region.base + at);
        __sync_synchronize();
        start = clock_ns();
        read_lines(chain->region.base, CHAIN_BYTES / 2);
        scanned = fmin(scanned, since(start));
    }
    calibration->latency_ns = chased / CHAIN_LINKS;
    calibration->overlapped_ns = overlapped / CHAIN_LINKS;
    calibration->bytes_per_s = 0.5 * CHAIN_BYTES / scanned * 1e9;
}

/* The share of loads from random lines that hit in cache, after this zeroed memory has been read
 * through. A poor result gets more tries, since another program may have emptied the cache. */
static double share_of_hits(const char *zeros, uint64_t bytes, double miss_ns, struct rng *rng)
{
    double best = 0, hit_ns = miss_ns / 4;
    for (int round = 0; round < 3 && best < ENOUGH_HITS; round++) {
        read_lines(zeros, bytes);
        uint64_t start = clock_ns(), loaded = 0;
        for (int i = 0; i < PROBE_LOADS; i++)
            loaded = *(const volatile unsigned char *)(zeros + rng_below(rng, bytes) + loaded);
        best = fmax(best, (miss_ns - since(start) / PROBE_LOADS) / (miss_ns - hit_ns));
    }
    return fmin(best, 1);
}

static uint64_t cpu_time_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec;
}

/* A virtual machine describes the host's whole cache, but gets only a share of it. This tries
 * larger and larger sizes until most loads miss. */
static void find_cache_share(struct calibration *calibration)
{
    uint64_t most = smaller(2 * calibration->claimed_bytes, CACHE_LIMIT_BYTES);
    struct region region;
    if (!allocate(&region, most))
        return;
    struct rng rng = rng_seeded(1, 0);
    uint64_t held = calibration->private_bytes, touched = 0, end = cpu_time_ns() + CACHE_LIMIT_NS;

    for (uint64_t size = two_to_the(bits_for(2 * held)); size <= most && cpu_time_ns() < end;
         size *= 2) {
        region_touch(&region, touched, size - touched);
        touched = size;
        double hits = share_of_hits(region.base, size, calibration->latency_ns, &rng);
        held = larger(held, (uint64_t)(hits * (double)size));
        if (hits < ENOUGH_HITS) {
            calibration->cache_bytes = smaller(held, calibration->claimed_bytes);
            calibration->cache_measured = true;
            break;
        }
    }
    region_free(&region);
}

void calibrate_memory(struct calibration *calibration)
{
    struct chain chain;
    if (!chain_build(&chain))
        return;
    time_memory(&chain, calibration);
    region_free(&chain.region);
    find_cache_share(calibration);
}
