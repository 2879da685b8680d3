/* The workloads of mb events --check. The bounds follow from how each is built, and leave room for
 * interrupts and for a busy sibling thread. They catch a wrong event or a wrong formula. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/random.h"
#include "counters/self_check.h"

#define LINE_WORDS (LINE_BYTES / sizeof(uint64_t))
#define SMALL_PAGE_BYTES 4096
#define STREAM_BYTES (256 * MIB)
#define MOST_FAR_BYTES (2 * GIB)
/* AMD's TLB joins four neighbouring pages into one of its 4096 entries; this is four times that. */
#define WALKED_PAGES 65536

static void run_clock(struct work_state *state, uint64_t turns)
{
    for (uint64_t i = 0; i < turns; i++)
        __asm__ volatile("");
}

/* A sanitiser would add the faults of its shadow memory. */
__attribute__((no_sanitize("address", "thread"))) static void run_faults(struct work_state *state,
                                                                         uint64_t pages)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (volatile char *at = memory; at < memory + pages * page; at += page)
        *at = 1;
    munmap(memory, pages * page);
}

static void run_sleeps(struct work_state *state, uint64_t sleeps)
{
    for (uint64_t i = 0; i < sleeps; i++)
        usleep(500);
}

static int prepare_moves(struct work_state *state, struct error *err)
{
    for (size_t i = 0; i < state->topology->cpu_count; i++) {
        const struct cpu_place *other = &state->topology->cpus[i];
        state->position = other->id;
        if (other->allowed && other->id != state->cpu)
            return 0;
    }
    return error_set(err, ERR_MACHINE, "moving a thread needs two CPUs");
}

static void run_moves(struct work_state *state, uint64_t moves)
{
    struct error ignored;
    for (uint64_t i = 0; i < moves; i++)
        topology_pin(state->topology, i % 2 ? state->cpu : (unsigned)state->position, &ignored);
}

static int prepare_loop(struct work_state *state, struct error *err)
{
#if defined(__x86_64__) || defined(__aarch64__)
    return 0;
#else
    return error_set(err, ERR_MACHINE, "the counted loop is written only for x86-64 and aarch64");
#endif
}

/* Each add waits a cycle for the one before. It adds a register, since some cores fold constants.
 */
static void run_loop(struct work_state *state, uint64_t turns)
{
    uint64_t sum = 0;
#if defined(__x86_64__)
    __asm__ volatile("1: .rept 16; add %1, %0; .endr; dec %1; jnz 1b"
                     : "+r"(sum), "+r"(turns)
                     :
                     : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: .rept 16; add %0, %0, %1; .endr; subs %1, %1, 1; b.ne 1b"
                     : "+r"(sum), "+r"(turns)
                     :
                     : "cc");
#endif
    state->position = sum;
}

static void run_branches(struct work_state *state, uint64_t branches)
{
    struct rng rng = rng_seeded(state->position++, 0);
    for (uint64_t i = 0; i < branches; i++)
        if (rng_next(&rng) >> 63)
            __asm__ volatile("nop");
}

/* Visits every number below a power of two once, in an order that no prefetcher follows. */
static uint64_t next_in_cycle(uint64_t index, uint64_t count)
{
    return (index * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407)) & (count - 1);
}

static void follow(struct work_state *state, const struct region *region, uint64_t loads)
{
    const volatile uint64_t *words = region->base;
    uint64_t at = state->position;
    for (uint64_t i = 0; i < loads; i++)
        at = words[at];
    state->position = at;
}

static int prepare_far(struct work_state *state, struct error *err)
{
    uint64_t cache = topology_last_cache_bytes(state->topology), bytes = STREAM_BYTES;
    state->position = 0;
    if (state->far.base)
        return 0;
    while (bytes < 4 * cache && bytes < MOST_FAR_BYTES)
        bytes *= 2;
    /* Where the firmware does not give the size, allow for a large cache. */
    state->cached_share = cache ? (double)cache / (double)bytes : 0.5;
    if (state->cached_share > 0.5)
        return error_set(err, ERR_MACHINE, "the last cache is too large to get beyond");
    if (region_alloc(&state->far, (struct region_request){bytes}, err) < 0)
        return -1;
    uint64_t *words = state->far.base, lines = bytes / LINE_BYTES;
    for (uint64_t line = 0; line < lines; line++)
        words[line * LINE_WORDS] = next_in_cycle(line, lines) * LINE_WORDS;
    return 0;
}

static void run_chase(struct work_state *state, uint64_t loads)
{
    follow(state, &state->far, loads);
}

static void run_stream(struct work_state *state, uint64_t lines)
{
    const volatile uint64_t *words = (const uint64_t *)state->far.base + state->position;
    for (uint64_t line = 0; line < lines; line++)
        (void)words[line * LINE_WORDS];
    state->position = (state->position + lines * LINE_WORDS) % (state->far.bytes / sizeof(*words));
}

/* Each page uses another of its lines, or all of them would compete for a few sets of the caches.
 */
static uint64_t word_in_page(uint64_t page)
{
    return (page * SMALL_PAGE_BYTES + page * LINE_BYTES % SMALL_PAGE_BYTES) / sizeof(uint64_t);
}

