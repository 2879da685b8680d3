/* Picks the loops that this CPU can run. */
#include "probes/cpu/loops.h"

#include <stddef.h>

#include "machine/cpu.h"

#if defined(__x86_64__) || defined(__aarch64__)
#include <sys/auxv.h>

loop_function loop_add_chain, loop_add_spread, loop_multiply_chain, loop_multiply_spread,
    loop_divide_chain, loop_divide_spread, loop_fma_chain, loop_fma_spread, loop_float_chain,
    loop_float_spread, loop_forward_chain, loop_partial_forward_chain, loop_blocked_forward_chain,
    loop_branches, loop_window, loop_fma_128;
void flush_lines(uint64_t count, void *const *addresses);

#if defined(__x86_64__)
loop_function loop_unfused_128, loop_fma_256, loop_fma_512;

static bool has_fma(void)
{
    return __builtin_cpu_supports("fma");
}

unsigned vector_loops_find(struct vector_loop loops[MOST_VECTOR_LOOPS])
{
    if (!has_fma()) {
        loops[0] = (struct vector_loop){"sse2", 128, 2, loop_unfused_128};
        return 1;
    }
    loops[0] = (struct vector_loop){"scalar", 64, 2, loop_fma_spread};
    loops[1] = (struct vector_loop){"sse2", 128, 4, loop_fma_128};
    loops[2] = (struct vector_loop){"avx2", 256, 8, loop_fma_256};
    loops[3] = (struct vector_loop){"avx512", 512, 16, loop_fma_512};
    return cpu_has(CPU_AVX512) ? 4 : 3;
}
#else
loop_function loop_fma_sve;
unsigned sve_doubles(void);

static bool has_fma(void)
{
    return true;
}

unsigned vector_loops_find(struct vector_loop loops[MOST_VECTOR_LOOPS])
{
    loops[0] = (struct vector_loop){"scalar", 64, 2, loop_fma_spread};
    loops[1] = (struct vector_loop){"neon", 128, 4, loop_fma_128};
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
        return 2;
    loops[2] = (struct vector_loop){"sve", 64 * sve_doubles(), 2 * sve_doubles(), loop_fma_sve};
    return 3;
}
#endif

bool core_loops_find(struct core_loops *loops)
{
    *loops = (struct core_loops){
        .add_chain = loop_add_chain,
        .add_spread = loop_add_spread,
        .multiply_chain = loop_multiply_chain,
        .multiply_spread = loop_multiply_spread,
        .divide_chain = loop_divide_chain,
        .divide_spread = loop_divide_spread,
        .fma_chain = has_fma() ? loop_fma_chain : NULL,
        .fma_spread = has_fma() ? loop_fma_spread : NULL,
        .float_chain = loop_float_chain,
        .float_spread = loop_float_spread,
        .forward_chain = loop_forward_chain,
        .partial_forward_chain = loop_partial_forward_chain,
        .blocked_forward_chain = loop_blocked_forward_chain,
        .branches = loop_branches,
        .window = loop_window,
        .flush = flush_lines,
    };
    return true;
}

#else
bool core_loops_find(struct core_loops *loops)
{
    return false;
}

unsigned vector_loops_find(struct vector_loop loops[MOST_VECTOR_LOOPS])
{
    return 0;
}
#endif
