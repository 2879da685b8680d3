/* The loop that keeps one thread's queue full. It allocates nothing, and no I/O takes a lock.
 *
 * It is written once and compiled twice: with `plain` true, all that most runs do not need falls
 * away, and one reading of the clock both ends an I/O and starts the next. */
#include "probes/io/stream.h"

#include <errno.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "machine/cpu.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* No wait is longer, so that a signal or another thread's failure is soon seen. */
#define LONGEST_WAIT_NS 100000000
/* A sleep ends this long before an I/O is due: waking late would count as the target's latency. */
#define WAKE_EARLY_NS 200000
/* Twice the kernel's own timeout for a command. */
#define PATIENCE_NS (60 * NS_PER_S)
#define PATIENCE_WHEN_INTERRUPTED_NS NS_PER_S
/* A prime, so that no stride in the data keeps in step with it. */
#define ZERO_CHECK_EVERY 61
#define ZERO_CHECK_BYTES 4096
#define BURST_IOS 64
#define BURST_NS 4000
#define SPINS_AT_ONCE 1000000
#define SPINS_WHILE_IN_FLIGHT 4096

static uint64_t next_due_ns(struct stream *s)
{
    const struct worker *w = s->worker;
    if (s->settings->replay_timed)
        return w->start_ns + walk_replay_time_ns(&s->walk);
    double turn = (double)(s->issued * w->job->worker_count + w->index);
    return w->start_ns + (uint64_t)(turn * 1e9 / s->settings->rate);
}

static bool read_back_already(const struct stream *s, const struct io_request *request)
{
    if (!s->run->seen)
        return false;
    const struct block_range *spans = s->walk.spans;
    uint64_t block = (request->offset - spans[request->target].first_byte) / request->bytes;
    for (uint32_t i = 0; i < request->target; i++)
        block += spans[i].blocks;
    uint64_t bit = UINT64_C(1) << block % 64;
    return atomic_fetch_or_explicit(&s->run->seen[block / 64], bit, memory_order_relaxed) & bit;
}

/* Turns the walk's next write into a read. False when there are no more. */
static bool draw_written(struct stream *s, struct io_request *request)
{
    while (s->drawn < s->run->drawn[s->worker->index] && !interrupted()) {
        s->drawn++;
        walk_next(&s->walk, request);
        if (request->operation == OP_WRITE && !read_back_already(s, request)) {
            request->operation = OP_READ;
            return true;
        }
    }
    s->quota = s->issued;
    return false;
}

/* False for a write that must not be issued, since someone has cut the file. */
static bool prepare_write(struct stream *s, struct io_request *request, uint64_t now)
{
    if (s->settings->engine == IO_ENGINE_NULL)
        return true;
    if (s->settings->verify) {
        content_stamp(request->buffer, request->bytes, s->targets[request->target].number,
                      request->offset, s->run->generation);
    } else if (s->spares_filled) {
        char *used = request->buffer;
        request->buffer = s->spares[--s->spares_filled];
        s->spares[s->spares_filled] = used;
    } else {
        random_data_fill(&s->data, request->buffer, request->bytes);
    }

    const struct io_target *target = &s->targets[request->target];
    if (target->kind != TARGET_FILE)
        return true;
    struct file_watch *watch = &s->watches[request->target];
    now = stopwatch_ns(&s->stopwatch, now);
    bool has_new_holes = file_watch_update(watch, target, s->fds[request->target], now);
    if (request->offset + request->bytes > watch->size)
        request->outcome = OUTCOME_PAST_END;
    else if (has_new_holes)
        request->outcome = OUTCOME_NEW_HOLES;
    else
        return true;
    fault_failed_io(s, request);
    return false;
}

/* False when neither a read nor a write is within its limit yet. */
static bool draw_limited(struct stream *s, struct io_request *request, uint64_t now)
{
    if (limiter_next_ns(&s->limiter) > now)
        return false;
    if (s->walk.mixed_write_share > 0)
        walk_next_varied(&s->walk, request,
                         limiter_choose(&s->limiter, walk_draw_operation(&s->walk), now));
    else
        walk_next(&s->walk, request);
    limiter_charge(&s->limiter, request);
    return true;
}

static bool drains(const struct stream *s)
{
    return s->drains_to_think || s->drains_to_restart;
}

