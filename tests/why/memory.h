/* What the programs that stress memory, or only seem to, have in common. */
#ifndef MB_TESTS_WHY_MEMORY_H
#define MB_TESTS_WHY_MEMORY_H

#include <string.h>
#include <sys/mman.h>

#include "waiting.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
/* More than one core can keep in cache. */
#define LARGE (256 * MIB)
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

/* Huge pages make the start quick, so that it is not the first cause. */
APART void *filled(size_t bytes, int byte)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, byte, bytes);
}

/* The work gets its full time after the set-up, and at least twice as long as that took. */
static double begun_s;
__attribute__((constructor)) static void note_beginning(void)
{
    begun_s = now_s();
}

INLINED void begin_work(void)
{
    double set_up_s = now_s() - begun_s;
    end_s = end_s - begun_s > 2 * set_up_s ? end_s + set_up_s : now_s() + 2 * set_up_s;
}

#define NEXT_RANDOM(state)                                                                         \
    ((state) = (state)*6364136223846793005u + 1442695040888963407u, (state) >> 24)

#endif
