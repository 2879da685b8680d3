/* Holds one thread's reads and writes to their limits. After a stall it lets the thread catch up,
 * so that a whole run reaches a limit if the target can. */
#ifndef MB_PROBES_IO_LIMITER_H
#define MB_PROBES_IO_LIMITER_H

#include <math.h>

#include "base/clock.h"
#include "base/random.h"
#include "probes/io/settings.h"

/* Each array is by OP_READ and OP_WRITE. */
struct limiter {
    double ns_per_io[2], ns_per_byte[2]; /* 0 without a limit */
    double due_ns[2];                    /* from start_ns; infinite for what is never done */
    uint64_t start_ns;
    bool poisson;
    struct rng rng;
};

static inline struct limiter limiter_for(const struct io_settings *settings, struct rng rng)
{
    struct limiter limiter = {.poisson = settings->poisson, .rng = rng};
    for (enum io_operation op = OP_READ; op <= OP_WRITE; op++) {
        const struct io_limit *limit = &settings->limits[op];
        limiter.ns_per_io[op] = limit->iops > 0 ? 1e9 / limit->iops : 0;
        limiter.ns_per_byte[op] = limit->bytes_per_s > 0 ? 1e9 / limit->bytes_per_s : 0;
        limiter.due_ns[op] = settings_do(settings, op) ? 0 : INFINITY;
    }
    return limiter;
}

static inline void limiter_start(struct limiter *limiter, uint64_t now_ns)
{
    limiter->start_ns = now_ns;
    for (enum io_operation op = OP_READ; op <= OP_WRITE; op++)
        if (isfinite(limiter->due_ns[op]))
            limiter->due_ns[op] = 0;
}

/* When the next read or write may be issued. */
static inline uint64_t limiter_next_ns(const struct limiter *limiter)
{
    double read = limiter->due_ns[OP_READ], write = limiter->due_ns[OP_WRITE];
    double due = read < write ? read : write;
    return limiter->start_ns + (uint64_t)(due < 0x1p62 ? due : 0x1p62);
}

/* In a mix of which one direction may go ahead now: `wanted` if that may, and else the other. */
static inline enum io_operation limiter_choose(const struct limiter *limiter,
                                               enum io_operation wanted, uint64_t now_ns)
{
    if (limiter->due_ns[wanted] < (double)(now_ns - limiter->start_ns + 1))
        return wanted;
    return wanted == OP_READ ? OP_WRITE : OP_READ;
}

static inline void limiter_charge(struct limiter *limiter, const struct io_request *request)
{
    enum io_operation op = request->operation;
    double gap = fmax(limiter->ns_per_io[op], limiter->ns_per_byte[op] * request->bytes);
    limiter->due_ns[op] += limiter->poisson ? -gap * log1p(-rng_real(&limiter->rng)) : gap;
}

#endif
