/* The sampling loop. */
#include "monitor/watch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"

struct watch {
    const struct sampling *sampling;
    struct sampler *sampler;
    struct schedule schedule;
    struct watch_sink sink;
    struct snapshot snapshots[2];
    uint64_t first_ns, latest_ns, next_ns; /* of clock_ns */

    int stop_fd; /* an eventfd when it has a thread of its own, else -1 */
    pthread_t thread;
    int status;
    struct error error;
};

static uint64_t to_ns(double seconds)
{
    return (uint64_t)llround(seconds * NS_PER_S);
}

int watch_open(const struct sampling *sampling, struct watch **opened, struct error *err)
{
    struct sampler *sampler;
    if (sampler_open(&sampling->choice, &sampler, err) < 0)
        return -1;
    struct watch *watch = alloc_zeroed(1, sizeof *watch);
    watch->sampling = sampling;
    watch->sampler = sampler;
    watch->schedule = (struct schedule){.interval_ns = to_ns(sampling->interval_s),
                                        .end_ns = to_ns(sampling->timeout_s),
                                        .backoff = sampling->backoff};
    watch->stop_fd = -1;
    *opened = watch;
    return 0;
}

/* False when told to stop first: by watch_stop, or without a thread by an interrupt. Signals are
 * let in only while it sleeps, or one just after the check would go unseen for a whole interval. */
static bool wait_until(const struct watch *watch, uint64_t deadline_ns)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    struct pollfd stop = {.fd = watch->stop_fd, .events = POLLIN};
    int woken;
    do {
        uint64_t now = clock_ns();
        struct timespec left = clock_timespec(deadline_ns > now ? deadline_ns - now : 0);
        woken = watch->stop_fd < 0 && interrupted() ? 1 : ppoll(&stop, 1, &left, &usual);
    } while (woken < 0 && errno == EINTR);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return woken == 0;
}

static int take(struct watch *watch, struct error *err)
{
    uint64_t taken = watch->schedule.taken;
    struct snapshot *snapshot = &watch->snapshots[taken % 2];
    watch->latest_ns = sampler_take(watch->sampler, snapshot);
    if (taken == 0)
        watch->first_ns = watch->latest_ns;
    watch->next_ns =
        watch->first_ns + schedule_next(&watch->schedule, watch->latest_ns - watch->first_ns);
    struct watch_tick tick = {snapshot, taken > 0 ? &watch->snapshots[(taken + 1) % 2] : NULL,
                              watch->latest_ns, watch->next_ns};
    return watch->sink.take(watch->sink.context, &tick, err);
}

static bool reached_timeout(const struct watch *watch)
{
    return watch->schedule.end_ns && watch->latest_ns - watch->first_ns >= watch->schedule.end_ns;
}

static int sample_to_the_end(struct watch *watch, struct error *err)
{
    if (watch->schedule.taken == 0) {
        if (!wait_until(watch, clock_ns() + to_ns(watch->sampling->delay_s)))
            return 0;
        if (take(watch, err) < 0)
            return -1;
    }
    for (bool goes_on = true; goes_on && !reached_timeout(watch);) {
        goes_on = wait_until(watch, watch->next_ns);
        if (watch->schedule.taken > 1 && clock_ns() < watch->latest_ns + SCHEDULE_SHORTEST_NS)
            clock_sleep_until(watch->latest_ns + SCHEDULE_SHORTEST_NS);
        if (take(watch, err) < 0)
            return -1;
    }
    return 0;
}

int watch_run(struct watch *watch, struct watch_sink sink, struct error *err)
{
    watch->sink = sink;
    return sample_to_the_end(watch, err);
}

static void *sampling_thread(void *argument)
{
    struct watch *watch = argument;
    watch->status = sample_to_the_end(watch, &watch->error);
    return NULL;
}

int watch_start(struct watch *watch, struct watch_sink sink, struct error *err)
{
    watch->sink = sink;
    watch->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (watch->stop_fd < 0)
        return error_errno(err, ERR_MACHINE, "cannot start sampling");
    if (watch->sampling->delay_s <= 0 && take(watch, err) < 0)
        return -1;

    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    int failure = pthread_create(&watch->thread, NULL, sampling_thread, watch);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    errno = failure ? error_of_thread_start(failure) : 0;
    return failure ? error_errno(err, ERR_MACHINE, "cannot start the sampling thread") : 0;
}

int watch_stop(struct watch *watch, struct error *err)
{
    eventfd_write(watch->stop_fd, 1);
    pthread_join(watch->thread, NULL);
    if (watch->status < 0)
        *err = watch->error;
    return watch->status;
}

void watch_close(struct watch *watch)
{
    if (!watch)
        return;
    if (watch->stop_fd >= 0)
        close(watch->stop_fd);
    snapshot_free(&watch->snapshots[0]);
    snapshot_free(&watch->snapshots[1]);
    sampler_close(watch->sampler);
    free(watch);
}
