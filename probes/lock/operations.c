/* One loop for each kind of lock, so that no indirect call adds to an operation's time. */
#include "probes/lock/contend.h"

#include <sched.h>

#include "machine/cpu.h"

#define SPINS_BEFORE_YIELD 4096

const char *const lock_mode_names[] = {"spinlock", "mutex",  "ticket",        "rwlock", "atomic",
                                       "cas",      "mfence", "false-sharing", "padded", NULL};

void contended_init(struct contended *shared, enum lock_mode mode)
{
    if (mode == LOCK_SPINLOCK)
        pthread_spin_init(&shared->spinlock, PTHREAD_PROCESS_PRIVATE);
    else if (mode == LOCK_MUTEX)
        pthread_mutex_init(&shared->mutex, NULL);
    else if (mode == LOCK_RWLOCK)
        pthread_rwlock_init(&shared->rwlock, NULL);
}

void contended_destroy(struct contended *shared, enum lock_mode mode)
{
    if (mode == LOCK_SPINLOCK)
        pthread_spin_destroy(&shared->spinlock);
    else if (mode == LOCK_MUTEX)
        pthread_mutex_destroy(&shared->mutex);
    else if (mode == LOCK_RWLOCK)
        pthread_rwlock_destroy(&shared->rwlock);
}

/* Each step waits for the one before, and the compiler can neither merge steps nor move them out of
 * a critical section. */
static inline uint64_t work(uint64_t value, uint64_t steps)
{
    for (; steps > 0; steps--) {
        value *= UINT64_C(0x9e3779b97f4a7c15);
        __asm__ volatile("" : "+r"(value) : : "memory");
    }
    return value;
}

static inline void raise_count(struct contender *c)
{
    uint64_t count = c->shared->count;
    c->work = work(c->work, c->config->critical);
    c->shared->count = count + 1;
}

static inline void with_spinlock(struct contender *c)
{
    pthread_spin_lock(&c->shared->spinlock);
    raise_count(c);
    pthread_spin_unlock(&c->shared->spinlock);
}

static inline void with_mutex(struct contender *c)
{
    pthread_mutex_lock(&c->shared->mutex);
    raise_count(c);
    pthread_mutex_unlock(&c->shared->mutex);
}

static inline void with_ticket(struct contender *c)
{
    unsigned mine = atomic_fetch_add_explicit(&c->shared->ticket.next, 1, memory_order_relaxed);
    for (unsigned spins = 0;
         atomic_load_explicit(&c->shared->ticket.serving, memory_order_acquire) != mine;) {
        /* The thread whose turn it is may be waiting for this CPU, behind all the others on it. */
        if ((spins += c->threads_on_cpu) >= SPINS_BEFORE_YIELD) {
            sched_yield();
            spins = 0;
            c->has_yielded = true;
        }
        cpu_relax();
    }
    raise_count(c);
    atomic_store_explicit(&c->shared->ticket.serving, mine + 1, memory_order_release);
}

static inline void with_rwlock(struct contender *c)
{
    if (rng_real(&c->rng) < c->config->write_share) {
        pthread_rwlock_wrlock(&c->shared->rwlock);
        c->shared->count_again++;
        raise_count(c);
    } else {
        pthread_rwlock_rdlock(&c->shared->rwlock);
        uint64_t count = c->shared->count;
        c->work = work(c->work, c->config->critical);
        c->torn_reads += count != c->shared->count_again;
        c->reads++;
    }
    pthread_rwlock_unlock(&c->shared->rwlock);
}

static inline void with_atomic(struct contender *c)
{
    c->work = work(c->work, c->config->critical);
    atomic_fetch_add(&c->shared->atomic_count, 1);
}

static inline void with_cas(struct contender *c)
{
    uint64_t seen = atomic_load_explicit(&c->shared->atomic_count, memory_order_relaxed);
    do
        c->work = work(c->work, c->config->critical);
    while (!atomic_compare_exchange_weak(&c->shared->atomic_count, &seen, seen + 1));
}

static inline void with_fence(struct contender *c)
{
    c->work = work(c->work, c->config->critical);
    uint64_t count = atomic_load_explicit(c->own_count, memory_order_relaxed);
    atomic_store_explicit(c->own_count, count + 1, memory_order_relaxed);
#if defined(__x86_64__)
    /* By name: for a C11 fence compilers prefer a locked instruction, which is much cheaper. */
    __asm__ volatile("mfence" : : : "memory");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* Atomic, since plain stores would gather in the store buffer and hide the line's travels. */
static inline void with_own_count(struct contender *c)
{
    c->work = work(c->work, c->config->critical);
    atomic_fetch_add(c->own_count, 1);
}

static inline void with_nothing(struct contender *c)
{
    c->work = work(c->work, c->config->critical);
}

/* On local copies, which stay in registers across the barriers. */
#define LOOP(operation)                                                                            \
    static uint64_t loop_##operation(struct contender *contender, uint64_t count)                  \
    {                                                                                              \
        const struct contend_config config = *contender->config;                                   \
        struct contender local = *contender;                                                       \
        local.config = &config;                                                                    \
        local.has_yielded = false;                                                                 \
        uint64_t left = count;                                                                     \
        for (; left > 0 && !local.has_yielded; left--) {                                           \
            operation(&local);                                                                     \
            local.work = work(local.work, config.noncritical);                                     \
        }                                                                                          \
        local.config = contender->config;                                                          \
        *contender = local;                                                                        \
        return count - left;                                                                       \
    }
LOOP(with_spinlock)
LOOP(with_mutex)
LOOP(with_ticket)
LOOP(with_rwlock)
LOOP(with_atomic)
LOOP(with_cas)
LOOP(with_fence)
LOOP(with_own_count)
LOOP(with_nothing)

static uint64_t (*const loops[LOCK_MODE_COUNT])(struct contender *, uint64_t) = {
    [LOCK_SPINLOCK] = loop_with_spinlock, [LOCK_MUTEX] = loop_with_mutex,
    [LOCK_TICKET] = loop_with_ticket,     [LOCK_RWLOCK] = loop_with_rwlock,
    [LOCK_ATOMIC] = loop_with_atomic,     [LOCK_CAS] = loop_with_cas,
    [LOCK_MFENCE] = loop_with_fence,      [LOCK_FALSE_SHARING] = loop_with_own_count,
    [LOCK_PADDED] = loop_with_own_count,
};

uint64_t contender_run(struct contender *contender, uint64_t count)
{
    return loops[contender->config->mode](contender, count);
}

void contender_work_alone(struct contender *contender, uint64_t count)
{
    loop_with_nothing(contender, count);
}
