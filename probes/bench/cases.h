/* The benchmarks that a program has registered, and the cases that their arguments make. */
#ifndef MB_PROBES_BENCH_CASES_H
#define MB_PROBES_BENCH_CASES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "lib/mb.h"

#define MAX_ARGUMENTS 8
#define MAX_CASES 10000 /* of one benchmark */

struct user_benchmark {
    const char *name, *arguments;
    void (*function)(struct mb_bench *);
    bool optimized;
    struct user_benchmark *next;
};

struct argument {
    char name[32];
    uint64_t value;
};

/* A benchmark with one value for each of its arguments. */
struct bench_case {
    const struct user_benchmark *benchmark;
    char *name; /* lookup/size=4K */
    struct argument arguments[MAX_ARGUMENTS];
    size_t argument_count;
};

struct bench_cases {
    struct bench_case *items;
    size_t count;
};

/* Appends a case for each combination of the benchmark's arguments. The last varies fastest. */
int cases_add(struct bench_cases *cases, const struct user_benchmark *benchmark, struct error *err);
/* Appends those of every registered benchmark. */
int cases_add_registered(struct bench_cases *cases, struct error *err);
void cases_free(struct bench_cases *cases);
/* NULL if the case has no such argument. */
const struct argument *case_argument(const struct bench_case *item, const char *name);

#endif
