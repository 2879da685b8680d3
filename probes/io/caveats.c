/* The warnings that say when a number is not the disk's. */
#include "probes/io/probe.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/stats.h"
#include "probes/io/settings.h"

#define LEAST_SHARE_FROM_DEVICE 0.9
#define MOST_UNWRITTEN_SHARE 0.01
#define MOST_ZERO_SHARE 0.5 /* real data has blocks of zeros too */
#define LEAST_SHARE_OF_DEPTH 0.5
#define MOST_EMPTYING_SHARE 0.9
#define MOST_BUSY_SHARE 0.9
#define MOST_QUEUED_SHARE 0.5 /* some is the kernel's own work for the run */
#define MOST_OTHER_SHARE 0.1
#define LEAST_OTHER_BYTES MIB
#define LEAST_SHARE_OF_RATE 0.95
#define SHIFT_FACTOR 1.4
#define SHIFT_LEAST_RATES 2 /* on each side of it */
#define SHIFT_MOST_TRIES 100
#define LEAST_TELLING_S 0.02 /* the disk's clock counts whole milliseconds */
#define LEAST_STEADY_S 0.5
#define LEAST_OVERLAP_SHARE 0.9
#define MOST_RESTART_SHARE 0.02

struct evidence {
    const struct workload *workload;
    const struct io_settings *settings;
    const struct record *total;
    const struct storage_usage *usage;
    struct result *result;
    double seconds;
    const struct company *company; /* NULL without one */
};

static bool writes_to_device_at_once(const struct io_settings *settings)
{
    return settings->direct || settings->sync != IO_SYNC_NONE;
}

/* At most this much of what the process was charged for is this run's. In company, that is its own
 * threads' part and, since io_uring's helper threads may have worked for it, what no job's are. */
static double own_bytes(const struct evidence *e, enum io_operation operation)
{
    const struct storage_usage *usage = e->company ? &e->company->usage : e->usage;
    uint64_t bytes = operation == OP_READ ? usage->own_read_bytes : usage->own_written_bytes;
    if (!usage->own_known || !e->company)
        return usage->own_known ? (double)bytes : NAN;
    for (size_t i = 0; i < e->company->count; i++)
        bytes = excess(bytes, e->company->runs[i]->total->charged_ever.bytes[operation]);
    return (double)(e->total->charged.bytes[operation] +
                    (e->settings->engine == IO_ENGINE_URING ? bytes : 0));
}

static double metric_of(const struct evidence *e, const char *name)
{
    return numbers_value(&e->result->metrics, name);
}

/* NaN when nobody can tell. Each source can only overcount: the disk's totals hold others' I/O,
 * and the process is charged for a buffered write as soon as it dirties a page. */
static double bytes_at_device(const struct evidence *e, enum io_operation operation)
{
    const struct storage_usage *usage = e->usage;
    bool reading = operation == OP_READ;
    double disk = (double)(reading ? usage->disks.read_bytes : usage->disks.written_bytes);
    bool own_tells = reading || writes_to_device_at_once(e->settings);
    return fmin(usage->disks_known ? disk : NAN, own_tells ? own_bytes(e, operation) : NAN);
}

static const char *option(const struct evidence *e, const char *name)
{
    return workload_option(e->workload, name);
}

static struct label how_to_bypass_cache(const struct evidence *e, enum io_operation operation)
{
    if (operation == OP_READ)
        return label_printf("; add %s", option(e, "--direct"));
    return label_printf("; add %s or %s", option(e, "--direct"), option(e, "--sync"));
}

static void check_page_cache(const struct evidence *e, enum io_operation operation)
{
    double asked = (double)e->total->bytes[operation], reached = bytes_at_device(e, operation);
    if (asked == 0 || reached >= LEAST_SHARE_FROM_DEVICE * asked)
        return;
    if (!e->usage->disks_known && !(reached > 0))
        result_warn(e->result, "page_cache",
                    "no block device is seen under the target, so these may be the figures of "
                    "memory or of a cache, not of a disk");
    else
        result_warn(e->result, "page_cache",
                    "the device %s %s of the %s asked for, so these are largely the figures "
                    "of memory%s",
                    operation == OP_READ ? "read" : "wrote", format_size(reached).s,
                    format_size(asked).s,
                    e->settings->direct ? "" : how_to_bypass_cache(e, operation).s);
}

static bool disks_lie_among(const struct io_session *some, const struct io_session *all)
{
    for (const struct io_target *a = some->targets; a < some->targets + some->target_count; a++) {
        const struct io_target *b = all->targets, *end = b + all->target_count;
        while (b < end && b->device.disk != a->device.disk)
            b++;
        if (!a->has_device || b == end)
            return false;
    }
    return true;
}

