/* Random data with the 16-byte vectors that every supported CPU has, and the choice of wider ones.
 */
#define MAKE random_data_make_portable
#define VECTOR_BYTES 16
#include "probes/io/random_data_loop.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "machine/cpu.h"

void random_data_seed(struct random_source *data, struct rng rng)
{
    for (size_t i = 0; i < COUNT_OF(data->table); i++)
        data->table[i] = rng_next(&rng);
    for (size_t i = 0; i < COUNT_OF(data->keys); i++)
        data->keys[i] = rng_next(&rng);
    data->rng = rng;
    data->make = random_data_make_portable;
#if defined(__x86_64__)
    if (cpu_has(CPU_AVX2))
        data->make = random_data_make_avx2;
#endif
}

void random_data_fill(struct random_source *data, char *buffer, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += RANDOM_TABLE_BYTES)
        data->make(data, buffer + at, smaller(bytes - at, RANDOM_TABLE_BYTES));
}
