/* The warnings that say when a number is not the disk's. */
#include "probes/io/probe.h"

#include <math.h>
#include <stdlib.h>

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

struct evidence {
    const struct workload *workload;
    const struct io_settings *settings;
    const struct record *total;
    const struct storage_usage *usage;
    struct result *result;
    double seconds;
};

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
    double own = (double)(reading ? usage->own_read_bytes : usage->own_written_bytes);
    bool own_tells = reading || e->settings->direct || e->settings->sync != IO_SYNC_NONE;
    return fmin(usage->disks_known ? disk : NAN, usage->own_known && own_tells ? own : NAN);
}

static void check_page_cache(const struct evidence *e, enum io_operation operation)
{
    double asked = (double)e->total->bytes[operation], reached = bytes_at_device(e, operation);
    if (asked == 0 || reached >= LEAST_SHARE_FROM_DEVICE * asked)
        return;
    const char *fix = e->settings->direct    ? ""
                      : operation == OP_READ ? "; add --direct"
                                             : "; add --direct or --sync";
    if (!e->usage->disks_known && !(reached > 0))
        result_warn(e->result, "page_cache",
                    "no block device is seen under the target, so these may be the figures of "
                    "memory or of a cache, not of a disk");
    else
        result_warn(e->result, "page_cache",
                    "the device %s %s of the %s asked for, so these are largely the figures "
                    "of memory%s",
                    operation == OP_READ ? "read" : "wrote", format_size(reached).s,
                    format_size(asked).s, fix);
}

static void check_unwritten(const struct evidence *e)
{
    const struct io_session *session = e->workload->session;
    const char *fix = "--prefill --overwrite writes the range first, destroying what is there";
    for (const struct io_target *t = session->targets; t < session->targets + session->target_count;
         t++) {
        double share = (double)t->unwritten_bytes / (double)(t->end - t->start);
        if (share > MOST_UNWRITTEN_SHARE)
            result_warn(e->result, "unwritten",
                        "%.0f%% of the range of %s was never written, so %s; %s", 100 * share,
                        t->path,
                        e->workload->reads ? "the file system answers reads there without the disk"
                                           : "writes there also pay for allocating blocks",
                        fix);
    }
    double zero_share = (double)e->total->zero_blocks / (double)e->total->zero_checks;
    if (zero_share > MOST_ZERO_SHARE)
        result_warn(e->result, "unwritten",
                    "%.0f%% of the blocks checked held only zeros, and a volume answers for blocks "
                    "that were never written at another speed; %s",
                    100 * zero_share, fix);
}

static const char *why_shallow(const struct io_settings *settings)
{
    if (settings->think_spins || settings->think_sleep_us)
        return "think time holds the next ones back";
    if (!settings->direct)
        return "add --direct";
    if (settings->pattern == IO_SEQ)
        return "the kernel merges sequential requests into larger ones; try --rand";
    return "the kernel holds them back, or they are not issued as fast as it answers; try more "
           "--threads";
}

static void check_depth(const struct evidence *e)
{
    const struct io_settings *settings = e->settings;
    if (settings->depth == 1 || settings_paced(settings) || metric_of(e, "ios") == 0)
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
    if (serial)
        result_warn(e->result, "depth_not_reached",
                    "a depth of %u was asked for, but the kernel finished each I/O as it was "
                    "submitted; that takes --direct on a real device",
                    settings->depth);
    else if (reached < LEAST_SHARE_OF_DEPTH * asked)
        result_warn(e->result, "depth_not_reached",
                    "%.0f I/Os in flight were asked for, but the device saw %.1f on average; %s",
                    asked, reached, why_shallow(settings));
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

static void check_cpu(const struct evidence *e)
{
    /* Polling, and waiting for an I/O to fall due, keep a CPU busy on purpose. */
    bool spins = e->settings->poll_device || (settings_paced(e->settings) && !fell_behind_rate(e));
    if (!spins && e->seconds >= LEAST_TELLING_S && e->total->load.busy_share > MOST_BUSY_SHARE)
        result_warn(e->result, "cpu_bound",
                    "a thread needed its CPU %.0f%% of the time, so the target may be able to do "
                    "more; add --threads",
                    100 * e->total->load.busy_share);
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
    if (e->settings->pattern == IO_REPLAY || e->seconds < LEAST_STEADY_S)
        return;
    struct shift shift = find_shift(series_column(seconds, "iops")->values, seconds->row_count);
    if (!shift.at)
        shift = find_shift(slices->samples, slices->sample_count);
    if (shift.at)
        result_warn(e->result, "not_steady",
                    "the rate %s from %s IOPS to %s IOPS and stayed there%s",
                    shift.after < shift.before ? "fell" : "rose", format_count(shift.before).s,
                    format_count(shift.after).s,
                    shift.after < shift.before
                        ? ", as when burst credits or a write cache run out; use --warmup to "
                          "measure what lasts"
                        : ", as when a cache fills or a volume wakes; use --warmup");
}

static void check_other_io(const struct evidence *e)
{
    const struct storage_usage *usage = e->usage;
    const struct io_session *session = e->workload->session;
    if (!usage->disks_known)
        return;
    double read = (double)e->total->bytes[OP_READ], written = (double)e->total->bytes[OP_WRITE];
    /* Read-ahead is the run's own doing, and so is the journal of a file system that it writes to.
     */
    double own_read = usage->own_known      ? (double)usage->own_read_bytes
                      : e->settings->direct ? read
                                            : INFINITY;
    double own_written = fmax(written, usage->own_known ? (double)usage->own_written_bytes : 0);
    for (size_t i = 0; i < session->target_count; i++)
        if (written > 0 && session->targets[i].kind != TARGET_DEVICE)
            own_written = INFINITY;
    double other = fmax(0, (double)usage->disks.read_bytes - own_read) +
                   fmax(0, (double)usage->disks.written_bytes - own_written);
    if (other > LEAST_OTHER_BYTES && other > MOST_OTHER_SHARE * (read + written))
        result_warn(e->result, "other_io",
                    "the disk moved %s for others beside this run's %s; mb live shows its load",
                    format_size(other).s, format_size(read + written).s);
}

void caveats_add(const struct io_run *run, const struct storage_usage *usage, struct result *result)
{
    const struct workload *workload = run->workload;
    const struct evidence e = {workload,   &workload->settings,
                               run->total, usage,
                               result,     numbers_value(&result->metrics, "time_s")};
    if (workload->fallback_reason)
        result_warn(result, "engine_fallback", "%s, so the run used %s", workload->fallback_reason,
                    io_engine_names[workload->settings.engine]);
    check_rate(&e);
    if (workload->settings.engine == IO_ENGINE_NULL)
        return;
    check_unwritten(&e);
    check_page_cache(&e, OP_READ);
    check_page_cache(&e, OP_WRITE);
    check_depth(&e);
    check_cpu(&e);
    check_steady(&e);
    check_other_io(&e);
}