/* Sees whether this request is the last, or the last before a pause. */
static void note_issue(struct stream *s, const struct io_request *request)
{
    s->bytes_left = excess(s->bytes_left, request->bytes);
    if (s->bytes_left < s->least_bytes)
        s->quota = s->issued;
    s->drains_to_think =
        s->settings->think_sleep_us && ++s->issued_since_thinking == s->settings->think_every;
    s->drains_to_restart = s->settings->append && walk_wrapped(&s->walk);
}

static void end_drain(struct stream *s, uint64_t *now)
{
    if (s->drains_to_think) {
        s->sleep_owed_ns = s->settings->think_sleep_us * 1000;
        s->issued_since_thinking = 0;
    }
    if (s->drains_to_restart) {
        uint64_t before = *now;
        if (ftruncate(s->fds[0], 0) < 0) {
            fault_failed_call(s, s->targets, "empty");
            s->quota = s->issued;
        }
        *now = stopwatch_ns(&s->stopwatch, before);
        s->record.restarts++;
        s->record.restart_ns += *now - before;
    }
    s->drains_to_think = s->drains_to_restart = false;
}

/* Moves free requests to the batch, as far as the quota and the schedule allow. */
ALWAYS_INLINE void fill_batch(struct stream *s, uint64_t now, bool plain)
{
    unsigned most = smaller(s->batch_limit, s->in_flight + s->first_batch);
    while (s->idle_count && s->issued < s->quota && s->batch_count < most) {
        struct io_request *request = s->idle[s->idle_count - 1];
        request->issued_ns = request->due_ns = now;
        if (!plain && (drains(s) || (s->paced && (request->due_ns = next_due_ns(s)) > now)))
            return;
        if (plain || (!s->limited && !s->run->reads_back))
            walk_next(&s->walk, request);
        else if (s->limited ? !draw_limited(s, request, now) : !draw_written(s, request))
            return;
        s->issued++;
        if (!plain && request->operation == OP_WRITE && !prepare_write(s, request, now))
            return;
        if (!plain && s->notes_issues)
            note_issue(s, request);
        s->idle_count--;
        s->batch[s->batch_count++] = request;
    }
}

/* Preparing took time that is not the target's, so the clock is read again. */
static uint64_t restamp_batch(struct stream *s, uint64_t now)
{
    now = stopwatch_ns(&s->stopwatch, now);
    for (unsigned i = 0; i < s->batch_count; i++) {
        struct io_request *request = s->batch[i];
        if (request->operation == OP_FLUSH)
            continue;
        request->issued_ns = now;
        request->due_ns = s->paced ? request->due_ns : now;
    }
    if (s->io_log.log && s->batch_count)
        log_note_issue(&s->io_log, now);
    return now;
}

static void close_second(struct stream *s, uint64_t now)
{
    const struct tally *tally = &s->worker->tally, *then = &s->tally_at_second;
    s->second.ios = tally->ops - then->ops;
    s->second.bytes[OP_READ] = tally->bytes - then->bytes - s->second.bytes[OP_WRITE];
    s->second.latency_sum_ns = tally->extra[TALLY_LATENCY_NS] - then->extra[TALLY_LATENCY_NS];
    s->tally_at_second = *tally;
    if (!s->worker->job->warming_up)
        seconds_add(&s->run->seconds, s->second_index, &s->second);
    s->record.bytes[OP_READ] += s->second.bytes[OP_READ];
    s->record.bytes[OP_WRITE] += s->second.bytes[OP_WRITE];
    s->second = (struct second){0};
    s->second_index = (now - s->record.start_ns) / NS_PER_S;
    s->second_end_ns = s->record.start_ns + (s->second_index + 1) * NS_PER_S;
}

/* A file system can say which blocks were never written; a device only shows it by its zeros. */
static void check_for_zeros(struct stream *s, const struct io_request *request)
{
    s->until_zero_check = ZERO_CHECK_EVERY;
    if (s->targets[request->target].kind != TARGET_DEVICE)
        return;
    s->record.zero_checks++;
    s->record.zero_blocks +=
        content_is_zero(request->buffer, smaller(request->bytes, ZERO_CHECK_BYTES));
}

/* Think time holds back the next I/O, in steps between which completions are still collected:
 * left waiting, they would take it for their own latency. True once it is over. */
