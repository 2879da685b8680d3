#include "profile/timesheet.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

#define MOST_ENDED_THREADS 256
#define MOST_WAITS_KEPT 32
/* How far the scheduler's figure for a running thread can lag: one tick at 100 Hz. */
#define SCHEDULE_LAG_NS 10e6

/* Without the scheduler's own figures, the ticks of CPU time have to do. */
static bool read_schedule(const struct thread *thread, struct task_schedule *schedule)
{
    struct task_status status;
    if (task_read_schedule(thread->times.pid, thread->times.tid, schedule))
        return true;
    if (!task_read_status(thread->times.pid, thread->times.tid, &status))
        return false;
    *schedule = (struct task_schedule){.run_ns = status.user_ns + status.kernel_ns};
    return true;
}

void timesheet_start(struct timesheet *sheet, uint64_t now_ns)
{
    sheet->start_ns = sheet->now_ns = sheet->window_start_ns = now_ns;
    for (size_t i = 0; i < sheet->thread_count; i++) {
        struct thread *thread = sheet->threads[i];
        thread->born_ns = thread->since_ns = now_ns;
        read_schedule(thread, &thread->first);
        thread->last = thread->first;
        thread->has_calls = task_read_calls(thread->times.pid, thread->times.tid, thread->calls);
    }
}

void timesheet_advance(struct timesheet *sheet, uint64_t now_ns)
{
    if (now_ns <= sheet->now_ns)
        return;
    if (!sheet->active)
        sheet->stalled_ns += now_ns - sheet->now_ns;
    sheet->now_ns = now_ns;
}

struct thread *timesheet_find(const struct timesheet *sheet, pid_t tid)
{
    uint32_t index = id_map_find(&sheet->thread_ids, (uint64_t)tid);
    return index == ID_NONE ? NULL : sheet->threads[index];
}

struct thread *timesheet_add(struct timesheet *sheet, pid_t pid, pid_t tid, bool newborn)
{
    struct thread *thread = alloc_zeroed(1, sizeof(*thread));
    thread->times = (struct thread_times){pid, tid, .threads = 1};
    thread->state = THREAD_BLOCKED;
    thread->born_ns = thread->since_ns = sheet->now_ns;
    thread->index = sheet->thread_count;
    thread->stalled_mark_ns = sheet->stalled_ns;
    thread->moved = true;
    thread->has_calls = newborn;
    if (!newborn && read_schedule(thread, &thread->first))
        thread->last = thread->first;
    id_map_set(&sheet->thread_ids, (uint64_t)tid, (uint32_t)thread->index);
    APPEND(sheet->threads, sheet->thread_count, thread);
    return thread;
}

void timesheet_set_state(struct timesheet *sheet, struct thread *thread, enum thread_state state)
{
    thread->spent_ns[thread->state] += sheet->now_ns - thread->since_ns;
    thread->since_ns = sheet->now_ns;
    sheet->active += (size_t)(thread->state == THREAD_BLOCKED) - (state == THREAD_BLOCKED);
    thread->state = state;
}

bool timesheet_read_schedule(struct timesheet *sheet, struct thread *thread)
{
    struct task_schedule now;
    if (!read_schedule(thread, &now) || now.run_ns < thread->last.run_ns) {
        thread->misses++;
        return true;
    }
    bool ran = now.run_ns != thread->last.run_ns || now.slices != thread->last.slices;
    if (sheet->sight == SIGHT_PROC)
        thread->wakes += excess(now.slices, thread->last.slices);
    timesheet_set_state(sheet, thread, thread->state);
    memcpy(thread->spent_at_last_ns, thread->spent_ns, sizeof(thread->spent_at_last_ns));
    thread->last = now;
    thread->has_schedule = true;
    return ran;
}

struct place_time *timesheet_tally(struct timesheet *sheet, union place place)
{
    uint32_t id = id_map_find(&sheet->tally_ids, place.key);
    if (id != ID_NONE)
        return &sheet->tallies[id];
    id_map_set(&sheet->tally_ids, place.key, (uint32_t)sheet->tally_count);
    APPEND(sheet->tallies, sheet->tally_count, (struct place_time){place});
    return &sheet->tallies[sheet->tally_count - 1];
}

