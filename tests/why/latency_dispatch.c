// expect: memory_latency dispatch
// The load that misses is part of a call instruction, so its samples land in the handlers.
#include "held_out/common.h"

#define HANDLERS (16 * MIB)
typedef uint64_t handler(uint64_t state);

static uint64_t on_read(uint64_t state)
{
    return state * 6364136223846793005U + 1;
}

static uint64_t on_write(uint64_t state)
{
    return state * 6364136223846793005U + 77;
}

static uint64_t dispatch(handler *const *handlers, uint64_t state)
{
    for (int i = 0; i < 10000; i++)
        state = handlers[(state >> 30) % HANDLERS](state);
    return state;
}

int main(void)
{
    handler **handlers = filled(HANDLERS * sizeof *handlers, 0);
    for (size_t i = 0; i < HANDLERS; i++)
        handlers[i] = i % 1000 ? on_read : on_write;
    uint64_t state = 1;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        state = dispatch(handlers, state);
    free(handlers);
    return state == 0;
}
