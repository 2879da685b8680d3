/* The sentences that say how a cause is known, and what would help. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/diagnosis.h"

static const char by_samples[] = "CPU time, shared out by timer samples";
static const char by_snapshots[] = "time off the CPU, shared out by looks at /proc";
static const char by_remainder[] = "CPU time that user-mode samples leave unexplained";
static const char by_scheduler[] = "the scheduler's record of threads that were ready to run";

/* Appends a sentence to the evidence. */
PRINTF_LIKE(2) static void say(json_t *cause, const char *format, ...)
{
    char *sentence = ALLOC_FORMATTED(format);
    const char *before = fields_text(cause, "evidence", "");
    fields_set_textf(cause, "evidence", "%s%s%s", before, *before ? " " : "", sentence);
    free(sentence);
}

static void advise(json_t *cause, const char *advice)
{
    fields_set_text(cause, "advice", advice);
}

static void detail(json_t *cause, const char *key, double value)
{
    if (value > 0)
        fields_set_real(json_object_get(cause, "details"), key, value);
}

static void text_detail(json_t *cause, const char *key, const char *text)
{
    if (text && *text)
        fields_set_text(json_object_get(cause, "details"), key, text);
}

static double watched_s(const struct cause_case *of)
{
    return (double)(of->profile->sheet.now_ns - of->profile->sheet.start_ns) / NS_PER_S;
}

static double counter(const struct cause_case *of, const char *name)
{
    return numbers_value(&of->result->counters, name);
}

/* The system call, or the wait with what it waits on. It may be empty. */
static const char *call_of(const struct cause_case *of)
{
    union place place = of->example->tally->place;
    bool has_one = place.activity == DOING_CALL || place.activity == DOING_WAIT;
    return has_one ? of->profile->tree.names.items[place.detail] : "";
}

static void add_counters(const struct cause_case *of, json_t *cause)
{
    double memory = counter(of, "backend_bound_memory"), wasted = counter(of, "bad_speculation");
    double fills = counter(of, "dram_fills"), retiring = counter(of, "retiring");
    if (!isnan(memory) && !isnan(retiring))
        say(cause,
            "Over the whole run, the PMU counted %.0f%% of the pipeline's slots waiting for memory "
            "and %.0f%% doing useful work.",
            memory, retiring);
    if (of->example->cause != CAUSE_COMPUTE) {
        if (!isnan(fills))
            say(cause, "%s lines came from DRAM on demand.", format_count(fills).s);
    } else if (wasted >= 25) {
        say(cause, "Mispredicted branches wasted %.0f%% of the slots.", wasted);
        text_detail(cause, "kind", "mispredictions");
        advise(cause, "Make its branches predictable by sorting or grouping the data, or replace "
                      "them with arithmetic or conditional moves.");
    }
}

static const char *of_user_code(const struct cause_case *of, json_t *cause)
{
    const struct hot_finding *finding = of->example->finding;
    if (of->example->by_counters) {
        say(cause, "The samples suggested otherwise, but the hardware's counters overrule them.");
        advise(cause, of->example->cause == CAUSE_COMPUTE
                          ? "Do less work here: a better algorithm, or vector instructions."
                          : "Prefetch, or rearrange the data so that what is used together lies "
                            "together.");
        add_counters(of, cause);
        return "timer samples, scaled to the PMU's top-down shares";
    }
    say(cause, "%s", finding->evidence ? finding->evidence : "");
    if (finding->advice)
        advise(cause, finding->advice);
    detail(cause, "footprint_bytes", (double)finding->footprint_bytes);
    detail(cause, "cache_bytes", (double)finding->cache_bytes);
    detail(cause, "page_bytes", (double)finding->page_bytes);
    detail(cause, "bytes_per_s", finding->bytes_per_s);
    detail(cause, "threads", finding->threads);
    text_detail(cause, "mapping", finding->mapping);
    text_detail(cause, "variable", finding->variable);
    text_detail(cause, "kind", finding->detail);
    add_counters(of, cause);
    return finding->method ? finding->method : by_samples;
}

