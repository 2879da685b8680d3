/* Data that no file system or drive can compress or deduplicate, made about as fast as memset.
 *
 * Each 4 KiB is one random table, XORed with keys that change from word to word and are drawn
 * afresh for every 4 KiB. Writing slices of a random pool would cost nothing, but would repeat
 * itself in any window that is larger than the pool. */
#ifndef MB_PROBES_IO_RANDOM_DATA_H
#define MB_PROBES_IO_RANDOM_DATA_H

#include <stddef.h>

#include "base/random.h"

#define RANDOM_TABLE_BYTES 4096
/* One step makes this much, with a key of its own for each word. */
#define RANDOM_STEP_BYTES 64

struct random_source {
    _Alignas(RANDOM_STEP_BYTES) uint64_t table[RANDOM_TABLE_BYTES / sizeof(uint64_t)];
    uint64_t keys[RANDOM_STEP_BYTES / sizeof(uint64_t)];
    struct rng rng;
    /* Makes a whole number of steps, and at most the table's length. */
    void (*make)(struct random_source *, char *out, size_t bytes);
};

void random_data_seed(struct random_source *data, struct rng rng);
/* The buffer needs room for `bytes` rounded up to a whole step. */
void random_data_fill(struct random_source *data, char *buffer, size_t bytes);

/* The loop of random_data_loop.h, for each instruction set. */
void random_data_make_portable(struct random_source *data, char *out, size_t bytes);
void random_data_make_avx2(struct random_source *data, char *out, size_t bytes);

#endif
