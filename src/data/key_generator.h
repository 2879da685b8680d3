/* Columns of 64-bit keys with an exact number of groups. A seed gives the same keys everywhere. */
#ifndef MB_DATA_KEY_GENERATOR_H
#define MB_DATA_KEY_GENERATOR_H

#include <stdint.h>

#include "base/error.h"

enum key_distribution {
    DISTRIBUTION_UNIFORM,    /* random keys in random order, all about as frequent */
    DISTRIBUTION_ZIPF,       /* the same, but the r-th key is drawn in proportion to r^-exponent */
    DISTRIBUTION_CLUSTERED,  /* short runs of one key, which may come back later */
    DISTRIBUTION_SORTED,     /* ascending, so that each group is one run */
    DISTRIBUTION_SEQUENTIAL, /* 0, 1, 2 and so on up to the last group, over and over */
};
extern const char *const key_distribution_names[]; /* ends with NULL */

struct key_shape {
    uint64_t rows, groups; /* groups is from 1 to rows, or 0 with no rows */
    enum key_distribution distribution;
    double exponent; /* of DISTRIBUTION_ZIPF */
    uint64_t seed;
};

/* Reads a distribution's name, or zipf:EXPONENT, into the shape. */
int key_distribution_parse(const char *text, struct key_shape *shape, struct error *err);

/* Every group gets at least one row. Stops early on an interrupt. */
void keys_generate(const struct key_shape *shape, uint64_t *keys);
/* The same, but each key is the number of its group, from 0 up to the shape's groups. */
void keys_generate_numbers(const struct key_shape *shape, uint64_t *numbers);

/* Maps the keys, in place, onto at most `groups` others. Equal keys stay equal, so runs and
 * frequent keys survive. Returns how many groups there now are. It is for small inputs. */
uint64_t keys_fold(uint64_t *keys, uint64_t rows, uint64_t groups);

/* Raw and little-endian: a .u64 file. It appears whole or not at all. */
int keys_save(const char *path, const uint64_t *keys, uint64_t rows, struct error *err);

#endif