void timesheet_saw_running(struct timesheet *sheet, struct thread *thread, union place place)
{
    timesheet_tally(sheet, place)->samples++;
    thread->makes_calls |= place.activity == DOING_CALL;
    APPEND(thread->ran.items, thread->ran.count, (struct observation){place, 1});
}

static struct observation *observation_of_wait(struct thread *thread)
{
    struct observations *waited = &thread->waited;
    for (size_t i = 0; i < waited->count; i++)
        if (waited->items[i].place.key == thread->wait.key)
            return &waited->items[i];
    APPEND(waited->items, waited->count, (struct observation){thread->wait});
    return &waited->items[waited->count - 1];
}

void timesheet_saw_wait(struct thread *thread, union place place)
{
    thread->wait = place;
    thread->in_known_wait = true;
    observation_of_wait(thread)->episodes++;
}

void timesheet_still_waits(struct thread *thread, double ns)
{
    observation_of_wait(thread)->weight += ns;
}

/* Switch records do not show when a blocked thread was woken, or when the host had its CPU. The
 * scheduler's own figures do, so the differences between the two are those amounts. */
static struct amounts amounts_of(const struct timesheet *sheet, const struct thread *thread)
{
    double run = (double)excess(thread->last.run_ns, thread->first.run_ns);
    double queue = (double)excess(thread->last.queue_ns, thread->first.queue_ns);
    double run_then = (double)thread->spent_at_last_ns[THREAD_RUNNING];
    struct amounts amounts = {(double)thread->spent_ns[THREAD_RUNNING],
                              (double)thread->spent_ns[THREAD_QUEUED], 0,
                              (double)thread->spent_ns[THREAD_BLOCKED]};
    double life = amounts.cpu + amounts.queue + amounts.blocked;
    if (!thread->has_schedule)
        return amounts;
    if (sheet->sight == SIGHT_PROC) {
        amounts.cpu += run - run_then;
        amounts.queue = fmax(queue, 0.9 * run_then - run);
    } else {
        amounts.steal = fmax(run_then - run - SCHEDULE_LAG_NS, 0);
        amounts.cpu -= amounts.steal;
        amounts.queue +=
            fmin(fmax(queue - (double)thread->spent_at_last_ns[THREAD_QUEUED], 0), amounts.blocked);
    }
    amounts.blocked = fmax(life - amounts.cpu - amounts.queue - amounts.steal, 0);
    return amounts;
}

static void count_calls(struct timesheet *sheet, struct thread *thread)
{
    uint64_t calls[2];
    if (!task_read_calls(thread->times.pid, thread->times.tid, calls))
        return;
    for (int i = 0; i < 2 && thread->has_calls; i++)
        sheet->calls[i] += excess(calls[i], thread->calls[i]);
    memcpy(thread->calls, calls, sizeof(calls));
    thread->has_calls = true;
    sheet->calls_until_ns = sheet->now_ns;
}

static void update_amounts(struct timesheet *sheet, struct thread *thread)
{
    timesheet_set_state(sheet, thread, thread->state);
    struct amounts before = thread->total, now = amounts_of(sheet, thread);
    thread->total = now;
    thread->window = (struct amounts){now.cpu - before.cpu, now.queue - before.queue,
                                      now.steal - before.steal, now.blocked - before.blocked};
}

static double take_uncharged(double total, double *charged)
{
    double amount = fmax(total - *charged, 0);
    *charged += amount;
    return amount;
}

static void share_out_running(struct timesheet *sheet, struct thread *thread, bool last)
{
    struct observations *ran = &thread->ran;
    if (!ran->count && !last)
        return;
    if (!ran->count) {
        union place unseen = {.node = thread->wait.key ? thread->wait.node : thread->root,
                              .activity = DOING_UNSEEN};
        APPEND(ran->items, ran->count,
               (struct observation){thread->last_ran.key ? thread->last_ran : unseen, 1});
    }
    /* Where the kernel is not sampled, the samples are the only measure of user time. */
    double seen_ns = sheet->sight == SIGHT_ALL ? thread->total.cpu
                                               : (double)(thread->samples * sheet->period_ns);
    double cpu = take_uncharged(seen_ns, &thread->charged.cpu) / (double)ran->count;
    double queue = take_uncharged(thread->total.queue, &thread->charged.queue) / (double)ran->count;
    double steal = take_uncharged(thread->total.steal, &thread->charged.steal) / (double)ran->count;
    for (size_t i = 0; i < ran->count; i++) {
        struct place_time *tally = timesheet_tally(sheet, ran->items[i].place);
        tally->ns += cpu;
        tally->queue_ns += queue;
        tally->steal_ns += steal;
        bool in_kernel =
            tally->place.activity != DOING_USER && tally->place.activity != DOING_UNSEEN;
        *(in_kernel ? &thread->times.kernel_ns : &thread->times.user_ns) += cpu;
    }
    thread->last_ran = ran->items[ran->count - 1].place;
    free(ran->items);
    *ran = (struct observations){0};
}

