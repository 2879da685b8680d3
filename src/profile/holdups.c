/* Tells the waits that hold a program up from those that do not. */
#include <math.h>

#include "profile/timesheet.h"

#define BUSY 0.85
/* A thread does the program's work, and not its housekeeping, if it is on a CPU for this much of
 * its life, and for a tenth as much as the busiest thread. */
#define WORKING_DUTY 0.02
#define RECURRING_EPISODES 3
/* Blocking and waking can cost a thread this much CPU time in a VM, which is no work of its own. */
#define WAKE_NS 30e3

static double duty_of(const struct timesheet *sheet, const struct thread *thread)
{
    return thread->total.cpu / fmax((double)(sheet->now_ns - thread->born_ns), 1);
}

static double active_ns(const struct thread *thread)
{
    return thread->window.cpu + thread->window.queue + thread->window.steal;
}

static double share_waiting_for(const struct thread *thread, enum wait_kind kind)
{
    double all = 0, of_kind = 0;
    for (size_t i = 0; i < thread->waited.count; i++) {
        all += thread->waited.items[i].weight;
        if (thread->waited.items[i].place.wait == kind)
            of_kind += thread->waited.items[i].weight;
    }
    return all > 0 ? of_kind / all : 0;
}

/* Threads that share a semaphore or a condition variable as a lock do nearly all of the work and
 * the waking, and yet only one of them runs at a time. In a pool, another thread wakes to feed
 * them; or, if it shares their CPU, it never blocks and waits for that CPU instead. */
static uint64_t find_turns(const struct timesheet *sheet, const struct window *window)
{
    const struct thread *busiest = NULL;
    for (size_t i = 0; i < sheet->thread_count; i++)
        if (!busiest || sheet->threads[i]->window.cpu > busiest->window.cpu)
            busiest = sheet->threads[i];
    if (!busiest || !busiest->condition)
        return 0;
    double cpu[2] = {0}, wakes[2] = {0}, wanted_ns[2] = {0}, runners = 0;
    for (size_t i = 0; i < sheet->thread_count; i++) {
        const struct thread *thread = sheet->threads[i];
        bool shares = thread->condition == busiest->condition;
        cpu[shares] += thread->window.cpu;
        wakes[shares] += (double)(thread->wakes - thread->settled_wakes);
        wanted_ns[shares] += active_ns(thread);
        runners += shares && thread->wakes > thread->settled_wakes;
    }
    bool takes_turns = runners >= 2 && wakes[1] >= 4 && wakes[1] >= 4 * wakes[0] &&
                       cpu[1] >= 4 * cpu[0] && cpu[1] <= 1.25 * window->ns &&
                       wanted_ns[1] >= window->ns / 2 && wanted_ns[1] >= 4 * wanted_ns[0];
    return takes_turns ? busiest->condition : 0;
}

struct window window_of(const struct timesheet *sheet)
{
    struct window window = {(double)(sheet->now_ns - sheet->window_start_ns),
                            (double)(sheet->stalled_ns - sheet->stalled_before_window_ns)};
    for (size_t i = 0; i < sheet->thread_count; i++) {
        const struct thread *thread = sheet->threads[i];
        double busy_ns =
            active_ns(thread) + thread->window.blocked * share_waiting_for(thread, WAIT_STORAGE);
        window.one_is_busy |= busy_ns >= BUSY * window.ns;
        if (thread->born_ns <= sheet->window_start_ns)
            window.top_duty = fmax(window.top_duty, duty_of(sheet, thread));
    }
    window.never_stalls = window.stalled_ns <= (1 - BUSY) * window.ns;
    window.turns_on = find_turns(sheet, &window);
    return window;
}

