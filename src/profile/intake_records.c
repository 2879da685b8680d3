#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "profile/intake.h"
#include "profile/records.h"

/* The x86 instruction leaves its return address in rcx, where it stays until the next one runs. */
static bool at_system_call(struct profile *profile, const struct registers *registers,
                           const struct call_stack *stack)
{
#ifdef __x86_64__
    enum {
        REGISTER_RCX = 2
    };
    return registers->value[REGISTER_RCX] == registers->pc;
#else
    return symbols_follows_system_call(profile->symbols, stack->frames[0]);
#endif
}

/* Where the kernel does not name the call, libc's function for it does. */
static uint32_t name_of_wrapper(struct profile *profile, const struct call_stack *stack)
{
    static const char *const prefixes[] = {"_", "GI_", "libc_"};
    const struct location *location = symbols_locate(profile->symbols, stack->frames[0]);
    const struct source_frame *frame = &location->frames[location->frame_count - 1];
    const char *name = frame->function;
    if (frame->own || !frame->named)
        return 0;
    for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes);) {
        bool has_it = text_starts_with(name, prefixes[i]);
        name += has_it ? strlen(prefixes[i]) : 0;
        i = has_it ? 0 : i + 1;
    }
    return strcmp(name, "syscall") == 0 ? 0 : call_tree_name(&profile->tree, name);
}

static union place place_in_kernel(struct profile *profile, const struct sample_body *body,
                                   const struct call_stack *stack, uint32_t node)
{
    struct call_tree *tree = &profile->tree;
    struct kernel_work work = {0};
    for (size_t i = body->kernel_frame_count; i-- > 0;) {
        /* A return address can lie just past its function's end. */
        const char *name = kernel_symbols_name(&profile->kernel, body->kernel_frames[i] - (i > 0));
        if (name)
            kernel_work_add(&work, name);
        if (i == 0 || (name && !call_tree_is_full(tree)))
            node = call_tree_child(tree, node, NODE_KERNEL,
                                   call_tree_name(tree, name ? name : "[kernel]"));
    }
    bool in_call = work.in_call || (stack && at_system_call(profile, &body->registers, stack));
    /* Without names, an entry to the kernel that is no system call is most often a fault. */
    bool fault = profile->kernel.count ? work.fault : stack && !in_call;
    union place place = {.node = node, .activity = DOING_KERNEL};
    if (work.storage)
        place.wait = WAIT_STORAGE;
    if (fault) {
        place.activity = DOING_FAULT;
    } else if (in_call) {
        place.activity = DOING_CALL;
        place.named_by_kernel = work.call != NULL;
        place.detail = work.call ? call_tree_name(tree, work.call)
                       : stack   ? name_of_wrapper(profile, stack)
                                 : 0;
    }
    return place;
}