/* A disk's count does not say whose writes it holds. What the jobs that bypass the cache wrote is
 * taken off it, and the rest is set against all that the other jobs wrote. */
static void check_cached_writes_in_company(const struct evidence *e)
{
    const struct company *company = e->company;
    if (!e->total->bytes[OP_WRITE] || writes_to_device_at_once(e->settings) ||
        !company->usage.disks_known)
        return;
    uint64_t reached = company->usage.disks.written_bytes, asked = 0;
    for (size_t i = 0; i < company->count; i++) {
        const struct workload *other = company->runs[i]->workload;
        uint64_t written = company->runs[i]->total->bytes_ever[OP_WRITE];
        if (!workload_changes_targets(other) ||
            !disks_lie_among(other->session, e->workload->session))
            continue;
        if (other->settings.direct || settings_commit(&other->settings))
            reached = excess(reached, written);
        else
            asked += written;
    }
    if ((double)reached < LEAST_SHARE_FROM_DEVICE * (double)asked)
        result_warn(e->result, "page_cache",
                    "the device wrote %s of the %s that buffered jobs asked for, so these are "
                    "largely the figures of memory%s",
                    format_size((double)reached).s, format_size((double)asked).s,
                    how_to_bypass_cache(e, OP_WRITE).s);
}

static void check_unwritten(const struct evidence *e)
{
    const struct io_session *session = e->workload->session;
    const char *fill = option(e, "--prefill --overwrite");
    const char *effect = "writes the range first, destroying what is there";
    for (const struct io_target *t = session->targets; t < session->targets + session->target_count;
         t++) {
        double share = (double)t->unwritten_bytes / (double)(t->end - t->start);
        if (share > MOST_UNWRITTEN_SHARE)
            result_warn(e->result, "unwritten",
                        "%.0f%% of the range of %s was never written, so %s; %s %s", 100 * share,
                        t->path,
                        e->workload->reads ? "the file system answers reads there without the disk"
                                           : "writes there also pay for allocating blocks",
                        fill, effect);
    }
    double zero_share = (double)e->total->zero_blocks / (double)e->total->zero_checks;
    if (zero_share > MOST_ZERO_SHARE)
        result_warn(e->result, "unwritten",
                    "%.0f%% of the blocks checked held only zeros, and a volume answers for blocks "
                    "that were never written at another speed; %s %s",
                    100 * zero_share, fill, effect);
}

static const char *why_shallow(const struct evidence *e, const char **fix)
{
    const struct io_settings *settings = e->settings;
    *fix = "";
    if (settings->think_spins || settings->think_sleep_us)
        return "think time holds the next ones back";
    *fix = option(e, !settings->direct             ? "--direct"
                     : settings->pattern == IO_SEQ ? "--rand"
                                                   : "--threads");
    if (!settings->direct)
        return "add ";
    if (settings->pattern == IO_SEQ)
        return "the kernel merges sequential requests into larger ones; try ";
    return "the kernel holds the rest back, or the device completes them faster than they are "
           "issued; try more ";
}

static void check_depth(const struct evidence *e)
{
    const struct io_settings *settings = e->settings;
    if (settings->depth == 1 || settings_paced(settings) || settings_limited(settings) ||
        metric_of(e, "ios") == 0)
        return;
    double asked = (double)settings->depth * e->workload->threads;
    double reached = fmin(metric_of(e, "depth_mean"), metric_of(e, "ios"));
    bool disk_tells = e->usage->disks_known && e->seconds >= LEAST_TELLING_S;
    if (disk_tells)
        reached = fmin(reached, metric_of(e, "device_depth_mean"));
    bool serial =
        (settings->engine == IO_ENGINE_LIBAIO && !settings->direct) ||
        (!e->usage->disks_known && !(bytes_at_device(e, OP_READ) > 0) && !e->workload->writes &&
         (double)e->total->emptying_exchanges > MOST_EMPTYING_SHARE * (double)e->total->exchanges);
    const char *fix, *why = why_shallow(e, &fix);
    if (serial)
        result_warn(e->result, "depth_not_reached",
                    "a depth of %u was asked for, but the kernel finished each I/O as it was "
                    "submitted; that takes %s on a real device",
                    settings->depth, option(e, "--direct"));
    else if (reached < LEAST_SHARE_OF_DEPTH * asked)
        result_warn(e->result, "depth_not_reached",
                    "%.0f I/Os in flight were asked for, but the device saw %.1f on average; %s%s",
                    asked, reached, why, fix);
}

