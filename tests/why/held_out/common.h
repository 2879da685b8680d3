#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB ((size_t)1 << 20)

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline int before(double time)
{
    return seconds_now() < time;
}

/* A macro, so that its time belongs to the caller in an unoptimised build too. */
#define NEXT_RANDOM(state) (((state) = (state)*6364136223846793005U + 1442695040888963407U) >> 24)

static inline void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static inline void *filled(size_t bytes, int value)
{
    void *memory = malloc(bytes);
    require(memory != NULL, "malloc");
    return memset(memory, value, bytes);
}

/* About a millisecond of work in registers. */
static inline uint64_t collatz_steps(uint64_t first)
{
    uint64_t steps = 0;
    for (uint64_t start = first; start < first + 3000; start++)
        for (uint64_t n = start; n > 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}
