/* The timed loops of mb cpu. They are in assembly, so that no compiler or flag changes the work. */
#ifndef MB_PROBES_CPU_LOOPS_H
#define MB_PROBES_CPU_LOOPS_H

#define LOOP_OPS 96      /* the instructions under test in one round of a loop */
#define LOOP_DIVIDES 8   /* the same for divisions, which are much slower */
#define LOOP_BRANCHES 32 /* and for branches */
#define MOST_FILLERS 1024

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

/* `rounds` is at least 1. A loop that needs no argument ignores it. */
typedef void loop_function(uint64_t rounds, void *argument);

/* A generator of the bits that a loop branches on: state = state * multiplier + increment. Each
 * round uses the upper half of the state. */
struct branch_bits {
    uint64_t state, multiplier, increment;
};

/* The argument of the window loop. Each round loads from both chains of pointers, with this many
 * filler instructions after each load. */
struct window_walk {
    void *first, *second;
    uint64_t fillers;
};

/* In a chain, each instruction needs the result of the one before. In a spread, none does. */
struct core_loops {
    loop_function *add_chain, *add_spread;
    loop_function *multiply_chain, *multiply_spread;
    /* The chain has one more one-cycle instruction for each division, to restore the dividend. */
    loop_function *divide_chain, *divide_spread;
    loop_function *fma_chain, *fma_spread;     /* scalar; NULL if the CPU has no FMA */
    loop_function *float_chain, *float_spread; /* scalar multiplications, which every CPU has */
    /* Chains of a store and a load from 16 bytes at the argument. The load reads what was stored,
     * its upper half, or more than was stored. A core that renames memory needs no forwarding for
     * the first. */
    loop_function *forward_chain, *partial_forward_chain, *blocked_forward_chain;
    loop_function *branches; /* takes a struct branch_bits */
    loop_function *window;   /* takes a struct window_walk */
    /* Removes the lines that these addresses lie in from every cache, and waits until that is done.
     */
    void (*flush)(uint64_t count, void *const *addresses);
};

/* False on an architecture for which there are no loops. */
bool core_loops_find(struct core_loops *loops);

/* A loop of independent double-precision operations on one kind of register. */
struct vector_loop {
    const char *isa;
    unsigned bits;
    unsigned flops; /* of one instruction */
    loop_function *run;
};

#define MOST_VECTOR_LOOPS 4

/* Those that this CPU can run, the narrowest first. Returns how many there are. */
unsigned vector_loops_find(struct vector_loop loops[MOST_VECTOR_LOOPS]);
#endif

#endif