static int prepare_walks(struct work_state *state, struct error *err)
{
    struct region_request request = {(uint64_t)WALKED_PAGES * SMALL_PAGE_BYTES, PAGES_4K};
    state->position = 0;
    if (sysconf(_SC_PAGESIZE) != SMALL_PAGE_BYTES)
        return error_set(err, ERR_MACHINE, "the page walks need a kernel with 4 KiB pages");
    work_state_free(state);
    if (region_alloc(&state->pages, request, err) < 0)
        return -1;
    uint64_t *words = state->pages.base;
    for (uint64_t page = 0; page < WALKED_PAGES; page++)
        words[word_in_page(page)] = word_in_page(next_in_cycle(page, WALKED_PAGES));
    return 0;
}

static void run_walks(struct work_state *state, uint64_t loads)
{
    follow(state, &state->pages, loads);
}

void work_state_free(struct work_state *state)
{
    region_free(&state->far);
    region_free(&state->pages);
}

static const struct expected_count of_clock[] = {{"task_clock_ns", 0.98, 1.02, BOUNDS_CLOCKS}, {0}};
static const struct expected_count of_faults[] = {{"page_faults", 1, 1.01}, {0}};
static const struct expected_count of_sleeps[] = {
    {"context_switches", 0.97, 1.02, BOUNDS_PREEMPTED}, {0}};
static const struct expected_count of_moves[] = {{"cpu_migrations", 1, 1}, {0}};
static const struct expected_count of_walks[] = {{"tlb_misses", 0.6, 1.6}, {0}};

/* 17 or 18 operations in 16 cycles fill 13% to 28% of a core's slots, and twice that share of the
 * half that a busy sibling leaves. */
static const struct expected_count of_loop[] = {
    {"instructions", 17.82, 18.54}, {"cycles", 15.5, 20},        {"ipc", 0.9, 1.17},
    {"retiring", 10, 60},           {"backend_bound", 20, 92},   {"backend_bound_memory", 0, 10},
    {"memory_stall_cycles", 0, 5},  {"frontend_bound", 0, 30},   {"bad_speculation", 0, 10},
    {"smt_contention", 0, 55},      {"branch_misses", 0, 0.002}, {"cache_misses", 0, 0.01},
    {"dram_fills", 0, 0.01},        {"tlb_misses", 0, 0.01},     {0},
};

static const struct expected_count of_branches[] = {
    {"branch_misses", 0.42, 0.62},
    {"bad_speculation", 8, 85},
    {"frontend_bound", 2, 80},
    {0},
};

/* Page walks and the prefetch of a neighbouring line add to the misses. */
static const struct expected_count of_chase[] = {
    {"dram_fills", 0.8, 1.5, BOUNDS_UNCACHED},
    {"dram_fills_near", 0.7, 1.5, BOUNDS_UNCACHED, .bare_metal = true},
    {"dram_fills_far", 0, 0.3, .bare_metal = true},
    {"dram_bytes", 0.8 * LINE_BYTES, 1.5 * LINE_BYTES, BOUNDS_UNCACHED},
    {"cache_misses", 0.8, 5, BOUNDS_UNCACHED},
    {"llc_read_misses", 0.8, 5, BOUNDS_UNCACHED},
    {"backend_bound_memory", 50, 100},
    {"backend_bound", 50, 100},
    {"memory_stall_cycles", 50, 100},
    {"backend_stall_cycles", 50, 100},
    {"retiring", 0, 10},
    {0},
};

/* Prefetchers fetch most of a stream, so that it has fewer demand fills than lines. */
static const struct expected_count of_stream[] = {
    {"memory_read_bytes", 0.9 * LINE_BYTES, 1.3 * LINE_BYTES, BOUNDS_SHARED},
    {"dram_fills", 0, 1.1},
    {"backend_bound", 25, 100},
    {"tlb_misses", 0, 0.05},
    {"branch_misses", 0, 0.01},
    {0},
};

const struct known_work known_works[] = {
    {"clock", "an empty loop, against the thread's CPU time and the elapsed time", "turn", false,
     50000000, NULL, run_clock, of_clock},
    {"faults", "the first write to new pages", "page", false, 4096, NULL, run_faults, of_faults},
    {"sleeps", "short sleeps", "sleep", false, 200, NULL, run_sleeps, of_sleeps},
    {"moves", "a thread that is pinned to two CPUs in turn", "move", false, 50, prepare_moves,
     run_moves, of_moves},
    {"loop", "a counted loop of 18 instructions, with a chain of 16 adds", "turn", true, 5000000,
     prepare_loop, run_loop, of_loop},
    {"branches", "a branch on a random bit", "branch", true, 4000000, NULL, run_branches,
     of_branches},
    {"chase", "dependent loads, scattered far beyond the last cache", "load", true, 500000,
     prepare_far, run_chase, of_chase},
    {"stream", "one load from each line, in order, far beyond the last cache", "line", true,
     STREAM_BYTES / LINE_BYTES, prepare_far, run_stream, of_stream},
    {"walks", "dependent loads, scattered over far more pages than the TLB holds", "load", true,
     500000, prepare_walks, run_walks, of_walks},
    {0},
};
