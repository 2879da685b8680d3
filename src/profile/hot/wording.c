/* The evidence and the advice for each decision. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "machine/region.h"
#include "profile/hot/sites.h"

/* clang-format off */
static const struct {
    enum hot_cause cause;
    const char *detail, *evidence, *advice; /* a NULL sentence is put together below */
} reasons[] = {
    [REASON_UNREAD] = {HOT_UNKNOWN, NULL,
        "Its machine code could not be read, or it had too few samples to be worth decoding."},
    [REASON_METHOD_FAILED] = {HOT_UNKNOWN, NULL,
        "On this machine, samples do not show which instruction stalled."},
    [REASON_NO_ADDRESS] = {HOT_UNKNOWN, NULL,
        "The samples fall on a memory access whose address the registers do not give."},
    [REASON_FEW_SAMPLES] = {HOT_UNKNOWN, NULL,
        "The samples fall on memory accesses, but too few on each to tell how much memory it uses.",
        "Let the program run for longer."},
    [REASON_NEAR_CACHE_SIZE] = {HOT_UNKNOWN},
    [REASON_NO_ACCESS] = {HOT_COMPUTE, NULL,
        "The samples fall on arithmetic and branches, not on instructions that wait for memory.",
        "Do less work here: look for a better algorithm, results to reuse, fewer unpredictable "
        "branches, or vector instructions."},
    [REASON_DIVIDES] = {HOT_COMPUTE, "divides",
        "The samples fall on a division or a square root, which takes many times as long as a "
        "multiplication.",
        "Multiply by a reciprocal, or make the divisor a constant or a power of two."},
    [REASON_SPINS] = {HOT_COMPUTE, "spinning",
        "The samples fall on a pause instruction: the thread spins while it waits for another.",
        "Find what it waits for, and shorten that or block instead of spinning."},
    [REASON_ATOMIC] = {HOT_COMPUTE, "atomics",
        "The samples fall on an atomic instruction or a fence. No other CPU was seen to use its "
        "cache line, so the cost is the instruction's own.",
        "Use plain variables for what one thread owns, and publish them once for each batch."},
    [REASON_IN_CACHE] = {HOT_COMPUTE, NULL, NULL,
        "Do less work here: look for a better algorithm, results to reuse, fewer unpredictable "
        "branches, or vector instructions."},
    [REASON_IN_SHARED_CACHE] = {HOT_COMPUTE},
    [REASON_SHARED_IN_TURNS] = {HOT_COMPUTE, NULL,
        "Threads write to a common cache line here, but they took turns on one CPU, so the line "
        "stayed in its cache.",
        "Run it again with a free CPU for each thread: the sharing may then be what slows it."},
    [REASON_SLOW_SCAN] = {HOT_COMPUTE, NULL, NULL,
        "Do less work for each element, or use vector instructions: memory can deliver it faster."},
    [REASON_SCAN] = {HOT_MEMORY_BANDWIDTH},
    [REASON_RUNS] = {HOT_MEMORY_BANDWIDTH},
    [REASON_SCATTERED] = {HOT_MEMORY_LATENCY},
    [REASON_LARGE_ARRAY] = {HOT_MEMORY_LATENCY},
    [REASON_SAME_LINE] = {HOT_FALSE_SHARING, NULL, NULL,
        "Give each thread's data its own cache line, with alignas(128) or padding, or work on a "
        "local copy and write it back at the end."},
    [REASON_SAME_ADDRESS] = {HOT_TRUE_SHARING, NULL, NULL,
        "Give each thread its own copy and combine the copies at the end, or update it once for "
        "each batch. Padding will not help."},
    [REASON_SHARED_DATA] = {HOT_TRUE_SHARING, NULL, NULL,
        "Give each thread its own copy and combine the copies at the end, or split the data so "
        "that each part has one writer."},
};
/* clang-format on */

/* Estimates deserve two figures at most. */
static struct label about(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 995 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    double step = value >= 100 ? 10 : value >= 3 ? 1 : 0.1;
    return label_printf("%g %s", round(value / step) * step, units[unit]);
}

/* "510 MiB of heap, on 4 KiB pages" */
static char *describe_memory(const struct hot_finding *finding)
{
    struct label pages = {""};
    if (finding->page_bytes)
        pages = label_printf(", on %s pages", format_size((double)finding->page_bytes).s);
    const char *name = finding->variable ? finding->variable : finding->mapping;
    return alloc_printf("%s of %s%s%s", about(finding->footprint_bytes).s,
                        finding->variable ? "the variable " : "", name ? name : "memory", pages.s);
}

static char *describe_line(const struct access *access)
{
    if (access->variable && access->other_variable)
        return alloc_printf("the variables %s and %s", access->other_variable, access->variable);
    if (access->variable)
        return alloc_printf("the variable %s", access->variable);
    return alloc_printf("%s", !access->mapping                    ? "memory"
                              : !strcmp(access->mapping, "heap")  ? "the heap"
                              : !strcmp(access->mapping, "stack") ? "a stack"
                                                                  : access->mapping);
}

static char *sharing_evidence(enum reason reason, const struct access *access)
{
    const struct contention *met = &access->contention;
    char *line = describe_line(access), *text;
    double percent = 100 * (double)meetings_total(met->recent) / (double)access->seen;
    if (reason == REASON_SHARED_DATA)
        text =
            alloc_printf("Threads on different CPUs update the same %s of %s, so its cache lines "
                         "move between their cores.",
                         about(access->footprint.bytes).s, line);
    else if (reason == REASON_SAME_ADDRESS)
        text =
            alloc_printf("At least %u threads use one address in %s, and it is written. In %.0f%% "
                         "of the samples, another CPU had lately used it.",
                         met->threads, line, percent);
    else
        text = alloc_printf("At least %u threads use one cache line in %s, at addresses %u bytes "
                            "apart, and it is written. In %.0f%% of the samples, another CPU had "
                            "lately used it.",
                            met->threads, line, (unsigned)met->distance, percent);
    free(line);
    return text;
}