static void charge_wait(struct timesheet *sheet, struct thread *thread, union place place,
                        enum wait_rank rank, double ns)
{
    if (ns <= 0)
        return;
    place.rank = rank;
    timesheet_tally(sheet, place)->ns += ns;
    thread->times.waited_ns[rank][place.wait] += ns;
}

/* Returns the time that may count. */
static double charge_observation(struct timesheet *sheet, const struct window *window,
                                 struct thread *thread, const struct observation *observation,
                                 double share, bool last)
{
    double all_ns = thread->total.blocked - thread->charged.blocked;
    struct claim claim = claim_of(sheet, window, thread, observation, last);
    union place place = observation->place;
    place.wait = claim.kind;
    claim.ns = fmax(claim.ns, 0);
    charge_wait(sheet, thread, place, claim.rank, share * claim.ns);
    charge_wait(sheet, thread, place, RANK_IDLE, share * (all_ns - claim.ns));
    double stalled_ns = share * fmax(fmin(claim.ns, thread->stalled_ns), 0);
    *(claim.kind == WAIT_LOCK ? &sheet->claimed_by_locks_ns : &sheet->claimed_ns[claim.rank]) +=
        stalled_ns;
    return claim.rank <= RANK_PEER ? share * claim.ns : 0;
}

/* A wait is shared out when it is over, since one that lasts to the end is judged differently. */
static void share_out_waits(struct timesheet *sheet, const struct window *window,
                            struct thread *thread, bool last)
{
    struct observations *waited = &thread->waited;
    double all_ns = thread->total.blocked - thread->charged.blocked, weight = 0;
    for (size_t i = 0; i < waited->count; i++)
        weight += waited->items[i].weight;
    if (all_ns <= 0 || (!last && (weight == 0 || thread->wakes == thread->flushed_wakes)))
        return;
    if (weight == 0) {
        if (!waited->count)
            thread->wait = (union place){.node = thread->root, .activity = DOING_WAIT};
        weight = observation_of_wait(thread)->weight = 1;
    }
    double by_kind[WAIT_KIND_COUNT] = {0};
    for (struct observation *at = waited->items; at < waited->items + waited->count; at++) {
        if (at->weight > 0)
            by_kind[at->place.wait] +=
                charge_observation(sheet, window, thread, at, at->weight / weight, last);
        at->weight = 0;
    }
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        if (by_kind[kind] >= 0.9 * all_ns) {
            sheet->counted_ns[kind] += all_ns;
            sheet->counted_waits[kind] += (double)(thread->wakes - thread->flushed_wakes);
        }
    }
    if (waited->count > MOST_WAITS_KEPT)
        waited->count = MOST_WAITS_KEPT;
    thread->charged.blocked = thread->total.blocked;
    thread->flushed_wakes = thread->wakes;
    thread->stalled_ns = thread->slack_ns = thread->overlap_ns = 0;
}

static void share_out(struct timesheet *sheet, const struct window *window, struct thread *thread,
                      bool last)
{
    double blocked_ns = thread->window.blocked;
    double stalled_ns = fmin(blocked_ns, (double)(sheet->stalled_ns - thread->stalled_mark_ns));
    thread->stalled_mark_ns = sheet->stalled_ns;
    thread->stalled_ns += stalled_ns;
    if (!window->one_is_busy) {
        thread->slack_ns += blocked_ns;
        thread->overlap_ns += window->never_stalls ? stalled_ns : blocked_ns;
    }
    share_out_running(sheet, thread, last);
    share_out_waits(sheet, window, thread, last);
    thread->settled_wakes = thread->wakes;
}

