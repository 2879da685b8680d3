/* Generated keys: one function for each distribution. */
#include "data/key_generator.h"

#include <endian.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"

#define ROWS_BETWEEN_INTERRUPT_CHECKS (UINT64_C(1) << 20)
#define ZIPF_PREFIX "zipf:"
#define ZIPF_DEFAULT_EXPONENT 1.0
#define ZIPF_LARGEST_EXPONENT 10.0
#define CLUSTER_MEAN_ROWS 4

const char *const key_distribution_names[] = {"uniform", "zipf",       "clustered",
                                              "sorted",  "sequential", NULL};

struct generator {
    struct key_shape shape;
    struct rng rng;
    struct zipf zipf;
    uint64_t salt;
    bool numbered;   /* a group's key is its number */
    uint64_t opened; /* groups that have had their one guaranteed row */
    uint64_t key;    /* of the row before */
};

static inline uint64_t key_of_group(const struct generator *g, uint64_t group)
{
    return g->numbered ? group : mix64(group + g->salt);
}

/* Selection sampling: picks exactly `groups` of the rows, every choice of them equally likely.
 * Each of these opens a group, which is what makes the number of groups exact. */
static inline bool opens_group(struct generator *g, uint64_t row)
{
    return rng_below(&g->rng, g->shape.rows - row) < g->shape.groups - g->opened;
}

/* Without a branch, since no predictor can learn a random choice. */
static inline uint64_t choose(bool first, uint64_t a, uint64_t b)
{
    return b ^ ((a ^ b) & -(uint64_t)first);
}

static inline uint64_t uniform_key(struct generator *g, uint64_t row)
{
    bool opens = opens_group(g, row);
    uint64_t group = choose(opens, g->opened, rng_below(&g->rng, g->shape.groups));
    g->opened += opens;
    return key_of_group(g, group);
}

static inline uint64_t zipf_key(struct generator *g, uint64_t row)
{
    return key_of_group(g, opens_group(g, row) ? g->opened++ : zipf_next(&g->zipf, &g->rng));
}

static inline uint64_t clustered_key(struct generator *g, uint64_t row)
{
    uint64_t opened = g->opened;
    uint64_t fresh = uniform_key(g, row);
    bool breaks = rng_below(&g->rng, CLUSTER_MEAN_ROWS) == 0;
    g->key = choose(breaks | (g->opened != opened) | (row == 0), fresh, g->key);
    return g->key;
}

/* Each group has a stretch of the 64-bit range to itself, and a random key within it. */
static inline uint64_t sorted_key(struct generator *g, uint64_t row)
{
    if (row == 0 || opens_group(g, row)) {
        uint64_t stretch = g->numbered ? 1 : UINT64_MAX / g->shape.groups;
        g->key = g->opened++ * stretch + rng_below(&g->rng, stretch);
    }
    return g->key;
}

static inline uint64_t sequential_key(struct generator *g, uint64_t row)
{
    if (g->key == g->shape.groups)
        g->key = 0;
    return g->key++;
}

/* Inlined with `next`, so that the generator stays in registers. */
static inline __attribute__((always_inline)) void
fill(struct generator g, uint64_t (*next)(struct generator *, uint64_t), uint64_t *keys)
{
    for (uint64_t row = 0; row < g.shape.rows; row++) {
        if (row % ROWS_BETWEEN_INTERRUPT_CHECKS == 0 && interrupted())
            return;
        keys[row] = next(&g, row);
    }
}

static void generate(const struct key_shape *shape, bool numbered, uint64_t *keys)
{
    if (shape->rows == 0)
        return;
    struct generator g = {.shape = *shape, .rng = rng_seeded(shape->seed, 0), .numbered = numbered};
    g.salt = rng_next(&g.rng);
    switch (shape->distribution) {
    case DISTRIBUTION_UNIFORM:
        fill(g, uniform_key, keys);
        break;
    case DISTRIBUTION_ZIPF:
        g.zipf = zipf_over(shape->groups, shape->exponent);
        fill(g, zipf_key, keys);
        break;
    case DISTRIBUTION_CLUSTERED:
        fill(g, clustered_key, keys);
        break;
    case DISTRIBUTION_SORTED:
        fill(g, sorted_key, keys);
        break;
    case DISTRIBUTION_SEQUENTIAL:
        fill(g, sequential_key, keys);
        break;
    }
}

void keys_generate(const struct key_shape *shape, uint64_t *keys)
{
    generate(shape, false, keys);
}

void keys_generate_numbers(const struct key_shape *shape, uint64_t *numbers)
{
    generate(shape, true, numbers);
    if (shape->rows == 0 || shape->distribution == DISTRIBUTION_SORTED ||
        shape->distribution == DISTRIBUTION_SEQUENTIAL)
        return;
    /* Groups are opened in ascending order, which would show in their numbers. */
    struct permutation order = permutation_seeded(shape->groups, shape->seed);
    for (uint64_t row = 0; row < shape->rows && !interrupted(); row++)
        numbers[row] = permutation_at(&order, numbers[row]);
}

int key_distribution_parse(const char *text, struct key_shape *shape, struct error *err)
{
    int index = DISTRIBUTION_ZIPF;
    double exponent = ZIPF_DEFAULT_EXPONENT;
    if (text_starts_with(text, ZIPF_PREFIX)) {
        if (parse_real(text + strlen(ZIPF_PREFIX), &exponent, err) < 0)
            return -1;
        if (exponent <= 0 || exponent > ZIPF_LARGEST_EXPONENT)
            return error_set(err, ERR_INPUT,
                             "the exponent must be above 0 and at most %g, as in zipf:1.2",
                             ZIPF_LARGEST_EXPONENT);
    } else if (parse_choice(text, key_distribution_names, &index, err) < 0) {
        return -1;
    }
    shape->distribution = (enum key_distribution)index;
    shape->exponent = exponent;
    return 0;
}

uint64_t keys_fold(uint64_t *keys, uint64_t rows, uint64_t groups)
{
    uint64_t mask = two_to_the(bits_for(2 * rows + 1)) - 1, distinct = 0;
    struct {
        uint64_t key, number; /* from 1, in the order of first appearance */
    } *seen = alloc_zeroed(mask + 1, sizeof *seen);
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t at = mix64(keys[row]) & mask;
        while (seen[at].number && seen[at].key != keys[row])
            at = (at + 1) & mask;
        seen[at].key = keys[row];
        seen[at].number = seen[at].number ? seen[at].number : ++distinct;
        /* The first keys get a group each, and later ones join any, so that no order appears. */
        uint64_t number = seen[at].number;
        keys[row] = mix64(number <= groups ? number : 1 + scale_below(mix64(number), groups));
    }
    free(seen);
    return smaller(distinct, groups);
}

int keys_save(const char *path, const uint64_t *keys, uint64_t rows, struct error *err)
{
    struct atomic_file file;
    if (atomic_file_open(&file, path, err) < 0)
        return -1;
    uint64_t batch[8192];
    for (uint64_t row = 0; row < rows && !ferror(file.stream) && !interrupted();) {
        size_t count = 0;
        while (count < COUNT_OF(batch) && row < rows)
            batch[count++] = htole64(keys[row++]);
        fwrite(batch, sizeof *batch, count, file.stream);
    }
    if (!interrupted())
        return atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    return 0;
}
