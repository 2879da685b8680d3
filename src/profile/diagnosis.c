#include "profile/diagnosis.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "result/json.h"

#define LEAST_NS 50e6

json_t *diagnosis_share(double part, double whole, const char *method)
{
    struct numbers numbers = {0};
    const struct metric metric = {"share", "percent", .aggregate = AGGREGATE_POOLED,
                                  .source = SOURCE_ESTIMATED, .method = method};
    json_t *json = number_to_json(numbers_set(&numbers, &metric, round(1e4 * part / whole) / 100));
    numbers_free(&numbers);
    return json;
}

bool diagnosis_is_too_short(const struct profile *profile, const struct charges *charges)
{
    double queue_ns = charges->ns[CAUSE_CPU_QUEUE] + charges->ns[CAUSE_THROTTLED];
    bool few_samples = charges->cpu_ns > charges->accounted_ns / 2 &&
                       charges->cpu_ns < 30 * (double)profile->sheet.period_ns;
    return charges->accounted_ns - queue_ns < LEAST_NS || few_samples;
}

bool diagnosis_is_idle(const struct profile *profile, const struct charges *charges)
{
    double watched_ns = (double)(profile->sheet.now_ns - profile->sheet.start_ns);
    double busy_ns = charges->accounted_ns - charges->ns[CAUSE_CPU_QUEUE];
    return watched_ns > 4 * LEAST_NS && charges->ns[CAUSE_IDLE] > watched_ns / 2 &&
           busy_ns < 0.02 * watched_ns;
}

static void set_seconds(struct numbers *numbers, const char *name, enum source source, double ns)
{
    const struct metric metric = {
        name, "s", .aggregate = AGGREGATE_POOLED, .source = source,
        .method = source == SOURCE_ESTIMATED ? "the thread's time, shared out by samples" : NULL};
    numbers_set(numbers, &metric, round(ns / 1e3) / 1e6);
}

static void write_thread(const struct timesheet *sheet, const struct charges *charges,
                         const struct thread_times *times, struct result *result)
{
    struct part *part = parts_add(&result->threads, times->name);
    double ns[CAUSE_COUNT] = {0}, hidden_kernel_ns = times->hidden_ns * charges->kernel_part;
    double not_stolen_ns = times->steal_ns * (1 - charges->steal_part);
    double all_ns = thread_times_cpu_ns(times) + times->queue_ns + times->steal_ns;
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        for (int kind = 0; kind < WAIT_KIND_COUNT; kind++) {
            ns[cause_of_wait(kind)] += times->waited_ns[rank][kind] * sheet->held_up[rank];
            ns[CAUSE_IDLE] += times->waited_ns[rank][kind] * (1 - sheet->held_up[rank]);
            all_ns += times->waited_ns[rank][kind];
        }
    }
    ns[CAUSE_THROTTLED] = times->queue_ns * charges->throttled_part;
    ns[CAUSE_CPU_QUEUE] = times->queue_ns - ns[CAUSE_THROTTLED];
    ns[CAUSE_STEAL] = times->steal_ns - not_stolen_ns;
    if (times->threads > 1 || !times->tid) {
        fields_set_count(part->facts, "threads", times->threads);
    } else {
        fields_set_count(part->facts, "pid", (uint64_t)times->pid);
        fields_set_count(part->facts, "tid", (uint64_t)times->tid);
    }
    set_seconds(&part->metrics, "time_s", SOURCE_MEASURED, all_ns);
    set_seconds(&part->metrics, "user_s", SOURCE_ESTIMATED,
                times->user_ns + times->hidden_ns - hidden_kernel_ns + not_stolen_ns);
    set_seconds(&part->metrics, "sys_s", SOURCE_ESTIMATED, times->kernel_ns + hidden_kernel_ns);
    for (enum cause cause = CAUSE_LOCK_WAIT; cause < CAUSE_COUNT; cause++)
        set_seconds(&part->metrics, label_printf("%s_s", cause_words[cause].code).s,
                    SOURCE_ESTIMATED, ns[cause]);
    set_seconds(&part->metrics, "other_wait_s", SOURCE_ESTIMATED, ns[CAUSE_UNKNOWN]);
}

static int by_cpu_time(const void *a, const void *b)
{
    double x = thread_times_cpu_ns(a), y = thread_times_cpu_ns(b);
    return (x < y) - (x > y);
}

static void write_threads(struct timesheet *sheet, const struct charges *charges,
                          struct result *result)
{
    if (sheet->ended_count)
        qsort(sheet->ended, sheet->ended_count, sizeof(*sheet->ended), by_cpu_time);
    for (size_t i = 0; i < sheet->ended_count; i++)
        write_thread(sheet, charges, &sheet->ended[i], result);
    snprintf(sheet->others.name, sizeof(sheet->others.name), "[other threads]");
    if (sheet->others.threads)
        write_thread(sheet, charges, &sheet->others, result);
}

