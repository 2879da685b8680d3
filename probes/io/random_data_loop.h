/* The loop that makes random data. A file for each instruction set defines MAKE, the function's
 * name, and VECTOR_BYTES, and includes this. All of them give the same bytes. */
#include <string.h>

#include "probes/io/random_data.h"

#define VECTORS_IN_STEP (RANDOM_STEP_BYTES / VECTOR_BYTES)

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));

void MAKE(struct random_source *data, char *out, size_t bytes)
{
    const char *table = (const char *)data->table;
    uint64_t stride = rng_next(&data->rng), salt = rng_next(&data->rng);
    vector keys[VECTORS_IN_STEP];
    memcpy(keys, data->keys, sizeof keys);
#pragma GCC unroll 4
    for (size_t i = 0; i < VECTORS_IN_STEP; i++)
        keys[i] += salt;
    for (size_t at = 0; at < bytes; at += RANDOM_STEP_BYTES) {
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTORS_IN_STEP; i++) {
            vector words;
            memcpy(&words, table + at + i * VECTOR_BYTES, sizeof words);
            words ^= keys[i];
            keys[i] += stride;
            memcpy(out + at + i * VECTOR_BYTES, &words, sizeof words);
        }
    }
}