static const char *of_unknown(const struct cause_case *of, json_t *cause)
{
    enum activity activity = of->example->tally->place.activity;
    const char *call = call_of(of);
    if (of->example->finding && of->example->on_cpu)
        return of_user_code(of, cause);
    if (activity == DOING_WAIT) {
        say(cause, "All of its threads were blocked%s%s, and nothing shows what they waited for.",
            *call ? ", one in " : "", call);
        return by_snapshots;
    }
    if (of->profile->sheet.sight == SIGHT_PROC) {
        say(cause, "It was running, and without perf_event nothing shows where or why.");
        advise(cause, "Allow perf_event, as the warning says, and run mb why again.");
    } else if (activity == DOING_KERNEL) {
        say(cause, "It was in the kernel, handling interrupts or the kernel's own work.");
    } else if (activity != DOING_UNSEEN) {
        say(cause, "It was in the kernel, either in system calls or clearing huge pages.");
    } else {
        say(cause, "It ran in threads or processes that had too little CPU time for a sample.");
        advise(cause, "Start fewer processes and threads, or sample faster with --frequency.");
    }
    return by_remainder;
}

static const char *of_page_faults(const struct cause_case *of, json_t *cause)
{
    double faults = counter(of, "page_faults"), ns = of->charges->ns[CAUSE_PAGE_FAULTS];
    if (faults > 0)
        say(cause, "It took %s page faults a second, at about %s each.",
            format_count(faults / watched_s(of)).s, format_ns(ns / faults).s);
    else
        say(cause, "The kernel was mapping pages on their first use.");
    if (of->example->estimated)
        say(cause, "The kernel could not be sampled, so this is inferred from their number.");
    detail(cause, "faults_per_s", faults / watched_s(of));
    advise(cause, "Reuse memory instead of freeing it and asking for more, or map it ahead with "
                  "MAP_POPULATE. Huge pages or another allocator may help; mb why --try measures "
                  "that.");
    return of->example->estimated ? by_remainder : by_samples;
}

static double family_calls_per_s(const struct timesheet *sheet, int family)
{
    if (sheet->calls_until_ns <= sheet->start_ns)
        return 0;
    return (double)sheet->calls[family] * NS_PER_S /
           (double)(sheet->calls_until_ns - sheet->start_ns);
}

static const char *of_system_calls(const struct cause_case *of, json_t *cause)
{
    const char *call = call_of(of);
    int family = call_family(call);
    double rate = family < 0 ? call_rates_find(&of->profile->rates, call)
                             : family_calls_per_s(&of->profile->sheet, family);
    double each_ns = of->charges->ns[CAUSE_SYSTEM_CALLS] / (rate * watched_s(of));
    if (rate > 0)
        say(cause, "The call is %s, %s %s times a second.", call, family < 0 ? "at least" : "about",
            format_count(rate).s);
    else if (*call)
        say(cause, "The call is %s.", call);
    else
        say(cause, "It was in the kernel for longer than its page faults explain.");
    text_detail(cause, "call", call);
    detail(cause, "calls_per_s", rate);
    if (family >= 0 && rate > 0 && each_ns > 20e3)
        advise(cause, "Each call moves much data, so the time goes to copying. Move less, or avoid "
                      "the copy with mmap, sendfile or splice.");
    else if (family >= 0)
        advise(cause, "Make fewer and larger calls: buffer the data, or batch it with readv, "
                      "writev or io_uring.");
    else
        advise(cause, "Make fewer calls: keep their results, or batch the work.");
    return of->example->estimated ? by_remainder : by_samples;
}

