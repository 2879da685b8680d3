#include "probes/survey/busy_cpus.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "base/random.h"
#include "harness/usable.h"
#include "machine/limits.h"

#define STACK_BYTES (2 * MIB)

/* Real arithmetic, because a hypervisor takes the CPU away from a loop of pause instructions. */
static void *spin(void *argument)
{
    const atomic_bool *stop = argument;
    for (volatile uint64_t state = 1; !atomic_load_explicit(stop, memory_order_relaxed);)
        state = mix64(state);
    return NULL;
}

/* Returns 0 or an error number. */
static int add_thread(struct busy_cpus *busy, unsigned cpu)
{
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    cpu_set_t *set = alloc_zeroed(1, size);
    CPU_SET_S(cpu, size, set);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setaffinity_np(&attributes, size, set);
    int cause = pthread_create(&thread, &attributes, spin, &busy->stop);
    pthread_attr_destroy(&attributes);
    free(set);
    if (cause)
        return error_of_thread_start(cause);
    APPEND(busy->threads, busy->count, thread);
    return pthread_setschedparam(thread, SCHED_IDLE, &(struct sched_param){0});
}

int busy_cpus_start(struct busy_cpus *busy, const struct topology *topology,
                    const struct run_options *options, struct error *err)
{
    struct usable usable;
    struct placement placement;
    if (usable_find(topology, options, &usable, err) < 0)
        return -1;
    free(usable.cpus);
    unsigned count =
        options->threads && options->threads < usable.count ? options->threads : usable.count;
    /* Any more would use up a cgroup's quota, and leave the measurements almost none of it. */
    double quota = limits_cpu_quota();
    if (quota > 0 && quota < count)
        count = (unsigned)quota;
    if (count == 0)
        return 0;
    if (placement_plan(topology, options, count, &placement, err) < 0)
        return -1;
    /* The threads inherit a mask that leaves every signal to the main thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = 0;
    for (unsigned i = 0; i < count && !cause; i++)
        cause = add_thread(busy, placement.bindings[i].cpu);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    placement_free(&placement);
    if (!cause)
        return 0;
    busy_cpus_stop(busy);
    errno = cause;
    return error_errno(err, ERR_MACHINE, "cannot run threads under SCHED_IDLE");
}

void busy_cpus_stop(struct busy_cpus *busy)
{
    atomic_store(&busy->stop, true);
    for (; busy->count; busy->count--)
        pthread_join(busy->threads[busy->count - 1], NULL);
    free(busy->threads);
    busy->threads = NULL;
}