static void update_all(struct timesheet *sheet)
{
    for (size_t i = 0; i < sheet->thread_count; i++) {
        struct thread *thread = sheet->threads[i];
        if (thread->state != THREAD_BLOCKED || thread->wakes != thread->settled_wakes ||
            thread->since_ns > sheet->window_start_ns) {
            if (sheet->sight != SIGHT_PROC)
                timesheet_read_schedule(sheet, thread);
            if (thread->makes_calls || sheet->sight != SIGHT_ALL)
                count_calls(sheet, thread);
        }
        update_amounts(sheet, thread);
    }
}

void timesheet_close_window(struct timesheet *sheet)
{
    update_all(sheet);
    struct window window = window_of(sheet);
    double wanted_ns = 0;
    for (size_t i = 0; i < sheet->thread_count; i++) {
        wanted_ns += sheet->threads[i]->window.cpu + sheet->threads[i]->window.queue;
        share_out(sheet, &window, sheet->threads[i], false);
    }
    sheet->window_wanted = wanted_ns / fmax(window.ns, 1);
    sheet->last_window = window;
    sheet->window_start_ns = sheet->now_ns;
    sheet->stalled_before_window_ns = sheet->stalled_ns;
}

/* Past the limit, the thread that ran least is added to one entry for all the rest. */
static void keep_times(struct timesheet *sheet, const struct thread_times *times)
{
    if (sheet->ended_count < MOST_ENDED_THREADS) {
        APPEND(sheet->ended, sheet->ended_count, *times);
        return;
    }
    struct thread_times *least = sheet->ended;
    for (struct thread_times *at = least; at < sheet->ended + sheet->ended_count; at++)
        if (thread_times_cpu_ns(at) < thread_times_cpu_ns(least))
            least = at;
    bool replaces = thread_times_cpu_ns(times) > thread_times_cpu_ns(least);
    thread_times_add(&sheet->others, replaces ? least : times);
    if (replaces)
        *least = *times;
}

void thread_times_add(struct thread_times *into, const struct thread_times *times)
{
    into->threads += times->threads;
    into->user_ns += times->user_ns;
    into->kernel_ns += times->kernel_ns;
    into->hidden_ns += times->hidden_ns;
    into->queue_ns += times->queue_ns;
    into->steal_ns += times->steal_ns;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        for (int kind = 0; kind < WAIT_KIND_COUNT; kind++)
            into->waited_ns[rank][kind] += times->waited_ns[rank][kind];
}

static void remove_thread(struct timesheet *sheet, struct thread *thread)
{
    struct thread *moved = sheet->threads[--sheet->thread_count];
    sheet->threads[moved->index = thread->index] = moved;
    id_map_set(&sheet->thread_ids, (uint64_t)moved->times.tid, (uint32_t)moved->index);
    id_map_remove(&sheet->thread_ids, (uint64_t)thread->times.tid);
    free(thread->ran.items);
    free(thread->waited.items);
    free(thread);
}

void timesheet_end(struct timesheet *sheet, struct thread *thread)
{
    /* The other threads are taken to go on as in the last whole window. */
    struct window window = sheet->last_window;
    update_amounts(sheet, thread);
    share_out(sheet, &window, thread, true);
    timesheet_set_state(sheet, thread, THREAD_BLOCKED);
    double hidden_ns = fmax(thread->total.cpu - thread->charged.cpu, 0);
    sheet->hidden_ns += hidden_ns;
    thread->times.hidden_ns = hidden_ns;
    thread->times.queue_ns = thread->charged.queue;
    thread->times.steal_ns = thread->charged.steal;
    keep_times(sheet, &thread->times);
    remove_thread(sheet, thread);
}

void timesheet_finish(struct timesheet *sheet)
{
    timesheet_close_window(sheet);
    while (sheet->thread_count)
        timesheet_end(sheet, sheet->threads[0]);
    holdups_decide(sheet);
}

void timesheet_free(struct timesheet *sheet)
{
    while (sheet->thread_count)
        remove_thread(sheet, sheet->threads[0]);
    free(sheet->threads);
    free(sheet->ended);
    free(sheet->tallies);
    id_map_free(&sheet->thread_ids);
    id_map_free(&sheet->tally_ids);
}
