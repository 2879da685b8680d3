/* A ring of pieces over an I/O engine. The thread that probes also keeps the queue full, so
 * all the processor time that reading takes is in the result. */
#include "probes/join/feed.h"

#include <errno.h>
#include <stdlib.h>

/* A column of a piece is one read, of 1 MiB for keys. */
#define PIECE_ROWS (UINT64_C(1) << 17)
/* The queue is looked after between slices. */
#define SLICE_ROWS (UINT64_C(1) << 16)
#define DEPTH 48
#define WAIT_NS (NS_PER_S / 10)

struct piece {
    unsigned table, reads_missing;
    struct rows rows;
};

struct feed {
    struct feed_source *source;
    struct worker *worker;
    struct queue queue;
    struct io_request requests[DEPTH], *spare[DEPTH];
    unsigned spare_count;

    struct piece *pieces;
    uint64_t issued, consumed; /* pieces so far */
    uint64_t consumed_rows;    /* of the oldest */
    /* What is read next: this thread's pieces of that table are those up to `end`. */
    unsigned table, table_limit;
    uint64_t next, end;
};

static uint64_t pieces_in(const struct feed_source *source, unsigned table)
{
    return (source->files->tables[table].rows + source->piece_rows - 1) / source->piece_rows;
}

void feed_source_init(struct feed_source *source, const struct column_files *files,
                      uint64_t chunk_bytes, unsigned threads)
{
    *source = (struct feed_source){
        files, {.depth = DEPTH}, PIECE_ROWS, .lock = PTHREAD_MUTEX_INITIALIZER};
    unsigned outer = files->table_count - 1;
    size_t row_bytes = columns_row_bytes(files->tables[outer].set); /* no inner row is wider */
    while (source->piece_rows > COLUMN_ALIGNMENT &&
           (2 * source->piece_rows * row_bytes > chunk_bytes || pieces_in(source, outer) < threads))
        source->piece_rows /= 2;
    source->piece_bytes = source->piece_rows * row_bytes;
    uint64_t share = 0, room = 2 * chunk_bytes / source->piece_bytes;
    for (unsigned table = 0; table <= outer; table++)
        share += pieces_in(source, table) / threads + 1;
    source->piece_count = (unsigned)(share < room ? share : room);
}

void feed_source_choose_engine(struct feed_source *source, struct result *result)
{
    struct error cause;
    enum io_engine engine;
    char *fallback_reason = NULL;
    if (engine_choose(source->settings, &engine, &fallback_reason, &cause) < 0) {
        engine = IO_ENGINE_SYNC;
        result_warn(result, "no_overlap",
                    "neither io_uring nor libaio is allowed here, so reading and probing take "
                    "turns; see mb doctor");
    }
    free(fallback_reason);
    source->settings.engine = engine;
    fields_set_text(result->params, "engine", io_engine_names[engine]);
}

static const struct engine *engine_for(const struct feed *feed)
{
    return engine_of(feed->source->settings.engine);
}

int feed_open(struct feed **opened, struct feed_source *source, struct worker *worker, void *buffer,
              struct error *err)
{
    struct feed *feed = alloc_isolated(1, sizeof *feed);
    feed->source = source;
    feed->worker = worker;
    feed->queue = (struct queue){.settings = source->settings,
                                 .depth = DEPTH,
                                 .fds = source->files->fds,
                                 .fd_count = source->files->fd_count,
                                 .requests = feed->requests,
                                 .buffers = buffer,
                                 .buffer_bytes = feed_buffer_bytes(source)};
    if (engine_for(feed)->open && engine_for(feed)->open(&feed->queue, err) < 0) {
        free(feed);
        return -1;
    }
    for (; feed->spare_count < DEPTH; feed->spare_count++)
        feed->spare[feed->spare_count] = &feed->requests[feed->spare_count];
    feed->pieces = alloc_isolated(source->piece_count, sizeof *feed->pieces);
    *opened = feed;
    return 0;
}

/* Takes what comes back from the engine. A read that failed is an error, after all are counted. */
static int collect(struct feed *feed, struct io_request **batch, unsigned count, struct error *err)
{
    struct feed_source *source = feed->source;
    int status = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct io_request *request = feed->spare[feed->spare_count++] = batch[i];
        size_t offset = (size_t)(request->buffer - (char *)feed->queue.buffers);
        feed->pieces[offset / source->piece_bytes].reads_missing--;
        feed->worker->tally.bytes += request->bytes;
        if (request->outcome != (int32_t)request->bytes) {
            errno = request->outcome < 0 ? -request->outcome : ENODATA;
            status = error_errno(err, ERR_MACHINE, "cannot read a table back from %s",
                                 source->files->directory);
        }
    }
    pthread_mutex_lock(&source->lock);
    uint64_t now_ns = clock_ns();
    for (unsigned i = 0; i < count; i++)
        storage_log_arrived(&source->log, now_ns, batch[i]->issued_ns, batch[i]->bytes);
    pthread_mutex_unlock(&source->lock);
    return status;
}