static bool think(struct stream *s, uint64_t now)
{
    if (s->spins_owed) {
        uint64_t step =
            smaller(s->spins_owed, s->in_flight ? SPINS_WHILE_IN_FLIGHT : SPINS_AT_ONCE);
        s->spins_owed -= step;
        for (; step; step--)
            __asm__ volatile("" : "+r"(step)); /* keeps the compiler from dropping the loop */
        if (s->spins_owed)
            return false;
        now = stopwatch_ns(&s->stopwatch, now);
    }
    if (s->sleep_owed_ns)
        s->asleep_until_ns =
            (s->asleep_until_ns > now ? s->asleep_until_ns : now) + s->sleep_owed_ns;
    s->sleep_owed_ns = 0;
    return now >= s->asleep_until_ns;
}

static void follow_up(struct stream *s, const struct io_request *request, uint64_t now)
{
    if (s->settings->verify && request->operation == OP_READ) {
        struct flaw flaw =
            content_check(request->buffer, request->bytes, request->offset, s->expected_generation);
        s->record.verified_blocks++;
        if (flaw.kind != FLAW_NONE)
            fault_bad_block(s, request, flaw);
    }
    if (s->io_log.log && !s->worker->job->warming_up)
        log_io(&s->io_log, request, s->log_names[request->target], now);
    if (s->thinks_after_each) {
        s->spins_owed += s->settings->think_spins;
        s->sleep_owed_ns += s->settings->think_sleep_us * 1000;
    }
}

/* Times a step of a write that is made durable. True when its flush is still to come. */
static bool advance_commit(struct stream *s, struct io_request *request, uint64_t now)
{
    struct histogram *timings = s->record.timings;
    if (request->operation == OP_WRITE && s->flushes) {
        request->operation = OP_FLUSH;
        request->written_ns = now;
        return true;
    }
    if (request->operation == OP_FLUSH) {
        request->operation = OP_WRITE;
        histogram_add(&timings[TIMING_WRITE], request->written_ns - request->issued_ns);
        histogram_add(&timings[TIMING_FLUSH], now - request->written_ns);
    }
    return false;
}

/* For a flush that follows only some writes, and is no part of their latency. True when it is due.
 */
static bool starts_flush(struct stream *s, struct io_request *request, uint64_t now)
{
    if (request->operation != OP_WRITE || ++s->unflushed < s->flush_every)
        return false;
    s->unflushed = 0;
    request->operation = OP_FLUSH;
    request->written_ns = now;
    return true;
}

/* False when the request must go back to the engine, for its flush. */
ALWAYS_INLINE bool complete(struct stream *s, struct io_request *request, uint64_t now, bool plain)
{
    bool flush = !plain && request->operation == OP_FLUSH;
    if (request->outcome != (flush ? 0 : (int32_t)request->bytes)) {
        fault_failed_io(s, request);
        return true;
    }
    if (flush && s->flush_every) {
        histogram_add(&s->record.timings[TIMING_FLUSH], now - request->written_ns);
        return true;
    }
    enum timing timing = (enum timing)request->operation;
    if (!plain && request->operation != OP_READ && s->commits) {
        if (advance_commit(s, request, now))
            return false;
        timing = TIMING_COMMIT;
    }

    uint64_t latency = now - request->due_ns;
    struct tally *tally = &s->worker->tally;
    histogram_add(&s->record.timings[timing], latency);
    tally->ops++;
    tally->bytes += request->bytes;
    tally->extra[TALLY_LATENCY_NS] += latency;
    if (request->operation == OP_WRITE)
        s->second.bytes[OP_WRITE] += request->bytes;
    if (latency > s->second.latency_max_ns)
        s->second.latency_max_ns = latency;

    if (request->operation == OP_READ && s->until_zero_check-- == 0)
        check_for_zeros(s, request);
    if (plain)
        return true;
    follow_up(s, request, now);
    return !(s->flush_every && starts_flush(s, request, now));
}

/* Seconds and slices end before completions count: what a stall held up belongs after the stall. */
ALWAYS_INLINE void close_periods(struct stream *s, uint64_t now)
{
    if (now >= s->second_end_ns)
        close_second(s, now);
    if (now >= s->worker->next_check_ns)
        worker_reached_check(s->worker, now);
}

ALWAYS_INLINE bool may_issue(struct stream *s, uint64_t now)
{
    return worker_continues_at(s->worker, now) && s->issued < s->quota && !s->failed;
}