static bool fell_behind_rate(const struct evidence *e)
{
    /* One I/O of slack for each thread: a short run ends between two turns. */
    return e->settings->rate > 0 &&
           metric_of(e, "ios") + (double)e->total->failed_ios + e->workload->threads <
               LEAST_SHARE_OF_RATE * e->settings->rate * e->seconds;
}

static void check_rate(const struct evidence *e)
{
    if (fell_behind_rate(e) && e->seconds >= LEAST_TELLING_S)
        result_warn(e->result, "rate_not_reached",
                    "%s I/Os a second were due and %s were done, so latency holds a backlog that "
                    "grows with the run; lower --rate or raise --depth",
                    format_count(e->settings->rate).s, format_count(metric_of(e, "iops")).s);
}

static void check_limit(const struct evidence *e, enum io_operation operation)
{
    const struct io_settings *settings = e->settings;
    const struct io_limit *limit = &settings->limits[operation];
    if (!settings_do(settings, operation) || !settings_limit(settings, operation))
        return;
    bool mixed = e->workload->reads && e->workload->writes;
    double ios = metric_of(e, !mixed ? "ios" : operation == OP_READ ? "read_ios" : "write_ios");
    double seconds = (e->seconds - (double)e->total->end_sync_ns / 1e9) * e->workload->threads;
    double due_ios = limit->iops > 0 ? limit->iops * seconds : INFINITY;
    double due_bytes = limit->bytes_per_s > 0 ? limit->bytes_per_s * seconds : INFINITY;
    double share = fmax(ios / due_ios, (double)e->total->bytes[operation] / due_bytes);
    /* A run ends between two turns, and the count of random arrivals has a spread of its own. */
    double slack = e->workload->threads + (settings->poisson ? 4 * sqrt(ios) : 0);
    if (seconds >= LEAST_TELLING_S && share * (ios + slack) < LEAST_SHARE_OF_RATE * ios)
        result_warn(e->result, "rate_not_reached",
                    "the %s reached only %.0f%% of the rate that the job allows them",
                    operation == OP_READ ? "reads" : "writes", 100 * share);
}

static void check_restarts(const struct evidence *e)
{
    double lost_ns = (double)e->total->restart_ns;
    if (lost_ns > MOST_RESTART_SHARE * e->seconds * 1e9 ||
        (lost_ns > 0 && settings_paced(e->settings)))
        result_warn(e->result, "file_restarted",
                    "emptying the file whenever it was full took %s, which counts in the run's "
                    "time; raise %s",
                    format_ns(lost_ns).s, option(e, "--size"));
}

/* False if all the other jobs ran, or warmed up, for nearly all of this one's time. */
static bool check_overlap(const struct evidence *e)
{
    for (size_t i = 0; e->company && i < e->company->count; i++) {
        const struct io_run *other = e->company->runs[i];
        uint64_t start = larger(other->total->first_start_ns, e->total->start_ns);
        double share = (double)excess(smaller(other->total->end_ns, e->total->end_ns), start) /
                       1e9 / e->seconds;
        if (share < LEAST_OVERLAP_SHARE) {
            result_warn(e->result, "partial_overlap",
                        "job %s ran for only %.0f%% of this job's time, so the rest was measured "
                        "without it",
                        other->workload->job->name, 100 * share);
            return true;
        }
    }
    return false;
}

static void check_cpu(const struct evidence *e)
{
    /* Polling, and waiting for an I/O to fall due, keep a CPU busy on purpose. */
    bool spins = e->settings->poll_device || (settings_paced(e->settings) && !fell_behind_rate(e));
    if (!spins && e->seconds >= LEAST_TELLING_S && e->total->load.busy_share > MOST_BUSY_SHARE)
        result_warn(e->result, "cpu_bound",
                    "a thread needed its CPU %.0f%% of the time, so the target may be able to do "
                    "more; add %s",
                    100 * e->total->load.busy_share, option(e, "--threads"));
    if (e->seconds >= LEAST_TELLING_S && e->total->load.queued_share > MOST_QUEUED_SHARE)
        result_warn(e->result, "preempted",
                    "a thread waited for its CPU %.0f%% of the time, which counts as latency; stop "
                    "other work, or choose another CPU with --cpus",
                    100 * e->total->load.queued_share);
}

struct shift find_shift(const double *rates, size_t count)
{
    struct shift best = {0};
    double widest_gap = 1;
    size_t step = count / SHIFT_MOST_TRIES + 1;
    for (size_t at = SHIFT_LEAST_RATES; at + SHIFT_LEAST_RATES <= count; at += step) {
        double before = stats_median(rates, at), after = stats_median(rates + at, count - at);
        if (fmax(before, after) <= SHIFT_FACTOR * fmin(before, after))
            continue;
        /* Noise overlaps; a change of level leaves a gap between nearly all of the two sides. */
        double edge = before > after ? 0.1 : 0.9;
        double from = stats_quantile(rates, at, edge);
        double to = stats_quantile(rates + at, count - at, 1 - edge);
        double gap = before > after ? from / to : to / from;
        if (gap > widest_gap) {
            widest_gap = gap;
            best = (struct shift){at, before, after};
        }
    }
    return widest_gap > sqrt(SHIFT_FACTOR) ? best : (struct shift){0};
}