static void start_table(struct feed *feed, unsigned table)
{
    feed->table = table;
    worker_share(feed->worker, pieces_in(feed->source, table), &feed->next, &feed->end);
}

/* Adds the reads of the next piece to the batch, if there is one and there is room for it. */
static bool issue_piece(struct feed *feed, struct io_request **batch, unsigned *count)
{
    const struct feed_source *source = feed->source;
    while (feed->next == feed->end && feed->table + 1 < feed->table_limit)
        start_table(feed, feed->table + 1);
    if (feed->next == feed->end || feed->table >= feed->table_limit ||
        feed->issued - feed->consumed == source->piece_count || feed->spare_count < COLUMN_COUNT)
        return false;
    const struct stored_table *table = &source->files->tables[feed->table];
    uint64_t first = feed->next++ * source->piece_rows;
    uint64_t slot = feed->issued++ % source->piece_count;
    struct rows room = rows_over((char *)feed->queue.buffers + slot * source->piece_bytes,
                                 table->set, source->piece_rows);
    struct piece *piece = &feed->pieces[slot];
    *piece = (struct piece){feed->table, 0, rows_slice(&room, 0, table->rows - first)};
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        if (!piece->rows.columns[column])
            continue;
        struct io_request *request = batch[(*count)++] = feed->spare[--feed->spare_count];
        *request = (struct io_request){.offset = first * column_width(column),
                                       .bytes = (uint32_t)column_bytes(column, piece->rows.count),
                                       .target = table->files[column],
                                       .buffer = piece->rows.columns[column]};
        piece->reads_missing++;
    }
    return true;
}

static int exchange(struct feed *feed, uint64_t wait_ns, struct error *err)
{
    struct feed_source *source = feed->source;
    struct io_request *batch[DEPTH];
    unsigned count = 0;
    while (issue_piece(feed, batch, &count))
        continue;
    if (feed->spare_count == DEPTH)
        return 0;
    if (count > 0) {
        pthread_mutex_lock(&source->lock);
        uint64_t now_ns = clock_ns();
        storage_log_issued(&source->log, now_ns, count);
        pthread_mutex_unlock(&source->lock);
        for (unsigned i = 0; i < count; i++)
            batch[i]->issued_ns = now_ns;
    }
    int done = engine_for(feed)->exchange(&feed->queue, batch, count, wait_ns);
    if (done < 0) {
        feed->spare_count = DEPTH; /* there is no waiting for an engine that has failed */
        errno = -done;
        return error_errno(err, ERR_MACHINE, "%s failed", io_engine_names[source->settings.engine]);
    }
    return done > 0 ? collect(feed, batch, (unsigned)done, err) : 0;
}

static void drain(struct feed *feed)
{
    struct error ignored;
    feed->table_limit = 0;
    while (feed->spare_count < DEPTH)
        exchange(feed, WAIT_NS, &ignored);
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    drain(feed);
    if (engine_for(feed)->close)
        engine_for(feed)->close(&feed->queue);
    free(feed->pieces);
    free(feed);
}

void feed_rewind(struct feed *feed)
{
    drain(feed);
    feed->issued = feed->consumed = feed->consumed_rows = 0;
    start_table(feed, 0);
}

int feed_read_ahead(struct feed *feed, unsigned table_count, struct error *err)
{
    feed->table_limit = table_count;
    return exchange(feed, 0, err);
}

static struct piece *oldest(const struct feed *feed)
{
    return feed->consumed < feed->issued ? &feed->pieces[feed->consumed % feed->source->piece_count]
                                         : NULL;
}

int feed_next(struct feed *feed, unsigned table, struct rows *rows, struct error *err)
{
    struct piece *piece = oldest(feed);
    if (piece && feed->consumed_rows == piece->rows.count) {
        feed->consumed++;
        feed->consumed_rows = 0;
    }
    do {
        piece = oldest(feed);
        bool waits = piece && piece->table == table && piece->reads_missing > 0;
        if (exchange(feed, waits ? WAIT_NS : 0, err) < 0)
            return -1;
        piece = oldest(feed);
        if (!piece || piece->table != table || worker_stopped(feed->worker))
            return 0;
    } while (piece->reads_missing > 0);
    *rows = rows_slice(&piece->rows, feed->consumed_rows, SLICE_ROWS);
    feed->consumed_rows += rows->count;
    return 1;
}
