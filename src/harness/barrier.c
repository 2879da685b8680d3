#include "harness/team.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/cpu.h"

#define BROKEN 1U
#define SPIN_NS 200000 /* longer than a sleeping thread takes to wake in a VM */

static void wake_all(struct barrier *barrier)
{
    if (atomic_load(&barrier->sleepers))
        syscall(SYS_futex, &barrier->state, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

bool barrier_wait(struct barrier *barrier)
{
    unsigned entered = atomic_load(&barrier->state), state;
    if (entered & BROKEN)
        return false;
    if (atomic_fetch_add(&barrier->arrived, 1) + 1 == barrier->parties) {
        atomic_store(&barrier->arrived, 0);
        atomic_fetch_add(&barrier->state, 2);
        wake_all(barrier);
        return true;
    }
    uint64_t spin_until = barrier->spin ? clock_ns() + SPIN_NS : 0;
    while ((state = atomic_load(&barrier->state)) == entered) {
        if (clock_ns() < spin_until) {
            cpu_relax();
            continue;
        }
        atomic_fetch_add(&barrier->sleepers, 1);
        syscall(SYS_futex, &barrier->state, FUTEX_WAIT_PRIVATE, entered, NULL, NULL, 0);
        atomic_fetch_sub(&barrier->sleepers, 1);
    }
    /* A round that was completed counts, even if a faster thread has broken the next one. */
    return (state & ~BROKEN) != entered;
}

void barrier_break(struct barrier *barrier)
{
    atomic_fetch_or(&barrier->state, BROKEN);
    wake_all(barrier);
}

void barrier_mend(struct barrier *barrier)
{
    atomic_store(&barrier->arrived, 0);
    atomic_fetch_and(&barrier->state, ~BROKEN);
}