/* How long the engine may wait without making the next I/O late. */
ALWAYS_INLINE uint64_t wait_allowed_ns(struct stream *s, uint64_t now, bool issuing, bool plain)
{
    if (!issuing || !s->idle_count || s->issued == s->quota || (!plain && drains(s)))
        return LONGEST_WAIT_NS;
    if (plain)
        return 0;
    uint64_t until = larger(s->asleep_until_ns, s->limited ? limiter_next_ns(&s->limiter) : 0);
    if (until > now && !s->spins_owed) {
        until = smaller(until, s->worker->deadline_ns);
        return until > now ? smaller(until - now, LONGEST_WAIT_NS) : 0;
    }
    if (!s->paced || s->spins_owed)
        return 0;
    uint64_t next = smaller(next_due_ns(s), s->worker->deadline_ns);
    return next > now + WAKE_EARLY_NS ? smaller(next - now - WAKE_EARLY_NS, LONGEST_WAIT_NS) : 0;
}

/* Hands over the batch and gets back what has completed, in the same array. */
ALWAYS_INLINE int exchange(struct stream *s, uint64_t wait_ns, bool plain)
{
    unsigned submitted = s->batch_count;
    s->batch_count = 0;
    s->in_flight += submitted;
    if (!plain && !s->in_flight) {
        if (wait_ns && s->issued < s->quota)
            clock_sleep_until(clock_ns() + wait_ns);
        cpu_relax();
        return 0;
    }
    int done = s->engine->exchange(&s->queue, s->batch, submitted, wait_ns);
    if (done < 0)
        return done;
    s->in_flight -= done;
    s->record.exchanges++;
    s->record.emptying_exchanges += !s->in_flight;
    if (!plain && s->queue_log.log && !s->worker->job->warming_up)
        log_exchange(&s->queue_log, s->thread_id, submitted, s->in_flight, done);
    return done;
}

static bool out_of_patience(const struct stream *s, uint64_t waited_ns)
{
    return s->in_flight && waited_ns > (interrupted() ? PATIENCE_WHEN_INTERRUPTED_NS : PATIENCE_NS);
}

ALWAYS_INLINE uint64_t pump(struct stream *s, uint64_t now, bool plain)
{
    uint64_t answered_ns = now;
    for (bool issuing; (issuing = may_issue(s, now)) || s->in_flight || s->batch_count;) {
        if (!plain && issuing && drains(s) && s->idle_count == s->queue.depth)
            end_drain(s, &now);
        if (issuing && (plain || !s->thinks || think(s, now)))
            fill_batch(s, now, plain);
        if (!plain)
            now = restamp_batch(s, now);
        if (!s->in_flight)
            answered_ns = now;
        uint64_t wait_ns = wait_allowed_ns(s, now, issuing, plain);
        bool fills_spare = !plain && issuing && wait_ns && s->spares_filled < s->spare_count;
        int done = exchange(s, fills_spare ? 0 : wait_ns, plain);
        if (fills_spare && done == 0)
            random_data_fill(&s->data, s->spares[s->spares_filled++],
                             s->run->workload->spare_bytes);
        now = stopwatch_ns(&s->stopwatch, now);
        close_periods(s, now);

        if (done > 0) {
            answered_ns = now;
        } else if (done < 0 || out_of_patience(s, now - answered_ns)) {
            fault_lost_queue(s, done, now - answered_ns);
            break;
        }
        for (int i = 0; i < done; i++) {
            struct io_request *request = s->batch[i];
            if (complete(s, request, now, plain))
                s->idle[s->idle_count++] = request;
            else
                s->batch[s->batch_count++] = request;
        }
    }
    return now;
}

/* One plain I/O at a time, through an engine that returns only when it is done, needs no queue.
 * Fast ones are booked after a burst of them: reading the clock waits for all work before it, so
 * booking each at once would hold up the next. times[i] ends one I/O and starts another. */
static uint64_t pump_singly(struct stream *s, uint64_t now)
{
    int32_t (*perform)(const struct queue *, const struct io_request *) = s->engine->perform;
    struct io_request burst[BURST_IOS];
    uint64_t times[BURST_IOS + 1];
    for (unsigned i = 0; i < BURST_IOS; i++)
        burst[i] = *s->idle[0];

    while (may_issue(s, now)) {
        unsigned count = 0, most = smaller(BURST_IOS, s->quota - s->issued);
        times[0] = now = stopwatch_ns(&s->stopwatch, now);
        for (bool going = true; going;) {
            struct io_request *request = &burst[count++];
            walk_next(&s->walk, request);
            request->outcome = perform(&s->queue, request);
            times[count] = now = stopwatch_ns(&s->stopwatch, now);
            going = count < most && request->outcome == (int32_t)request->bytes &&
                    now - times[0] < BURST_NS;
        }
        s->issued += count;
        close_periods(s, now);
        for (unsigned i = 0; i < count; i++) {
            burst[i].due_ns = times[i];
            complete(s, &burst[i], times[i + 1], true);
        }
    }
    return now;
}

