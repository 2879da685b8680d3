#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "process/process_table.h"
#include "profile/descriptors.h"
#include "profile/intake.h"

static bool serves(struct profile *profile, const struct thread *thread)
{
    struct watched_process *process = profile_process(profile, thread);
    uint64_t now_ns = profile->sheet.now_ns;
    if (!process->serves && now_ns >= process->next_listen_check_ns) {
        /* A server's worker, which closed its own copy of the socket, is a server too. */
        process->serves = process_listens(process->pid) ||
                          (process_runs_same_program(process->pid, process->parent) &&
                           process_listens(process->parent));
        process->next_listen_check_ns = now_ns + (now_ns - thread->born_ns) / 2 + NS_PER_S / 10;
    }
    return process->serves;
}

/* Without perf_event, nothing tells of a process's new mappings or of its exec. */
static void refresh_from_proc(struct profile *profile, struct thread *thread)
{
    struct watched_process *process = profile_process(profile, thread);
    struct task_status status;
    uint64_t now_ns = profile->sheet.now_ns;
    if (now_ns < process->next_maps_ns)
        return;
    symbols_exec(profile->symbols, process->pid);
    symbols_attach(profile->symbols, process->pid);
    process->next_maps_ns = now_ns + (now_ns - thread->born_ns) / 4;
    if (task_read_status(process->pid, thread->times.tid, &status))
        profile_name_thread(profile, thread, status.name);
}

/* No frame lies between the system call and the program's own code, so no name can tell a lock. */
static bool lacks_library_frames(struct profile *profile, const struct call_stack *stack)
{
    return stack->count < 2 || symbols_locate(profile->symbols, stack->frames[1])->frames[0].own;
}

/* Has the thread itself sent I/O to a device lately? A wait for completions is otherwise that of an
 * idle helper, or of an event loop whose io_uring serves sockets and timers. */
static bool uses_storage(const struct timesheet *sheet, struct thread *thread)
{
    uint64_t bytes = task_storage_bytes(thread->times.pid, thread->times.tid);
    if (thread->storage_bytes && bytes > thread->storage_bytes)
        thread->uses_storage_until_ns = sheet->now_ns + NS_PER_S / 10;
    thread->storage_bytes = bytes;
    return sheet->now_ns < thread->uses_storage_until_ns;
}

static void take_wait(struct profile *profile, struct thread *thread,
                      const struct thread_snapshot *snapshot)
{
    struct wait wait = wait_of_snapshot(snapshot);
    uint32_t node = thread->root;
    bool on_condition = wait.kind == WAIT_CONDITION || wait.kind == WAIT_TIMED_CONDITION;
    profile->snapshots++;
    profile->denied_snapshots += snapshot->denied;
    if (snapshot->pc) {
        struct registers registers = registers_from_sp_and_pc(snapshot->sp, snapshot->pc);
        struct call_stack stack;
        if (profile->sheet.sight == SIGHT_PROC)
            refresh_from_proc(profile, thread);
        symbols_unwind(profile->symbols, thread->times.pid, &registers, snapshot->stack,
                       snapshot->stack_bytes, &stack);
        node = call_tree_add(&profile->tree, node, &stack);
        if (on_condition && (stack_is_in_lock(profile->symbols, &stack) ||
                             (wait.like_rwlock && lacks_library_frames(profile, &stack))))
            wait.kind = WAIT_LOCK;
    }
    if (on_condition)
        thread->condition = wait.condition;
    if (wait.for_completions && !uses_storage(&profile->sheet, thread))
        wait.kind = serves(profile, thread) ? WAIT_REQUESTS : WAIT_OTHER;
    bool on_peer = wait.kind == WAIT_SOCKET || wait.kind == WAIT_PIPE;
    if (on_peer && wait.for_any && serves(profile, thread))
        wait.kind = WAIT_REQUESTS;
    thread->takes_work |= on_peer || wait.kind == WAIT_REQUESTS || wait.kind == WAIT_CONDITION;
    struct thread *joined = wait.joined ? timesheet_find(&profile->sheet, wait.joined) : NULL;
    if (joined && thread->leads)
        joined->leads = true;
    timesheet_saw_wait(thread, (union place){.node = node,
                                             .activity = DOING_WAIT,
                                             .wait = wait.kind,
                                             .detail = call_tree_name(&profile->tree, wait.what)});
}

static bool needs_snapshot(struct profile *profile, struct thread *thread)
{
    if (profile->sheet.sight == SIGHT_PROC)
        return timesheet_read_schedule(&profile->sheet, thread) || thread->moved ||
               !thread->in_known_wait;
    if (thread->of_kernel && thread->state_known)
        return false;
    /* The records are already a little old, so any thread that switches may be blocked by now. */
    return thread->moved || (thread->state == THREAD_BLOCKED && !thread->in_known_wait);
}

/* False if the thread is gone and no record will say so. */
static bool snapshot_thread(struct profile *profile, struct thread *thread,
                            struct thread_snapshot *snapshot)
{
    bool has_records = profile->sheet.sight != SIGHT_PROC && thread->state_known;
    enum snapshot_state state =
        thread_snapshot_take(snapshot, thread->times.pid, thread->times.tid);
    thread->moved = thread->in_known_wait = false;
    if (state == SNAPSHOT_GONE)
        return has_records;
    if (!has_records)
        timesheet_set_state(&profile->sheet, thread,
                            state == SNAPSHOT_BLOCKED ? THREAD_BLOCKED : THREAD_RUNNING);
    thread->state_known = true;
    if (state == SNAPSHOT_BLOCKED)
        take_wait(profile, thread, snapshot);
    return true;
}

void intake_snapshots(struct profile *profile, double ns)
{
    struct thread_snapshot snapshot;
    profile->paused_ns += ns;
    profile->wait_period_ns += (ns - profile->wait_period_ns) * ns / profile->paused_ns;
    for (size_t i = profile->sheet.thread_count; i-- > 0;) {
        struct thread *thread = profile->sheet.threads[i];
        if (needs_snapshot(profile, thread) && !snapshot_thread(profile, thread, &snapshot))
            profile_end_thread(profile, thread);
        else if (thread->in_known_wait)
            timesheet_still_waits(thread, ns);
    }
}

static void add_if_new(struct profile *profile, pid_t pid, pid_t tid, const struct thread *parent)
{
    struct task_status status;
    if (!timesheet_find(&profile->sheet, tid) && task_read_status(pid, tid, &status) &&
        status.state != 'Z' && status.state != 'X')
        profile_name_thread(profile, profile_add_thread(profile, pid, tid, parent), status.name);
}

void intake_newcomers(struct profile *profile)
{
    for (size_t i = 0; i < profile->sheet.thread_count; i++) {
        const struct thread *thread = profile->sheet.threads[i];
        struct id_list threads = {0}, children = {0};
        if (thread->times.pid == thread->times.tid)
            process_list_threads(thread->times.pid, &threads);
        for (size_t j = 0; j < threads.count; j++)
            add_if_new(profile, thread->times.pid, (pid_t)threads.ids[j], thread);
        task_list_children(thread->times.pid, thread->times.tid, &children);
        for (size_t j = 0; j < children.count; j++)
            add_if_new(profile, (pid_t)children.ids[j], (pid_t)children.ids[j], thread);
        free(threads.ids);
        free(children.ids);
    }
}