static void check_steady(const struct evidence *e)
{
    const struct number *slices = numbers_find(&e->result->metrics, "iops");
    const struct series *seconds = series_find(&e->result->series, "per_second");
    /* A long last flush looks like a fall, and random arrivals may look like a shift. */
    if (e->settings->pattern == IO_REPLAY || e->seconds < LEAST_STEADY_S || e->settings->poisson ||
        (double)e->total->end_sync_ns / 1e9 > e->seconds / (double)slices->sample_count)
        return;
    struct shift shift = find_shift(series_column(seconds, "iops")->values, seconds->row_count);
    if (!shift.at)
        shift = find_shift(slices->samples, slices->sample_count);
    if (shift.at)
        result_warn(e->result, "not_steady",
                    "the rate %s from %s IOPS to %s IOPS and stayed there, as when %s; use %s to "
                    "measure what lasts",
                    shift.after < shift.before ? "fell" : "rose", format_count(shift.before).s,
                    format_count(shift.after).s,
                    shift.after < shift.before ? "burst credits or a write cache run out"
                                               : "a cache fills or a volume wakes",
                    option(e, "--warmup"));
}

static bool writes_to_files(const struct workload *workload)
{
    const struct io_session *session = workload->session;
    for (size_t i = 0; workload_changes_targets(workload) && i < session->target_count; i++)
        if (session->targets[i].kind != TARGET_DEVICE)
            return true;
    return false;
}

/* The jobs that run beside this one are no strangers to its disks. */
static void check_other_io(const struct evidence *e)
{
    const struct storage_usage *usage = e->company ? &e->company->usage : e->usage;
    if (!usage->disks_known)
        return;
    double read = e->company ? 0 : (double)e->total->bytes[OP_READ];
    double written = e->company ? 0 : (double)e->total->bytes[OP_WRITE];
    bool direct = e->settings->direct, journals = writes_to_files(e->workload);
    for (size_t i = 0; e->company && i < e->company->count; i++) {
        const struct io_run *run = e->company->runs[i];
        if (run->workload->settings.engine == IO_ENGINE_NULL)
            continue;
        read += (double)run->total->bytes_ever[OP_READ];
        written += (double)run->total->bytes_ever[OP_WRITE];
        direct &= run->workload->settings.direct;
        journals |= writes_to_files(run->workload);
    }
    /* Read-ahead is the run's own doing, and so is the journal of a file system that it writes to.
     */
    double own_read = usage->own_known ? (double)usage->own_read_bytes : direct ? read : INFINITY;
    double own_written = fmax(written, usage->own_known ? (double)usage->own_written_bytes : 0);
    if (written > 0 && journals)
        own_written = INFINITY;
    double other = fmax(0, (double)usage->disks.read_bytes - own_read) +
                   fmax(0, (double)usage->disks.written_bytes - own_written);
    if (other > LEAST_OTHER_BYTES && other > MOST_OTHER_SHARE * (read + written))
        result_warn(e->result, "other_io",
                    "other programs read or wrote %s on the disk, beside this run's %s; mb live "
                    "shows its load",
                    format_size(other).s, format_size(read + written).s);
}

void caveats_add(const struct io_run *run, const struct company *company, struct result *result)
{
    const struct workload *workload = run->workload;
    const struct evidence e = {workload,   &workload->settings,
                               run->total, &run->usage,
                               result,     numbers_value(&result->metrics, "time_s"),
                               company};
    if (workload->fallback_reason)
        result_warn(result, "engine_fallback", "%s, so the run used %s", workload->fallback_reason,
                    io_engine_names[workload->settings.engine]);
    check_rate(&e);
    check_limit(&e, OP_READ);
    check_limit(&e, OP_WRITE);
    bool company_changed = check_overlap(&e);
    if (workload->settings.engine == IO_ENGINE_NULL)
        return;
    check_unwritten(&e);
    check_page_cache(&e, OP_READ);
    check_page_cache(&e, OP_WRITE);
    if (company)
        check_cached_writes_in_company(&e);
    check_restarts(&e);
    check_depth(&e);
    check_cpu(&e);
    if (!company_changed)
        check_steady(&e);
    check_other_io(&e);
}