/* N I/Os at a rate take N turns, not N - 1: the run's own rate would otherwise exceed it. */
static uint64_t finish_last_turn(struct stream *s, uint64_t now)
{
    const struct worker *w = s->worker;
    double length_ns = (double)s->settings->count * 1e9 / s->settings->rate;
    uint64_t end = smaller(w->start_ns + (uint64_t)length_ns, w->deadline_ns);
    for (; now < end && !worker_stopped(w); now = stopwatch_ns(&s->stopwatch, now))
        clock_sleep_until(smaller(end, now + LONGEST_WAIT_NS));
    return now;
}

static uint64_t sync_targets(struct stream *s, uint64_t before)
{
    for (unsigned i = 0; i < s->queue.fd_count && !s->failed; i++)
        if (fsync(s->fds[i]) < 0 && errno != EINVAL)
            fault_failed_call(s, &s->targets[i], "flush");
    uint64_t now = stopwatch_ns(&s->stopwatch, before);
    s->record.end_sync_ns = now - before;
    close_periods(s, now);
    return now;
}

/* A warm-up and the reading back have no quota of bytes. */
static void set_quotas(struct stream *s)
{
    const struct worker *w = s->worker;
    bool measured = !w->job->warming_up && !s->run->reads_back;
    s->bytes_left = measured ? workload_byte_quota(s->run->workload, w->index) : UINT64_MAX;
    s->quota = w->quota;
    if (s->bytes_left != UINT64_MAX)
        s->quota = smaller(s->quota, s->bytes_left / s->least_bytes);
}

/* Jobs that run together share the process's accounts, so each notes those of its own threads. And
 * since the others may go on, its last thread reads the disks' accounts at once. */
static void close_accounts(struct stream *s, struct thread_io before)
{
    struct io_run *run = s->run;
    struct record *record = &s->record;
    record->charged_ever = thread_io_now();
    for (size_t i = 0; i < COUNT_OF(record->bytes); i++) {
        record->charged.bytes[i] = excess(record->charged_ever.bytes[i], before.bytes[i]);
        record->bytes_ever[i] += record->bytes[i];
    }
    if (!s->worker->job->warming_up &&
        atomic_fetch_add(&run->ended, 1) + 1 == run->workload->threads)
        run->usage = storage_usage_since(run->workload->session, &run->usage_at_start);
}

int stream_run(struct stream *s, struct error *err)
{
    struct record *record = &s->record;
    struct thread_clocks times = thread_clocks_now();
    record->process_cpu_at_start_ns = process_cpu_ns();
    record->start_ns = s->worker->start_ns;
    if (!record->first_start_ns)
        record->first_start_ns = record->start_ns;
    set_quotas(s);
    limiter_start(&s->limiter, record->start_ns);
    s->issued = s->second_index = s->spins_owed = s->sleep_owed_ns = s->asleep_until_ns = 0;
    s->tally_at_second = s->worker->tally;
    s->second_end_ns = record->start_ns + NS_PER_S;

    uint64_t now = stopwatch_ns(&s->stopwatch, record->start_ns);
    if (s->plain && s->engine->perform && s->queue.depth == 1)
        record->end_ns = pump_singly(s, now);
    else
        record->end_ns = s->plain ? pump(s, now, true) : pump(s, now, false);

    if (s->paced && s->settings->rate > 0 && s->issued == s->quota && !s->failed)
        record->end_ns = finish_last_turn(s, record->end_ns);
    if (s->settings->sync_at_end && s->run->workload->writes && !s->worker->job->warming_up &&
        !s->run->reads_back && !interrupted())
        record->end_ns = sync_targets(s, record->end_ns);

    record->process_cpu_at_end_ns = process_cpu_ns();
    record->load = thread_load_since(&times);
    close_second(s, record->end_ns);
    if (s->run->has_company && !s->run->reads_back)
        close_accounts(s, record->charged_ever);
    log_writer_flush(&s->io_log);
    log_writer_flush(&s->queue_log);
    if (!s->run->reads_back)
        s->run->drawn[s->worker->index] += s->issued;
    if (!s->failed)
        return 0;
    *err = record->first_error;
    return -1;
}
