/* All of each thread's time. The scheduler says exactly how long a thread ran, queued and was
 * blocked; samples say where. Ten times a second, each amount is shared out among the places at
 * which the thread was seen, so lost or thinned samples change no total. */
#ifndef MB_PROFILE_TIMESHEET_H
#define MB_PROFILE_TIMESHEET_H

#include "profile/id_map.h"
#include "profile/task_files.h"
#include "profile/waits.h"

enum activity {
    DOING_USER,   /* the detail is a site_id */
    DOING_CALL,   /* the detail is the call's name in the call tree */
    DOING_FAULT,  /* a page fault */
    DOING_KERNEL, /* interrupts, or a kernel thread's work */
    DOING_UNSEEN, /* running, but never sampled */
    DOING_WAIT,   /* the detail is the name of what it waits in */
};

/* Which waits held the program up is known only at the end. The time in which none of its threads
 * could run goes to the waits that were under way then, in this order, until it is used up. */
enum wait_rank {
    RANK_CERTAIN, /* counts in full, whatever other threads did */
    RANK_MAIN,    /* the main thread, or one that it joins, waits for a peer or sleeps in a loop */
    RANK_CHILD,   /* the same in a process that the command started */
    RANK_PEER,
    RANK_MAIN_ASLEEP, /* one long sleep, which often only says how long the others are to work */
    RANK_SERVING,     /* waiting for requests, which explains the time, but is idle */
    RANK_BACKGROUND,
    RANK_TIMED,
    RANK_UNEXPLAINED,
    RANK_IDLE,
    RANK_COUNT
};

/* One activity at one stack. */
union place {
    struct {
        uint64_t node : 26, activity : 3, wait : 4, rank : 4, named_by_kernel : 1, detail : 26;
    };
    uint64_t key;
};

struct place_time {
    union place place;
    uint64_t samples;
    double ns;
    double queue_ns, steal_ns; /* lost on the way to running here */
};

struct observation {
    union place place;
    double weight;
    unsigned episodes; /* separate waits at this place */
};

struct observations {
    struct observation *items;
    size_t count;
};

enum thread_state {
    THREAD_RUNNING,
    THREAD_QUEUED,
    THREAD_BLOCKED,
};

/* What is kept of a thread for the result. */
struct thread_times {
    pid_t pid, tid;
    char name[16];
    unsigned threads; /* more than 1 where short-lived ones were put together */
    double user_ns, kernel_ns, queue_ns, steal_ns;
    double hidden_ns; /* on a CPU, where no sample could see it */
    double waited_ns[RANK_COUNT][WAIT_KIND_COUNT];
};

static inline double thread_times_cpu_ns(const struct thread_times *times)
{
    return times->user_ns + times->kernel_ns + times->hidden_ns;
}

void thread_times_add(struct thread_times *into, const struct thread_times *times);

struct amounts {
    double cpu, queue, steal, blocked;
};

struct thread {
    struct thread_times times;
    uint32_t root; /* its name's node in the call tree */
    bool of_kernel;
    bool leads;      /* it is a process's first thread, or such a thread joins it */
    bool takes_work; /* it has been seen to wait for input, or for word from another thread */
    bool of_child;   /* its process is not the one that the user named, or is a shell */

    enum thread_state state;
    bool state_known;
    uint64_t born_ns, since_ns, spent_ns[3];
    uint64_t wakes, samples;
    bool moved; /* it has run since the last snapshot */

    bool in_known_wait;
    union place wait;
    uint64_t condition; /* stands for the futex that it last waited on, or is 0 */
    uint64_t storage_bytes, uses_storage_until_ns; /* as of its last wait for completions */

    /* The rest is the timesheet's own. */
    size_t index;
    struct task_schedule first, last;
    uint64_t spent_at_last_ns[2], settled_wakes, flushed_wakes, calls[2];
    bool has_schedule, has_calls, makes_calls;
    unsigned misses;
    struct amounts total, window, charged;
    uint64_t stalled_mark_ns; /* the timesheet's stalled time when this thread was last settled */
    /* Of its blocked time that is not yet shared out: the part in which no thread could run, in
     * which none was busy, and in which moreover the threads were not just waiting for each other.
     */
    double stalled_ns, slack_ns, overlap_ns;
    struct observations ran, waited;
    union place last_ran;
};