static const char *of_wait(const struct cause_case *of, json_t *cause)
{
    static const char *const advice[CAUSE_COUNT] = {
        [CAUSE_LOCK_WAIT] =
            "Do less while the lock is held, or split the data so that each part has "
            "a lock of its own. More threads will not help.",
        [CAUSE_STORAGE_WAIT] = "Read and write in larger blocks, or keep several requests in "
                               "flight. mb io measures what the device can do.",
        [CAUSE_PEER_WAIT] =
            "The time is spent at the other end, or on the way there. Run mb why on "
            "the peer, or send several requests before waiting for an answer.",
        [CAUSE_SLEEP] =
            "Wait for the event itself instead of polling for it, or shorten the sleep.",
    };
    const struct timesheet *sheet = &of->profile->sheet;
    const char *call = call_of(of);
    enum wait_kind kind = of->example->tally->place.wait;
    double waits = sheet->counted_waits[kind];
    if (of->example->on_cpu && of->example->cause == CAUSE_LOCK_WAIT)
        say(cause, "Threads fight over it, and spend their time spinning or waking each other.");
    else if (of->example->on_cpu)
        say(cause, "The kernel was submitting its I/O%s%s.", *call ? " in " : "", call);
    else if (*call)
        say(cause, "It waits in %s.", call);
    else
        say(cause, "/proc shows the kind of wait, but not the call.");
    if (!of->example->on_cpu && waits >= 3) {
        say(cause, "A wait lasts %s on average.", format_ns(sheet->counted_ns[kind] / waits).s);
        detail(cause, "mean_wait_ns", sheet->counted_ns[kind] / waits);
    }
    text_detail(cause, "call", call);
    advise(cause, advice[of->example->cause]);
    if (of->example->cause == CAUSE_STORAGE_WAIT && strstr(call, "sync"))
        advise(cause, "Flush less often, so that one flush covers several writes, or use a device "
                      "with a protected write cache. mb io measures this one's flushes.");
    if (of->example->cause == CAUSE_STORAGE_WAIT && strstr(call, "page fault"))
        advise(cause, "A mapped file or swapped memory is read a page at a time. Read ahead with "
                      "madvise, or give the program more memory.");
    return by_snapshots;
}

static const char *of_cpu_queue(const struct cause_case *of, json_t *cause)
{
    double wanted =
        (of->charges->cpu_ns + of->charges->ns[CAUSE_CPU_QUEUE]) / NS_PER_S / watched_s(of);
    double got = of->charges->cpu_ns / NS_PER_S / watched_s(of);
    unsigned cpus = of->profile->supply.cpus;
    say(cause,
        "On average %.1f threads were ready to run and %.1f ran, on the %u CPU%s that it may use.",
        wanted, got, cpus, cpus == 1 ? "" : "s");
    detail(cause, "threads_ready", wanted);
    detail(cause, "cpus", cpus);
    if (wanted > cpus)
        fields_set_textf(cause, "advice", "Run at most %u busy thread%s, or give it more CPUs.",
                         cpus, cpus == 1 ? "" : "s");
    else
        advise(cause, "Stop the other programs that use its CPUs, or give it CPUs of its own with "
                      "taskset. If it pins its threads, give each a different CPU.");
    return by_scheduler;
}

static const char *of_throttling(const struct cause_case *of, json_t *cause)
{
    const struct quota *quota = cpu_supply_tightest(&of->profile->supply);
    say(cause, "The cgroup %s allows %.2f CPUs, and held it back for %s.", quota->folder,
        quota->cpus, format_ns((double)quota->throttled_ns).s);
    text_detail(cause, "cgroup", quota->folder);
    detail(cause, "quota_cpus", quota->cpus);
    fields_set_textf(cause, "advice",
                     "Raise the quota (%s, or the container's CPU limit), or run fewer threads.",
                     quota->v2 ? "cpu.max" : "cpu.cfs_quota_us");
    return "time ready to run, as far as the cgroup's cpu.stat explains it";
}

const char *evidence_write(const struct cause_case *of, json_t *cause)
{
    fields_set_text(cause, "evidence", "");
    fields_set_text(cause, "advice", "");
    fields_set(cause, "details", json_object());
    switch (of->example->cause) {
    case CAUSE_UNKNOWN:
        return of_unknown(of, cause);
    case CAUSE_PAGE_FAULTS:
        return of_page_faults(of, cause);
    case CAUSE_SYSTEM_CALLS:
        return of_system_calls(of, cause);
    case CAUSE_LOCK_WAIT:
    case CAUSE_STORAGE_WAIT:
    case CAUSE_PEER_WAIT:
    case CAUSE_SLEEP:
        return of_wait(of, cause);
    case CAUSE_CPU_QUEUE:
        return of_cpu_queue(of, cause);
    case CAUSE_THROTTLED:
        return of_throttling(of, cause);
    case CAUSE_STEAL:
        say(cause, "The hypervisor ran something else for %s while its threads had a CPU.",
            format_ns(of->charges->ns[CAUSE_STEAL]).s);
        advise(cause, "Move to a less crowded host, or to an instance with dedicated cores.");
        return "time on a CPU that the scheduler did not count as run time";
    default:
        return of_user_code(of, cause);
    }
}
