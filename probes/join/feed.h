/* One thread's scan of its share of the stored tables. It has room for two chunks, and reads one
 * while the other is worked on. A chunk comes in pieces, each of use as soon as it has arrived. */
#ifndef MB_PROBES_JOIN_FEED_H
#define MB_PROBES_JOIN_FEED_H

#include <pthread.h>

#include "harness/probe.h"
#include "probes/join/column_files.h"
#include "result/series.h"
#include "storage/engine.h"

/* A log of one pass, in fixed memory: when reads were in flight, and when their bytes arrived.
 */
#define STORAGE_BINS 256

struct storage_log {
    uint64_t start_ns, last_ns; /* of the pass; of the last arrival, or the end of an idle spell */
    uint64_t busy_ns, in_flight;
    uint64_t bin_ns; /* doubles as the pass goes on */
    double bytes[STORAGE_BINS];
};

/* A log that is all zeros starts with its first event. Events come in order of time. */
void storage_log_issued(struct storage_log *log, uint64_t now_ns, unsigned reads);
void storage_log_arrived(struct storage_log *log, uint64_t now_ns, uint64_t issued_ns,
                         uint64_t bytes);
/* Adds the series read_throughput, for a pass that took this long. */
void storage_log_series(struct storage_log log, double pass_ns, struct series_list *list);

/* What the feeds of all threads share. */
struct feed_source {
    const struct column_files *files;
    struct engine_settings settings; /* with the engine that works here */
    uint64_t piece_rows, piece_bytes;
    unsigned piece_count; /* in a thread's buffer */

    pthread_mutex_t lock;
    struct storage_log log;
};

/* Sizes the pieces. The buffer is smaller than two chunks only if a thread's share is. */
void feed_source_init(struct feed_source *source, const struct column_files *files,
                      uint64_t chunk_bytes, unsigned threads);
/* Warns if reads cannot overlap the work. */
void feed_source_choose_engine(struct feed_source *source, struct result *result);

static inline uint64_t feed_buffer_bytes(const struct feed_source *source)
{
    return source->piece_count * source->piece_bytes;
}

struct feed;

/* `buffer` has feed_buffer_bytes, aligned to a page. */
int feed_open(struct feed **feed, struct feed_source *source, struct worker *worker, void *buffer,
              struct error *err);
/* Waits for the reads that are on their way. */
void feed_close(struct feed *feed);

/* Goes back to the first table. */
void feed_rewind(struct feed *feed);
/* Starts reading, and lets it run ahead as far as the end of this many tables. */
int feed_read_ahead(struct feed *feed, unsigned table_count, struct error *err);
/* 1 with the next rows of a table, valid until the next call; 0 at its end; or -1. */
int feed_next(struct feed *feed, unsigned table, struct rows *rows, struct error *err);

#endif
