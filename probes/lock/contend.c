/* Times contended operations, and checks the count that they protect. */
#include "probes/lock/contend.h"

#include <inttypes.h>
#include <stdlib.h>

#include "machine/ticks.h"

/* Batches grow until the clock between them costs nothing, and no further, so that threads stop
 * together. */
#define BATCH_NS 20000
#define WORK_ALONE_STEPS 100000
/* In version 1, a ticket lock spun as long on a shared CPU as on a CPU of its own. */
#define VERSION_OF_SHARED_TICKETS 2

static const struct metric latency_ns = {"latency_ns", "ns", BETTER_LOWER};
static const struct metric ops_per_s = {"ops_per_s", "1/s", BETTER_HIGHER, .main = true};
static const struct metric fairness = {"fairness", "ratio", BETTER_HIGHER,
                                       .source = SOURCE_DERIVED};
static const struct metric work_ns = {"work_ns", "ns"};

struct job_state {
    _Alignas(FALSE_SHARING_BYTES) struct contended shared;
    _Alignas(FALSE_SHARING_BYTES) _Atomic uint64_t *own_counts;
    size_t count_pitch;
    double *rates;
    double work_ns; /* of one operation's arithmetic, timed alone */
};

static int contend_prepare(struct job *job, struct error *err)
{
    const struct contend_config *config = job->config;
    struct job_state *state = job->state = alloc_isolated(1, sizeof *state);
    state->count_pitch =
        config->mode == LOCK_FALSE_SHARING ? 1 : FALSE_SHARING_BYTES / sizeof(uint64_t);
    state->own_counts = alloc_isolated(job->worker_count * state->count_pitch, sizeof(uint64_t));
    state->rates = alloc_zeroed(job->worker_count, sizeof *state->rates);
    contended_init(&state->shared, config->mode);
    return 0;
}

static int contend_attach(struct worker *w, struct error *err)
{
    struct job_state *state = w->job->state;
    struct contender *contender = w->state = alloc_isolated(1, sizeof *contender);
    *contender = (struct contender){.config = w->job->config,
                                    .shared = &state->shared,
                                    .own_count = &state->own_counts[w->index * state->count_pitch],
                                    .rng = rng_seeded(w->job->spec->options.seed, w->index),
                                    .threads_on_cpu = w->binding->threads_on_cpu,
                                    .work = 1};
    return 0;
}

static void contend_reset(struct worker *w)
{
    struct job_state *state = w->job->state;
    struct contender *contender = w->state;
    contender->reads = contender->torn_reads = 0;
    atomic_store(contender->own_count, 0);
    if (w->index != 0)
        return;
    state->shared.count = state->shared.count_again = 0;
    atomic_store(&state->shared.atomic_count, 0);
    uint64_t steps = contender->config->critical + contender->config->noncritical;
    if (steps > 0) {
        uint64_t start = clock_ns(), count = WORK_ALONE_STEPS / steps + 1;
        contender_work_alone(contender, count);
        state->work_ns = (double)(clock_ns() - start) / (double)count;
    }
}

static int contend_run(struct worker *w, struct error *err)
{
    uint64_t batch = 1, now = w->start_ns;
    /* It would only lengthen the queue of those that are trying to finish. */
    if (now >= w->deadline_ns)
        return 0;
    do {
        uint64_t before = now, left = w->quota - w->tally.ops, count = batch < left ? batch : left;
        w->tally.ops += contender_run(w->state, count);
        now = clock_ns();
        if (now - before < BATCH_NS)
            batch *= 2;
        else if (now - before > 4 * BATCH_NS)
            batch = batch / 2 + 1;
    } while (worker_continues_at(w, now));
    return 0;
}

static void contend_verify(const struct job *job, struct result *result)
{
    struct job_state *state = job->state;
    uint64_t count = state->shared.count + atomic_load(&state->shared.atomic_count);
    uint64_t expected = 0, torn_reads = 0;
    for (unsigned i = 0; i < job->worker_count; i++) {
        const struct contender *contender = job->workers[i].state;
        count += atomic_load(contender->own_count);
        expected += job->workers[i].tally.ops - contender->reads;
        torn_reads += contender->torn_reads;
    }
    if (!result_ok(result))
        return;
    fields_set_count(result->check, "count", count);
    fields_set_count(result->check, "expected", expected);
    if (count != expected)
        result_fail(result, "the protected count is %" PRIu64 " after %" PRIu64 " additions", count,
                    expected);
    if (torn_reads > 0)
        result_fail(result, "%" PRIu64 " readers held the lock together with a writer", torn_reads);
}

double contend_fairness(const double *rates, unsigned count)
{
    double sum = 0, squares = 0;
    for (unsigned i = 0; i < count; i++) {
        sum += rates[i];
        squares += rates[i] * rates[i];
    }
    double index = sum * sum / (count * squares);
    return index > 1 ? 1 : index;
}

static void contend_report(const struct sample *sample, struct numbers *metrics)
{
    const struct job *job = sample->job;
    const struct job_state *state = job->state;
    /* With a deadline the times are equal and the counts differ; with a count, the reverse. */
    const struct contend_config *config = job->config;
    unsigned idle = 0;
    for (unsigned i = 0; i < job->worker_count; i++) {
        const struct worker *w = &job->workers[i];
        if (config->mode == LOCK_TICKET && w->binding->threads_on_cpu > 1)
            job->result->workload_version = VERSION_OF_SHARED_TICKETS;
        idle += w->start_ns >= w->deadline_ns;
        state->rates[i] = w->tally.ops ? (double)w->tally.ops / (double)w->elapsed_ns : 0;
    }
    if (idle > 0)
        result_warn(job->result, "idle_threads",
                    "%u of the %u threads got no turn on their CPU before a sample ended, so fewer "
                    "contended than were asked for; use fewer threads, or a longer --timeout",
                    idle, job->worker_count);
    numbers_sample(metrics, &latency_ns, sample->thread_ns / (double)sample->tally.ops);
    numbers_sample(metrics, &ops_per_s, (double)sample->tally.ops / sample->wall_ns * 1e9);
    numbers_sample(metrics, &fairness, contend_fairness(state->rates, job->worker_count));
    if (state->work_ns > 0)
        numbers_sample(metrics, &work_ns, state->work_ns);
}

static int contend_finish(const struct job *job, struct result *result, struct error *err)
{
    json_object_del(result->params, "pages"); /* a lock lies wherever the allocator put it */
    ticks_report(&result->metrics);
    return 0;
}

static void contend_detach(struct worker *w)
{
    free(w->state);
}

static void contend_release(struct job *job)
{
    const struct contend_config *config = job->config;
    struct job_state *state = job->state;
    if (!state)
        return;
    contended_destroy(&state->shared, config->mode);
    free((void *)state->own_counts);
    free(state->rates);
    free(state);
}

const struct probe contend_probe = {
    .name = "lock",
    .version = 1,
    .op_name = "op",
    .phases = (const struct phase[]){{"contend", contend_run}, {0}},
    .prepare = contend_prepare,
    .attach = contend_attach,
    .reset = contend_reset,
    .verify = contend_verify,
    .report = contend_report,
    .finish = contend_finish,
    .detach = contend_detach,
    .release = contend_release,
};
