/* Sampling on a schedule that does not drift, in the calling thread or in one of its own. */
#ifndef MB_MONITOR_WATCH_H
#define MB_MONITOR_WATCH_H

#include "monitor/sampler.h"
#include "monitor/usage.h"

#define WATCH_SHORTEST_INTERVAL_S 0.01

struct sampling {
    struct sampler_choice choice;
    double interval_s;
    double delay_s;   /* before the first snapshot */
    double timeout_s; /* from the first snapshot to the last; 0 for no end */
    bool backoff;     /* the interval doubles every 1,000 snapshots, up to an hour */
};

struct watch_tick {
    const struct snapshot *snapshot;
    const struct snapshot *previous; /* NULL for the first */
    uint64_t now_ns, next_ns;        /* of clock_ns: this snapshot, and when the next is due */
};

/* Called with each snapshot, on the sampling thread. An error ends the watch. */
struct watch_sink {
    int (*take)(void *context, const struct watch_tick *tick, struct error *err);
    void *context;
};

struct watch;

/* Refuses what cannot be sampled. The settings must outlive the watch. */
int watch_open(const struct sampling *sampling, struct watch **watch, struct error *err);
/* Samples until the timeout or an interrupt, and once more at the end. */
int watch_run(struct watch *watch, struct watch_sink sink, struct error *err);
/* Samples in a thread that takes no signals. Without a delay, the first snapshot has been taken
 * when it returns. */
int watch_start(struct watch *watch, struct watch_sink sink, struct error *err);
/* Has that thread take its last snapshot, waits for it, and gives the error that ended it. */
int watch_stop(struct watch *watch, struct error *err);
/* Not while its thread runs. */
void watch_close(struct watch *watch);

/* When snapshots are due. Times are nanoseconds since the first one. */
/* The rates of a shorter interval would be noise: one request in 50 µs is not 20,000 IOPS. */
#define SCHEDULE_SHORTEST_NS UINT64_C(5000000)

struct schedule {
    uint64_t interval_ns;
    uint64_t end_ns; /* 0 for no end */
    bool backoff;
    uint64_t due_ns, taken; /* start at zero */
};

/* Notes a snapshot taken at `now_ns`, and returns when the next is due. That is a whole number of
 * intervals after the first, so lateness never adds up; turns that were missed are skipped. */
uint64_t schedule_next(struct schedule *schedule, uint64_t now_ns);

#endif