static char *memory_evidence(const struct calibration *machine, enum reason reason,
                             const struct access *access, const struct hot_finding *finding)
{
    if (reason == REASON_IN_CACHE && (finding->footprint_bytes < 4 * KIB || !finding->firm))
        return alloc_string("The samples fall on accesses to the stack or to other data that fits "
                            "in cache.");
    char *memory = describe_memory(finding), *text;
    const char *verb = access->only_stores ? "writes" : access->writes ? "updates" : "reads";
    struct label caches =
        label_printf("This core's caches hold %s %s.",
                     machine->cache_measured ? "about" : "at most", about(machine->cache_bytes).s);
    if (reason == REASON_IN_CACHE)
        text = alloc_printf(
            "Its busiest memory access %s about %s, which fits in this core's own %s of cache.",
            verb, memory, format_size((double)machine->private_bytes).s);
    else if (reason == REASON_SCAN || reason == REASON_SLOW_SCAN)
        text = alloc_printf("It goes through %s%s in order at %s, and one core can read memory at "
                            "about %s. %s",
                            memory, finding->page_bytes ? "," : "",
                            format_bandwidth(finding->bytes_per_s).s,
                            format_bandwidth(machine->bytes_per_s).s,
                            reason == REASON_SCAN ? caches.s : "So memory is not the limit.");
    else if (reason == REASON_LARGE_ARRAY)
        text = alloc_printf("It stalls on an access into as much as %s, though the registers do "
                            "not show how much of that it uses. %s",
                            memory, caches.s);
    else if (reason == REASON_RUNS)
        text = alloc_printf("It %s sequential runs of %s. %s", verb, memory, caches.s);
    else
        text = alloc_printf("It %s all over %s. %s%s", verb, memory, caches.s,
                            reason == REASON_NEAR_CACHE_SIZE
                                ? " That is too close to tell whether the data stays in them."
                            : reason == REASON_IN_SHARED_CACHE
                                ? " So the data is in the shared cache, but not in the core's own."
                                : "");
    free(memory);
    return text;
}

static char *memory_advice(const struct calibration *machine, enum reason reason,
                           const struct hot_finding *finding)
{
    struct label block = about(machine->private_bytes / 2);
    if (reason == REASON_SCAN || reason == REASON_RUNS)
        return alloc_printf(
            "Move fewer bytes: use narrower types or a column for each field, or do "
            "all the passes over one block of %s before the next.",
            block.s);
    if (finding->cause != HOT_MEMORY_LATENCY || machine->latency_ns == 0)
        return alloc_printf("Shrink or partition the data, so that each part takes about %s and "
                            "stays in this core's own cache.",
                            block.s);
    return alloc_printf("Look items up in batches with prefetch (a load from memory takes %s here, "
                        "or %s when many overlap), or partition the data into parts of %s first.%s",
                        format_ns(machine->latency_ns).s, format_ns(machine->overlapped_ns).s,
                        block.s,
                        finding->page_bytes && finding->page_bytes < HUGE_PAGE_BYTES
                            ? " Huge pages may help too; mb why --try measures that."
                            : "");
}

static const char *keep(struct hot_code *hot, char *text)
{
    const char *kept = string_table_intern(&hot->symbols->strings, text);
    free(text);
    return kept;
}

struct hot_finding finding_for(struct hot_code *hot, struct decision decision,
                               const struct access *access, const struct hot_loop *loop)
{
    enum reason reason = decision.reason;
    struct hot_finding finding = {
        reasons[reason].cause,
        decision.firm,
        reasons[reason].detail,
        reasons[reason].evidence,
        reasons[reason].advice,
        "timer samples, by the instruction that stalled and the addresses that it used",
    };
    if (finding.evidence || !access)
        return finding;
    finding.mapping = access->mapping;
    finding.variable = access->variable;
    if (finding.cause == HOT_FALSE_SHARING || finding.cause == HOT_TRUE_SHARING) {
        finding.threads = access->contention.threads;
        finding.evidence = keep(hot, sharing_evidence(reason, access));
        return finding;
    }
    if (2 * access->on_stack <= access->seen)
        finding.footprint_bytes =
            reason == REASON_LARGE_ARRAY ? access->array_bytes : access->footprint.bytes;
    if (reason != REASON_IN_CACHE) {
        finding.cache_bytes = hot->machine.cache_bytes;
        finding.page_bytes = access->page_bytes;
    }
    if (reason == REASON_SCAN || reason == REASON_SLOW_SCAN)
        finding.bytes_per_s = access->footprint.bytes_per_gap * 1e9 / (double)hot->period_ns;
    if (finding.bytes_per_s > 0 && loop && loop->stream_count) {
        finding.bytes_per_s = loop->bytes_per_s;
        finding.footprint_bytes = loop->scanned_bytes;
        if (loop->stream_count > 1)
            finding.variable = NULL;
    }
    finding.evidence = keep(hot, memory_evidence(&hot->machine, reason, access, &finding));
    if (!finding.advice)
        finding.advice = keep(hot, memory_advice(&hot->machine, reason, &finding));
    return finding;
}