static void take_sample(struct profile *profile, struct thread *thread,
                        const struct sample_head *sample)
{
    struct sample_body body;
    struct call_stack stack;
    bool timer = !sample->fault_address;
    thread->samples += timer;
    profile->samples += timer;
    if (!sample_read_body(sample, &body))
        return;
    bool has_stack = body.has_registers && !thread->of_kernel;
    uint32_t node = thread->root;
    if (has_stack) {
        symbols_unwind(profile->symbols, thread->times.pid, &body.registers, body.stack,
                       body.stack_bytes, &stack);
        node = call_tree_add(&profile->tree, node, &stack);
    }
    union place place = {.node = node, .activity = DOING_FAULT};
    if (!timer) {
        timesheet_tally(&profile->sheet, place)->samples++;
        return;
    }
    if (!has_stack ||
        (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
        place = place_in_kernel(profile, &body, has_stack ? &stack : NULL, node);
        if (place.named_by_kernel)
            call_rates_saw(&profile->rates, profile->tree.names.items[place.detail],
                           thread->times.tid);
    } else if (at_system_call(profile, &body.registers, &stack)) {
        /* The kernel returns with interrupts off, so this sample was due in the call. */
        place.activity = DOING_CALL;
        place.detail = name_of_wrapper(profile, &stack);
    } else {
        place.activity = DOING_USER;
        place.detail = hot_code_add(
            profile->hot, &(struct user_sample){thread->times.pid, thread->times.tid, sample->cpu,
                                                sample->time_ns, &body.registers, &stack,
                                                body.stack, body.stack_bytes});
    }
    timesheet_saw_running(&profile->sheet, thread, place);
}

static void take_switch(struct profile *profile, struct thread *thread, enum thread_state state)
{
    thread->wakes += thread->state == THREAD_BLOCKED && thread->state_known;
    thread->state_known = thread->moved = true;
    thread->in_known_wait = false;
    timesheet_set_state(&profile->sheet, thread, state);
}

static void take_fork(struct profile *profile, const struct thread *parent,
                      const struct task_record *record)
{
    struct thread *stale = timesheet_find(&profile->sheet, (pid_t)record->tid);
    if (stale == parent)
        return;
    if (stale) /* the record of its end was lost, or it was listed as the watch began */
        profile_end_thread(profile, stale);
    take_switch(profile,
                profile_add_thread(profile, (pid_t)record->pid, (pid_t)record->tid, parent),
                THREAD_QUEUED);
}

static void take_comm(struct profile *profile, const struct comm_record *record)
{
    struct thread *thread = timesheet_find(&profile->sheet, (pid_t)record->tid);
    if (!thread)
        return;
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        symbols_exec(profile->symbols, thread->times.pid);
    profile_name_thread(profile, thread, record->name);
}

static void take_lost(struct profile *profile, const struct lost_record *record)
{
    profile->lost_records += record->count;
    for (size_t i = 0; i < profile->sheet.thread_count; i++) {
        profile->sheet.threads[i]->state_known = false;
        profile->sheet.threads[i]->moved = true;
    }
}

static void take_record(struct profile *profile, const struct perf_event_header *record, pid_t self)
{
    const struct sample_head *sample = (const void *)record;
    struct record_trailer who =
        record->type == PERF_RECORD_SAMPLE
            ? (struct record_trailer){sample->pid, sample->tid, sample->time_ns}
            : *record_trailer(record);
    bool is_switch =
        record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    bool leaves = is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    timesheet_advance(&profile->sheet, who.time_ns);
    if (record->type == PERF_RECORD_LOST)
        take_lost(profile, (const void *)record);
    /* These are the idle task, a task in another namespace or at its very end, and the profiler. */
    if ((pid_t)who.pid <= 0 || (pid_t)who.tid <= 0 || (pid_t)who.pid == self)
        return;
    struct thread *thread = timesheet_find(&profile->sheet, (pid_t)who.tid);
    if (!thread && (leaves || record->type == PERF_RECORD_EXIT))
        return;
    if (!thread)
        thread = profile_add_thread(profile, (pid_t)who.pid, (pid_t)who.tid, NULL);
    if (leaves) {
        bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        take_switch(profile, thread, preempted ? THREAD_QUEUED : THREAD_BLOCKED);
        return;
    }
    /* Whatever else a thread records, it does while it runs. */
    if (thread->state != THREAD_RUNNING || !thread->state_known)
        take_switch(profile, thread, THREAD_RUNNING);
    const struct mmap2_record *map = (const void *)record;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(profile, thread, sample);
        break;
    case PERF_RECORD_MMAP2:
        symbols_map(
            profile->symbols, thread->times.pid,
            &(struct code_mapping){map->start, map->length, map->offset, map->inode, map->path});
        break;
    case PERF_RECORD_COMM:
        take_comm(profile, (const void *)record);
        break;
    case PERF_RECORD_FORK:
        take_fork(profile, thread, (const void *)record);
        break;
    case PERF_RECORD_EXIT:
        profile_end_thread(profile, thread);
        break;
    default:
        break;
    }
}

void intake_records(struct profile *profile, struct record_batch batch)
{
    pid_t self = getpid();
    profile->has_records |= batch.size > 0;
    for (const char *at = batch.bytes; at < batch.bytes + batch.size;) {
        const struct perf_event_header *record = (const void *)at;
        take_record(profile, record, self);
        at += record->size;
    }
    timesheet_advance(&profile->sheet, batch.until_ns);
}
