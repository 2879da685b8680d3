#include "probes/bench/loop.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "harness/meter.h"

#define STACK_BYTES (8 * MIB) /* as much as a main thread usually has */
#define GUARD_BYTES MIB
/* The time between two readings of the clock, long enough to make their cost vanish. */
#define RUN_NS 100000.0
#define MOST_GROWTH 4
#define MOST_ITERATIONS 1e12

__attribute__((format(printf, 3, 0))) static void
conclude(struct mb_bench *b, enum loop_outcome outcome, const char *format, va_list args)
{
    if (b->outcome != LOOP_FINE)
        return;
    b->outcome = outcome;
    vsnprintf(b->reason, sizeof b->reason, format, args);
}

void mb_fail(struct mb_bench *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    conclude(b, LOOP_FAILED, format, args);
    va_end(args);
}

void mb_skip(struct mb_bench *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    conclude(b, LOOP_SKIPPED, format, args);
    va_end(args);
}

uint64_t mb_arg(struct mb_bench *b, const char *name)
{
    const struct argument *argument = case_argument(b->item, name);
    if (argument)
        return argument->value;
    if (!strcmp(name, "seed"))
        return b->worker->job->spec->options.seed;
    if (!strcmp(name, "threads"))
        return mb_thread_count(b);
    mb_fail(b, "it has no argument named %s; declare it with MB_BENCH_WITH", name);
    return 1; /* safer than 0 as a size or a divisor */
}

unsigned mb_thread_index(const struct mb_bench *b)
{
    return b->worker->index;
}

unsigned mb_thread_count(const struct mb_bench *b)
{
    return b->worker->job->worker_count;
}

void mb_set_bytes(struct mb_bench *b, uint64_t bytes)
{
    b->bytes = bytes;
}

void mb_set_items(struct mb_bench *b, uint64_t items)
{
    b->items = items;
}

static void tally_run(struct mb_bench *b, uint64_t now_ns)
{
    b->timed_ns += now_ns - b->run_start_ns;
    b->worker->tally.ops += b->run_iterations;
    b->all_iterations += b->run_iterations;
    b->end_ns = now_ns;
}

static bool sample_continues(const struct mb_bench *b)
{
    return b->end_ns - b->start_ns < b->sample_ns && b->outcome == LOOP_FINE &&
           !worker_stopped(b->worker);
}

/* Goes back to the runner. Returns true when it wants another sample, and false at the end. */
static bool await_sample(struct mb_bench *b)
{
    swapcontext(&b->own, &b->runner);
    b->timed_ns = b->batches = b->runs = 0;
    b->start_ns = b->end_ns = clock_ns();
    if (b->must_end)
        b->state = LOOP_ENDED;
    return !b->must_end;
}

static uint64_t misuse(struct mb_bench *b, const char *reason)
{
    mb_fail(b, "%s", reason);
    b->state = LOOP_ENDED;
    return 0;
}

static uint64_t next_in_batch(struct mb_bench *b, uint64_t now_ns)
{
    if (b->state == LOOP_TIMING) {
        meter_pause_counters(b->worker->meter);
        tally_run(b, now_ns);
        b->batches++;
        b->state = LOOP_AFTER_BATCH;
        return 0;
    }
    if (b->state != LOOP_BEFORE_BATCH)
        return misuse(b, "each call of mb_batch must be followed by one MB_LOOP");
    b->state = LOOP_TIMING;
    meter_resume_counters(b->worker->meter);
    b->run_start_ns = clock_ns();
    return b->run_iterations;
}

uint64_t mb_loop_next(struct mb_bench *b)
{
    uint64_t now_ns = clock_ns();
    if (b->in_batches)
        return next_in_batch(b, now_ns);
    if (b->state == LOOP_ENDED)
        return misuse(b, "it has a second MB_LOOP; make that a benchmark of its own");
    if (b->state == LOOP_TIMING) {
        double growth = fmin(MOST_GROWTH, RUN_NS / (double)(now_ns - b->run_start_ns + 1));
        b->recent_ns[b->runs++ % RECENT_RUNS] =
            (double)(now_ns - b->run_start_ns) / (double)b->run_iterations;
        tally_run(b, now_ns);
        b->run_iterations =
            (uint64_t)fmin(ceil(growth * (double)b->run_iterations), MOST_ITERATIONS);
        b->run_start_ns = now_ns;
        if (sample_continues(b))
            return b->run_iterations;
        meter_pause_counters(b->worker->meter);
    }
    if (!await_sample(b))
        return 0;
    b->state = LOOP_TIMING;
    meter_resume_counters(b->worker->meter);
    b->start_ns = b->run_start_ns = clock_ns();
    return b->run_iterations;
}

int mb_batch(struct mb_bench *b, uint64_t iterations)
{
    if (!iterations)
        return (int)misuse(b, "a batch needs at least one iteration");
    if (b->state != LOOP_NOT_REACHED && b->state != LOOP_AFTER_BATCH)
        return (int)misuse(b, "each call of mb_batch must be followed by one whole MB_LOOP");
    b->in_batches = true;
    if ((b->state == LOOP_NOT_REACHED || !sample_continues(b)) && !await_sample(b))
        return 0;
    b->run_iterations = iterations;
    b->state = LOOP_BEFORE_BATCH;
    return 1;
}

/* makecontext passes only ints. */
static void call_function(unsigned high, unsigned low)
{
    struct mb_bench *b = (struct mb_bench *)(uintptr_t)((uint64_t)high << 32 | low);
    b->item->benchmark->function(b);
    if (b->state == LOOP_NOT_REACHED)
        mb_fail(b, "it returned without reaching an MB_LOOP, so nothing was timed");
    else if (b->state != LOOP_ENDED)
        mb_fail(b, "it left its loop early, by break or return, so its iterations are not known");
    b->returned = true;
}

static void resume(struct mb_bench *b)
{
    if (b->stack && !b->returned)
        swapcontext(&b->runner, &b->own);
}

int loop_start(struct mb_bench *b, struct error *err)
{
    char *stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return error_errno(err, ERR_MACHINE, "cannot make a stack for %s", b->item->name);
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    b->stack = stack;
    b->run_iterations = 1;
    getcontext(&b->own);
    b->own.uc_stack = (stack_t){.ss_sp = (char *)b->stack + GUARD_BYTES, .ss_size = STACK_BYTES};
    b->own.uc_link = &b->runner;
    makecontext(&b->own, (void (*)(void))call_function, 2, (unsigned)((uint64_t)(uintptr_t)b >> 32),
                (unsigned)(uintptr_t)b);
    resume(b);
    return 0;
}

void loop_sample(struct mb_bench *b, uint64_t sample_ns)
{
    b->sample_ns = sample_ns;
    meter_pause_counters(b->worker->meter);
    resume(b);
}

void loop_finish(struct mb_bench *b)
{
    b->must_end = true;
    resume(b);
    if (b->stack)
        munmap(b->stack, GUARD_BYTES + STACK_BYTES);
    b->stack = NULL;
}
