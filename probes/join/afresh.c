/* The passes of total_time_s, in which a kernel knows nothing but its tables. It gathers their
 * statistics, designs its indexes from them, and assumes that keys are unique until its build meets
 * one twice. Only address space is set aside beforehand; every page is faulted in on first use,
 * and given back before the pass ends. */
#include "probes/join/probe.h"

static void forget(struct join_state *state, const struct query *real)
{
    state->known = (struct query){real->shape, .unique = true, .outer_rows = real->outer_rows};
    for (unsigned i = 0; i < real->shape->inner_count; i++)
        state->known.inners[i].table.rows = real->inners[i].table.rows;
    atomic_store(&state->saw_repeated_key, false);
}

static void merge_statistics(const struct job *job, struct query *known)
{
    const struct join_config *config = job->config;
    for (unsigned inner = 0; inner < known->shape->inner_count; inner++) {
        struct partial_statistics whole = join_thread_at(job, 0)->statistics[inner];
        for (unsigned i = 1; i < job->worker_count; i++)
            statistics_merge(&whole, &join_thread_at(job, i)->statistics[inner]);
        known->inners[inner].statistics = statistics_finish(&whole);
    }
    /* The labels of a column are part of its type, as those of an ENUM are. */
    query_set_strides(known, (unsigned)dictionary_count(config->query->outer_labels));
}

/* The first thread designs, and each then lays out its own buffers. */
static bool design_together(struct worker *w)
{
    const struct join_config *config = w->job->config;
    struct join_state *state = w->job->state;
    if (w->index == 0) {
        struct join_config design = join_configure(&state->known, config->kernel,
                                                   config->cache_bytes, w->job->worker_count);
        join_adopt_design(w->job, &design);
    }
    if (!worker_barrier(w))
        return false;
    join_place_partitions(w);
    return true;
}

int join_start_afresh(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    const struct query *query = config->query;
    struct join_state *state = w->job->state;
    struct join_thread *thread = w->state;
    for (unsigned i = 0; i < query->shape->inner_count; i++) {
        struct rows share = join_share_of(w, &query->inners[i].table.rows);
        thread->statistics[i] =
            statistics_gather(config->matcher, &share, &query->shape->inners[i]);
    }
    if (!worker_barrier(w))
        return 0;
    if (w->index == 0) {
        state->is_afresh = true;
        forget(state, query);
        merge_statistics(w->job, &state->known);
    }
    design_together(w);
    return 0;
}

void join_end_afresh(struct worker *w)
{
    struct join_state *state = w->job->state;
    struct join_thread *thread = w->state;
    /* Until the barrier, the other threads are reading this one's sums. */
    if (!state->is_afresh || !worker_barrier(w))
        return;
    region_discard_part(&state->memory, state->memory.bytes, w->index, w->job->worker_count);
    region_discard_part(&thread->memory, thread->memory.bytes, 0, 1);
}

bool join_must_build_again(struct worker *w)
{
    struct join_state *state = w->job->state;
    if (!state->is_afresh || !worker_barrier(w) || !atomic_load(&state->saw_repeated_key))
        return false;
    /* A hash table has counted the repeats. A dense map has lost them. */
    bool any_dense = false;
    for (unsigned i = 0; i < state->known.shape->inner_count; i++)
        any_dense |= state->indexes[i].kind == INDEX_DENSE;
    if (!worker_barrier(w))
        return false;
    if (w->index == 0)
        state->known.unique = false;
    return any_dense && design_together(w);
}
