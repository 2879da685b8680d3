#include "base/interrupt.h"

#include <signal.h>
#include <stdio.h>

#include "base/clock.h"

atomic_int interrupt_received;
static _Atomic uint64_t first_received_ns, suspended_ns;
static atomic_bool from_terminal, survives_second, received_again;

/* timeout(1) and job-control shells signal a process and then its group, so a second signal that
 * follows at once is the same request, not impatience. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    uint64_t now = clock_ns(), first = 0;
    if (atomic_compare_exchange_strong(&first_received_ns, &first, now)) {
        atomic_store(&from_terminal, number == SIGINT && info->si_code == SI_KERNEL);
        atomic_store(&interrupt_received, number);
    } else if (now > first + NS_PER_S) {
        if (atomic_load(&survives_second) && !atomic_exchange(&received_again, true))
            return;
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* timeout(1) and systemd follow their SIGTERM with a SIGCONT, though nothing was stopped. */
static void on_continue(int number)
{
    if (!interrupted())
        suspension_note();
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, hangup;
    sigaddset(&action.sa_mask, SIGCONT);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART},
              NULL);
}

void interrupt_survive_second(bool on)
{
    atomic_store(&survives_second, on);
}

bool interrupted_again(void)
{
    return atomic_load(&received_again);
}

void suspension_note(void)
{
    atomic_store(&suspended_ns, clock_ns());
}

bool suspended_since(uint64_t start_ns)
{
    return atomic_load(&suspended_ns) > start_ns;
}

bool interrupted_by_terminal(void)
{
    return atomic_load(&from_terminal);
}

void interrupt_reraise(void)
{
    int number = interrupted();
    if (!number)
        return;
    fflush(NULL);
    signal(number, SIG_DFL);
    raise(number);
}
