/* What a run keeps of its I/Os. */
#include "probes/io/record.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/alloc.h"

static uint64_t smaller_unless_unset(uint64_t a, uint64_t b)
{
    return a && a < b ? a : b;
}

static uint64_t greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

void record_merge(struct record *into, const struct record *from)
{
    into->start_ns = smaller_unless_unset(into->start_ns, from->start_ns);
    into->end_ns = greatest(into->end_ns, from->end_ns);
    into->process_cpu_at_start_ns =
        smaller_unless_unset(into->process_cpu_at_start_ns, from->process_cpu_at_start_ns);
    into->process_cpu_at_end_ns =
        greatest(into->process_cpu_at_end_ns, from->process_cpu_at_end_ns);
    into->load.busy_share = fmax(into->load.busy_share, from->load.busy_share);
    into->load.queued_share = fmax(into->load.queued_share, from->load.queued_share);
    into->load.cpu_ns += from->load.cpu_ns;
    into->first_start_ns = smaller_unless_unset(into->first_start_ns, from->first_start_ns);
    for (size_t i = 0; i < COUNT_OF(into->bytes); i++) {
        into->bytes[i] += from->bytes[i];
        into->bytes_ever[i] += from->bytes_ever[i];
        into->charged.bytes[i] += from->charged.bytes[i];
        into->charged_ever.bytes[i] += from->charged_ever.bytes[i];
    }
    into->restarts += from->restarts;
    into->restart_ns = greatest(into->restart_ns, from->restart_ns);
    into->end_sync_ns = greatest(into->end_sync_ns, from->end_sync_ns);
    into->zero_checks += from->zero_checks;
    into->zero_blocks += from->zero_blocks;
    into->exchanges += from->exchanges;
    into->emptying_exchanges += from->emptying_exchanges;
    into->failed_ios += from->failed_ios;
    into->bad_blocks += from->bad_blocks;
    into->verified_blocks += from->verified_blocks;
    if (into->first_error.kind == ERR_NONE)
        into->first_error = from->first_error;
    for (size_t i = 0; i < TIMING_COUNT; i++)
        histogram_merge(&into->timings[i], &from->timings[i]);
}

/* Pages of seconds that a run never reaches are never touched, and so take no memory. */
void seconds_open(struct seconds *seconds, size_t capacity)
{
    *seconds = (struct seconds){alloc_zeroed(capacity, sizeof *seconds->items), capacity, 1};
    pthread_rwlock_init(&seconds->lock, NULL);
}

void seconds_close(struct seconds *seconds)
{
    pthread_rwlock_destroy(&seconds->lock);
    free(seconds->items);
}

void second_merge(struct second *sum, const struct second *second)
{
    __atomic_fetch_add(&sum->ios, second->ios, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->bytes[OP_READ], second->bytes[OP_READ], __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->bytes[OP_WRITE], second->bytes[OP_WRITE], __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->latency_sum_ns, second->latency_sum_ns, __ATOMIC_RELAXED);
    uint64_t known = 0;
    while (known < second->latency_max_ns &&
           !__atomic_compare_exchange_n(&sum->latency_max_ns, &known, second->latency_max_ns, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void merge_neighbours(struct seconds *seconds)
{
    for (size_t i = 1; i < seconds->capacity; i++) {
        second_merge(&seconds->items[i / 2], &seconds->items[i]);
        seconds->items[i] = (struct second){0};
    }
    seconds->width *= 2;
}

void seconds_add(struct seconds *seconds, size_t index, const struct second *second)
{
    pthread_rwlock_rdlock(&seconds->lock);
    if (index / seconds->width >= seconds->capacity) {
        pthread_rwlock_unlock(&seconds->lock);
        pthread_rwlock_wrlock(&seconds->lock);
        while (index / seconds->width >= seconds->capacity)
            merge_neighbours(seconds);
    }
    second_merge(&seconds->items[index / seconds->width], second);
    pthread_rwlock_unlock(&seconds->lock);
}