static enum wait_rank rank_of(const struct timesheet *sheet, const struct thread *thread,
                              enum wait_kind kind, bool recurs)
{
    /* A command's first thread is waited for by the user. A service's is not. */
    bool leads = thread->leads && (sheet->of_command || recurs);
    if (kind == WAIT_REQUESTS)
        return RANK_SERVING;
    if (!sheet->of_command && !thread->wakes)
        return RANK_IDLE;
    switch (kind) {
    case WAIT_PIPE: /* most pipes of a child lead to another child, whose waits come first */
        if (leads)
            return thread->of_child ? RANK_PEER : RANK_MAIN;
        return recurs ? RANK_PEER : RANK_BACKGROUND;
    case WAIT_SOCKET:
        if (leads)
            return thread->of_child ? RANK_CHILD : RANK_MAIN;
        return recurs ? RANK_PEER : RANK_BACKGROUND;
    case WAIT_TIMER:
        /* A housekeeping thread only ever sleeps. One that also takes work sleeps within a job. */
        if (!leads)
            return recurs && thread->takes_work ? RANK_PEER : RANK_BACKGROUND;
        return thread->of_child ? RANK_CHILD : recurs ? RANK_MAIN : RANK_MAIN_ASLEEP;
    case WAIT_TIMED_CONDITION:
        return leads || (recurs && sheet->of_command) ? RANK_TIMED : RANK_IDLE;
    case WAIT_CONDITION:
    case WAIT_OTHER:
        return leads ? RANK_UNEXPLAINED : RANK_IDLE;
    default:
        return RANK_IDLE;
    }
}

struct claim claim_of(const struct timesheet *sheet, const struct window *window,
                      const struct thread *thread, const struct observation *observation, bool last)
{
    enum wait_kind kind = observation->place.wait;
    double all_ns = thread->total.blocked - thread->charged.blocked, duty = duty_of(sheet, thread);
    bool recurs = observation->episodes >= RECURRING_EPISODES;
    bool works = recurs && duty >= WORKING_DUTY && duty >= window->top_duty / 10;
    if (thread->of_kernel)
        return (struct claim){kind, RANK_IDLE};
    if ((kind == WAIT_CONDITION || kind == WAIT_TIMED_CONDITION) && window->turns_on &&
        thread->condition == window->turns_on)
        return (struct claim){WAIT_LOCK, RANK_CERTAIN, all_ns};
    /* A lock that an otherwise idle thread gets only as it ends was a signal to stop. */
    bool needs_lock = !last || recurs || thread->leads || duty >= WORKING_DUTY;
    if (kind == WAIT_STORAGE || (kind == WAIT_LOCK && needs_lock))
        return (struct claim){kind, RANK_CERTAIN, all_ns};
    /* Workers that each wait most of the time are slow, though one or another is often running. */
    double work_ns = thread->total.cpu - (double)thread->wakes * WAKE_NS;
    if (works && kind == WAIT_TIMER &&
        work_ns >= WORKING_DUTY * (double)(sheet->now_ns - thread->born_ns))
        return (struct claim){kind, RANK_CERTAIN, fmin(all_ns, thread->slack_ns)};
    if (works && kind == WAIT_SOCKET)
        return (struct claim){kind, RANK_CERTAIN, fmin(all_ns, thread->overlap_ns)};
    return (struct claim){kind, rank_of(sheet, thread, kind, recurs),
                          fmin(all_ns, thread->stalled_ns)};
}

void holdups_decide(struct timesheet *sheet)
{
    double left_ns = (double)sheet->stalled_ns;
    for (enum wait_rank rank = RANK_CERTAIN; rank < RANK_IDLE; rank++) {
        /* A lock's holder may itself be waiting, so a wait for the lock explains a stall only after
         * the likelier waits have had their turn. */
        if (rank == RANK_SERVING)
            left_ns -= sheet->claimed_by_locks_ns;
        /* A small remainder is the time that woken threads took to get going. */
        if (rank == RANK_BACKGROUND && left_ns < (double)sheet->stalled_ns / 3)
            left_ns = 0;
        double claimed_ns = sheet->claimed_ns[rank];
        sheet->held_up[rank] = claimed_ns > 0 ? fmin(fmax(left_ns, 0) / claimed_ns, 1) : 0;
        left_ns -= claimed_ns;
    }
    sheet->held_up[RANK_CERTAIN] = 1;
    sheet->held_up[RANK_SERVING] = 0;
}