static void warn_of_notes(struct result *result, const char *code, const char *const *notes,
                          size_t count)
{
    const size_t most = 3;
    char *text = alloc_string("");
    for (size_t i = 0; i < count && i < most; i++)
        alloc_append(&text, " ", "%s", notes[i]);
    if (count)
        result_warn(result, code, "%s%s", text,
                    count > most ? label_printf(" There are %zu more.", count - most).s : "");
    free(text);
}

/* A shell that only waited is stripped too, but nobody needs its functions. */
static bool is_about_bystander(const char *note, const struct result *result)
{
    size_t index;
    const json_t *function;
    json_array_foreach (json_object_get(result->extra, "functions"), index, function)
        if (strstr(note, fields_text(function, "module", "")) &&
            fields_real(json_object_get(function, "total"), "value", 0) >= 5)
            return false;
    return strstr(note, "is stripped");
}

static void warn_of_missing_symbols(struct profile *profile, struct result *result)
{
    size_t count, kept_count = 0;
    const char *const *notes = symbols_notes(profile->symbols, &count), **kept = NULL;
    for (size_t i = 0; i < count; i++)
        if (!is_about_bystander(notes[i], result))
            APPEND(kept, kept_count, notes[i]);
    warn_of_notes(result, "missing_symbols", kept, kept_count);
    free(kept);
}

static void write_warnings(struct profile *profile, const struct charges *charges,
                           struct result *result)
{
    const struct timesheet *sheet = &profile->sheet;
    if (diagnosis_is_idle(profile, charges))
        result_warn(result, "idle", "it was idle, or worked too little to judge: %s in %s",
                    format_ns(charges->accounted_ns).s,
                    format_ns((double)(sheet->now_ns - sheet->start_ns)).s);
    else if (diagnosis_is_too_short(profile, charges))
        result_warn(result, "too_short",
                    "%s is too short to judge; give it enough work for half a second or more",
                    format_ns(charges->accounted_ns).s);
    if (profile->no_sampling)
        result_warn(result, "no_sampling",
                    "running code could not be sampled, so only waits have a place: %s",
                    profile->no_sampling);
    else if (sheet->sight == SIGHT_USER && sheet->hidden_ns > charges->accounted_ns / 10)
        result_warn(result, "kernel_not_sampled",
                    "time in the kernel is inferred; to sample it, run as root or set sysctl "
                    "kernel.perf_event_paranoid=1");
    if (profile->sheet.sight == SIGHT_ALL && !profile->kernel.count)
        result_warn(result, "no_kernel_symbols",
                    "the kernel's functions have no names; set sysctl kernel.kptr_restrict=0");
    if (profile->denied_snapshots > profile->snapshots / 10)
        result_warn(result, "waits_not_placed",
                    "waits have no place in the code, because that needs the right to trace the "
                    "process; run as root, or as its owner with sysctl kernel.yama.ptrace_scope=0");
    if (profile->lost_records)
        result_warn(result, "lost_samples",
                    "%s samples and other records were lost, beside %s samples kept; lower "
                    "--frequency, or raise ulimit -l",
                    format_grouped(profile->lost_records).s, format_grouped(profile->samples).s);
    if (profile->tree.cut)
        result_warn(result, "stacks_cut",
                    "there were so many different stacks that later ones keep only two frames");
    size_t count;
    warn_of_missing_symbols(profile, result);
    const char *const *notes = hot_code_notes(profile->hot, &count);
    warn_of_notes(result, "method_limited", notes, count);
}

static void write_totals(const struct profile *profile, const struct charges *charges,
                         struct result *result)
{
    static const char *const sights[] = {"user+kernel", "user", "proc"};
    const struct timesheet *sheet = &profile->sheet;
    json_t *sampling = json_object();
    fields_set_text(sampling, "scope", sights[sheet->sight]);
    fields_set_count(sampling, "period_ns", sheet->period_ns);
    fields_set_count(sampling, "wait_period_ns", (uint64_t)profile->wait_period_ns);
    fields_set_count(sampling, "samples", profile->samples);
    fields_set_count(sampling, "lost", profile->lost_records);
    fields_set_count(sampling, "waits_seen", profile->snapshots);
    fields_set(result->extra, "sampling", sampling);
    set_seconds(&result->metrics, "accounted_s", SOURCE_ESTIMATED, charges->accounted_ns);
    set_seconds(&result->metrics, "idle_s", SOURCE_ESTIMATED, charges->ns[CAUSE_IDLE]);
    set_seconds(&result->metrics, "all_blocked_s",
                sheet->sight == SIGHT_PROC ? SOURCE_ESTIMATED : SOURCE_MEASURED,
                (double)sheet->stalled_ns);
}

void diagnosis_write(struct profile *profile, struct result *result)
{
    struct charges charges;
    charges_make(&charges, profile, result);
    write_totals(profile, &charges, result);
    diagnosis_write_causes(profile, &charges, result);
    diagnosis_write_stacks(profile, &charges, result);
    write_threads(&profile->sheet, &charges, result);
    write_warnings(profile, &charges, result);
    charges_free(&charges);
}
