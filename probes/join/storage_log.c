/* Logs when reads were in flight, and when their bytes arrived. */
#include "probes/join/feed.h"

#include <math.h>

#include "base/clock.h"

#define FIRST_BIN_NS 250000

static void cover(struct storage_log *log, uint64_t elapsed_ns)
{
    for (; elapsed_ns >= log->bin_ns * STORAGE_BINS; log->bin_ns *= 2)
        for (unsigned bin = 0; bin < STORAGE_BINS; bin++)
            log->bytes[bin] =
                bin < STORAGE_BINS / 2 ? log->bytes[2 * bin] + log->bytes[2 * bin + 1] : 0;
}

void storage_log_issued(struct storage_log *log, uint64_t now_ns, unsigned reads)
{
    if (log->bin_ns == 0)
        *log = (struct storage_log){now_ns, .bin_ns = FIRST_BIN_NS};
    if (log->in_flight == 0)
        log->last_ns = now_ns;
    log->in_flight += reads;
}

/* A read's bytes are spread over its time in flight. Devices finish reads in bursts, so counting
 * them on arrival would show rates that no device has. */
void storage_log_arrived(struct storage_log *log, uint64_t now_ns, uint64_t issued_ns,
                         uint64_t bytes)
{
    uint64_t from = issued_ns - log->start_ns, to = now_ns - log->start_ns + 1;
    cover(log, to);
    for (uint64_t at = from; at < to;) {
        uint64_t bin = at / log->bin_ns, bin_end = (bin + 1) * log->bin_ns;
        uint64_t end = bin_end < to ? bin_end : to;
        log->bytes[bin] += (double)bytes * (double)(end - at) / (double)(to - from);
        at = end;
    }
    log->busy_ns += now_ns - log->last_ns;
    log->last_ns = now_ns;
    log->in_flight--;
}

void storage_log_series(struct storage_log log, double pass_ns, struct series_list *list)
{
    if (log.bin_ns == 0)
        return;
    uint64_t end_ns = (uint64_t)fmax(pass_ns, (double)(log.last_ns - log.start_ns + 1));
    cover(&log, end_ns);
    struct series *series = series_add(list, "read_throughput");
    series_add_column(series, "time_s", "s", SOURCE_MEASURED);
    series_add_column(series, "bytes_per_s", "bytes/s", SOURCE_MEASURED);
    double bin_s = (double)log.bin_ns / NS_PER_S;
    for (unsigned bin = 0; bin * log.bin_ns < end_ns; bin++)
        series_add_row(series, (double[]){(bin + 1) * bin_s, round(log.bytes[bin] / bin_s)});
}
