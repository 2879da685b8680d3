// expect: true_sharing deposit
// Two threads fight over a spin lock and the balance beside it.
#include "memory.h"

static struct {
    int locked;
    long balance;
} account;

APART void deposit(void)
{
    for (int i = 0; i < 10000; i++) {
        while (__atomic_exchange_n(&account.locked, 1, __ATOMIC_ACQUIRE))
            continue;
        account.balance++;
        __atomic_store_n(&account.locked, 0, __ATOMIC_RELEASE);
    }
}

static void *work(void *unused)
{
    while (has_time())
        deposit();
    return NULL;
}

int main(void)
{
    run_threads(work, 2);
}
