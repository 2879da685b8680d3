/* One thread's stream of I/O: its resources, and the loop that keeps its queue full. */
#ifndef MB_PROBES_IO_STREAM_H
#define MB_PROBES_IO_STREAM_H

#include "probes/io/content.h"
#include "probes/io/limiter.h"
#include "probes/io/random_data.h"
#include "probes/io/record.h"
#include "probes/io/target.h"
#include "probes/io/usage.h"
#include "probes/io/walk.h"
#include "storage/engine.h"

/* What one thread last saw of one file. All zeros is nothing yet. */
struct file_watch {
    uint64_t size, size_due_ns;
    uint64_t blocks, blocks_due_ns;
};

/* Brings the size up to date. True if the file has just lost data: when a write in flight extends a
 * file that was cut, its size may be as before, and only the holes tell. */
bool file_watch_update(struct file_watch *watch, const struct io_target *target, int fd,
                       uint64_t now_ns);

/* Index in a tally's extras. */
#define TALLY_LATENCY_NS 0

/* What the threads of a run share. The plan owns it, since reading back is a second run. */
struct io_run {
    const struct workload *workload;
    uint64_t generation;    /* of the stamps that it writes */
    uint64_t *drawn;        /* for each thread, how many I/Os its walk has given */
    bool reads_back;        /* walks the same way again, and reads what was written */
    _Atomic uint64_t *seen; /* a bit for each block read back; NULL where there are too many */

    struct seconds seconds;
    struct storage_usage usage_at_start, usage;
    bool has_company;     /* other jobs run beside it, and may go on after it */
    atomic_uint ended;    /* how many of its threads have */
    struct record *total; /* of all threads, once the run is over */
    _Alignas(FALSE_SHARING_BYTES) _Atomic uint64_t replay_cursor;
};

struct stream {
    struct random_source data;
    struct io_run *run;
    const struct io_settings *settings;
    const struct io_target *targets; /* this thread's, which a request's `target` counts */
    struct worker *worker;
    const struct engine *engine; /* NULL until the queue is open */
    struct queue queue;
    struct walk walk;
    struct stopwatch stopwatch;

    /* Requests that are free, and those that go to or come from the engine. */
    struct io_request **idle, **batch;
    unsigned idle_count, batch_count, batch_limit, in_flight;
    unsigned first_batch; /* the most for an empty queue; each I/O in flight allows one more */
    uint64_t issued, quota, drawn;
    uint64_t bytes_left, least_bytes; /* the quota, where it is one of bytes */
    uint64_t flush_every, unflushed;  /* writes; the first is 0 unless it is above 1 */
    bool paced, limited, commits, flushes;
    struct limiter limiter;
    /* Nothing more is issued until all I/Os are back, and then the thread sleeps, or empties the
     * file that it appends to. */
    bool drains_to_think, drains_to_restart;
    bool notes_issues; /* it may have to drain, or has a quota of bytes */
    bool thinks, thinks_after_each;
    uint64_t issued_since_thinking;
    bool plain;             /* it only reads, and nothing but the tally happens between two I/Os */
    bool failed, abandoned; /* the latter: the kernel never gave some requests back */
    unsigned until_zero_check;
    uint64_t spins_owed, sleep_owed_ns, asleep_until_ns; /* think time */

    struct second second; /* what the tally does not tell of the present one */
    struct tally tally_at_second;
    uint64_t second_index, second_end_ns;
    uint64_t expected_generation;
    /* Buffers for the next writes, filled while the thread would wait. The filled come first. */
    char **spares;
    unsigned spare_count, spares_filled;
    int *fds;
    struct file_watch *watches; /* one for each target */
    char **log_names;
    struct log_writer io_log, queue_log;
    int thread_id;
    struct region buffers;
    struct record record;
};

/* On the worker's own thread. Close the stream whether or not this fails. */
int stream_open(struct stream *stream, struct io_run *run, struct worker *w, struct error *err);
void stream_close(struct stream *stream);
/* Runs until the worker's deadline or quota, and then waits for all that is in flight. */
int stream_run(struct stream *stream, struct error *err);

/* The outcome of a write that was held back, because it would have made a file longer. */
#define OUTCOME_PAST_END INT32_MIN
/* The outcome of a write that was held back, because the file has lost data that it had. */
#define OUTCOME_NEW_HOLES (INT32_MIN + 1)

/* An error or a short transfer. It ends the stream unless the settings say to go on. */
void fault_failed_io(struct stream *stream, const struct io_request *request);
/* A system call on a whole target failed, with errno. Ends the stream. */
void fault_failed_call(struct stream *stream, const struct io_target *target, const char *verb);
/* A block that failed --verify. The stream goes on, to find the others. */
void fault_bad_block(struct stream *stream, const struct io_request *request, struct flaw flaw);
/* The engine failed with -errno, or with 0 has returned nothing for too long. Ends the stream
 * without waiting for what is in flight. */
void fault_lost_queue(struct stream *stream, int status, uint64_t waited_ns);

#endif