enum sight {
    SIGHT_ALL,  /* perf_event samples user and kernel mode */
    SIGHT_USER, /* it samples only user mode */
    SIGHT_PROC, /* there is only /proc */
};

/* What the threads did together in a tenth of a second. */
struct window {
    double ns, stalled_ns;
    bool one_is_busy;  /* some thread had no time to spare, so it sets the pace */
    bool never_stalls; /* some thread or other could always run */
    double top_duty;   /* the largest share of its life that any thread has spent on a CPU */
    /* A futex on which threads take turns to run one at a time, which makes it a lock; or 0. */
    uint64_t turns_on;
};

struct timesheet {
    enum sight sight;
    bool of_command;
    uint64_t period_ns;

    struct thread **threads;
    size_t thread_count;
    struct id_map thread_ids;
    struct thread_times *ended;
    size_t ended_count;
    struct thread_times others; /* the sum of those that found no room in that list */

    struct place_time *tallies;
    size_t tally_count;
    struct id_map tally_ids;

    size_t active; /* threads that are running or queued */
    uint64_t start_ns, now_ns, window_start_ns;
    uint64_t stalled_ns, stalled_before_window_ns; /* with none active */
    double claimed_ns[RANK_COUNT], claimed_by_locks_ns;
    struct window last_window;
    double window_wanted; /* the mean number of active threads in the last window */

    double hidden_ns; /* CPU time that no sample could see */
    /* Waits that can be counted, because the thread made no other kind at the time. */
    double counted_ns[WAIT_KIND_COUNT], counted_waits[WAIT_KIND_COUNT];
    uint64_t calls[2], calls_until_ns; /* of the read and the write family */

    /* After timesheet_finish: the part of each rank's waits that held the program up. */
    double held_up[RANK_COUNT];
};

/* The threads that were added so far count from this time on. */
void timesheet_start(struct timesheet *sheet, uint64_t now_ns);
/* Moves the clock, which never goes back. */
void timesheet_advance(struct timesheet *sheet, uint64_t now_ns);

struct thread *timesheet_find(const struct timesheet *sheet, pid_t tid);
/* It starts out blocked. A thread that is not `newborn` has a past, which is left out. */
struct thread *timesheet_add(struct timesheet *sheet, pid_t pid, pid_t tid, bool newborn);
void timesheet_set_state(struct timesheet *sheet, struct thread *thread, enum thread_state state);
/* Reads the scheduler's figures. Returns whether the thread has run since the last time. */
bool timesheet_read_schedule(struct timesheet *sheet, struct thread *thread);
/* Settles its time and frees it. The last of `threads` takes its index. */
void timesheet_end(struct timesheet *sheet, struct thread *thread);

struct place_time *timesheet_tally(struct timesheet *sheet, union place place);
void timesheet_saw_running(struct timesheet *sheet, struct thread *thread, union place place);
/* The thread is in a new wait. It is taken to stay there until it next runs. */
void timesheet_saw_wait(struct thread *thread, union place place);
/* Credits the time since the last look to the wait that the thread is known to be in. */
void timesheet_still_waits(struct thread *thread, double ns);

/* Shares out the time since the last call. */
void timesheet_close_window(struct timesheet *sheet);
/* Ends all threads, and decides which waits held the program up. */
void timesheet_finish(struct timesheet *sheet);
void timesheet_free(struct timesheet *sheet);

/* The rest is in holdups.c. */
struct window window_of(const struct timesheet *sheet);

/* How much of a thread's blocked time since it was last shared out counts, if it was spent here. */
struct claim {
    enum wait_kind kind;
    enum wait_rank rank;
    double ns;
};
struct claim claim_of(const struct timesheet *sheet, const struct window *window,
                      const struct thread *thread, const struct observation *observation,
                      bool last);

/* Sets `held_up`. */
void holdups_decide(struct timesheet *sheet);

#endif
