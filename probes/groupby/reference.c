/* The checksum adds up a hash of each group's keys, and a hash of those keys with each aggregate.
 *
 * A sum of doubles depends on the order of its terms, so it is only known to lie in an interval.
 * Where all of the interval rounds to one number of KEPT_BITS bits, that number goes into the
 * checksum. The few other intervals, such as those of sums that cancel, are kept and looked up. */
#include "probes/groupby/reference.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "data/column_set.h"

#define KEPT_BITS 32
#define BATCH_ROWS 256
#define PREFETCH_ROWS 16
#define LEAST_SLOTS 1024
#define GROUP_BITS 40
#define GROUP_MASK ((UINT64_C(1) << GROUP_BITS) - 1)
#define ODD_CONSTANT UINT64_C(0x9e3779b97f4a7c15)

/* Rows are in one group if 88 bits of this agree. Among a billion groups, that is wrong about once
 * in a billion runs, and a right answer then fails. */
struct fingerprint {
    uint64_t high, low;
};

/* Gives each group a number. A slot is a fingerprint whose lowest bits are that number plus 1. */
struct numbering {
    struct region slots;
    uint64_t mask;
    struct region group_of_row;
    struct buffer hashes; /* of each group's keys */
    uint64_t groups;
};

struct accumulator {
    union {
        __int128 exact;
        double real;
    };
    double magnitude; /* the sum of the terms' absolute values */
    uint64_t count;
};

struct interval {
    uint64_t field; /* see field_hash */
    double least, most;
};

static inline void absorb(struct fingerprint *print, uint64_t tag, uint64_t word)
{
    print->low = (print->low ^ print->high) * ODD_CONSTANT + tag;
    print->high = mix64((print->high + tag * ODD_CONSTANT) ^ word);
}

static inline uint64_t rounded_bits(double real)
{
    const unsigned dropped = DBL_MANT_DIG - 1 - KEPT_BITS;
    uint64_t bits;
    real += 0.0; /* makes -0 into 0 */
    memcpy(&bits, &real, sizeof bits);
    return (bits + two_to_the(dropped - 1)) >> dropped;
}

static inline void absorb_value(struct fingerprint *print, struct value value)
{
    if (value.kind == VALUE_TEXT) {
        uint64_t word, tag = value.length << 2 | VALUE_TEXT;
        size_t at = 0;
        for (; value.length - at > sizeof word; at += sizeof word) {
            memcpy(&word, value.text + at, sizeof word);
            absorb(print, tag, word);
        }
        for (word = 0; at < value.length; at++)
            word = word << 8 | (unsigned char)value.text[at];
        absorb(print, tag, word);
    } else if (value.kind == VALUE_EXACT) {
        absorb(print, (uint64_t)(value.exact >> 64) << 2 | VALUE_EXACT, (uint64_t)value.exact);
    } else {
        absorb(print, value.kind, value.kind == VALUE_REAL ? rounded_bits(value.real) : 0);
    }
}

/* Stands for one aggregate of one group. */
static inline uint64_t field_hash(uint64_t keys_hash, unsigned aggregate)
{
    return mix64(keys_hash + aggregate + 1);
}

static inline uint64_t field_checksum(uint64_t field, struct value value)
{
    struct fingerprint print = {field};
    absorb_value(&print, value);
    return print.high;
}

static inline struct fingerprint *find_slot(struct fingerprint *slots, uint64_t mask,
                                            struct fingerprint print)
{
    uint64_t at = print.high & mask;
    while (slots[at].low &&
           (slots[at].high != print.high || (slots[at].low ^ print.low) & ~GROUP_MASK))
        at = (at + 1) & mask;
    return &slots[at];
}

static uint64_t slots_for(uint64_t groups)
{
    return larger(two_to_the(bits_for((groups + BATCH_ROWS) * 4 / 3)), LEAST_SLOTS);
}

static int make_room(struct numbering *numbering, struct error *err)
{
    struct region old = numbering->slots, grown;
    uint64_t count = slots_for(numbering->groups);
    if (count == numbering->mask + 1)
        return 0;
    if (region_alloc(&grown, (struct region_request){count * sizeof(struct fingerprint)}, err) < 0)
        return -1;
    const struct fingerprint *slots = old.base;
    for (uint64_t i = 0; i < old.bytes / sizeof *slots; i++)
        if (slots[i].low)
            *find_slot(grown.base, count - 1, slots[i]) = slots[i];
    region_free(&old);
    numbering->slots = grown;
    numbering->mask = count - 1;
    return 0;
}

static int number_batch(struct numbering *numbering, const struct group_query *query,
                        uint64_t first, size_t count, struct error *err)
{
    if (make_room(numbering, err) < 0 ||
        buffer_reserve(&numbering->hashes, count * sizeof(uint64_t), err) < 0)
        return -1;
    struct fingerprint prints[BATCH_ROWS] = {0}, *slots = numbering->slots.base;
    uint64_t *group_of_row = numbering->group_of_row.base;
    uint64_t *hashes = (uint64_t *)numbering->hashes.data;
    for (unsigned key = 0; key < query->key_count; key++)
        for (size_t i = 0; i < count; i++)
            absorb_value(&prints[i], column_value(query->keys[key], first + i));
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < count)
            __builtin_prefetch(&slots[prints[i + PREFETCH_ROWS].high & numbering->mask]);
        struct fingerprint print = {prints[i].high, prints[i].low * ODD_CONSTANT & ~GROUP_MASK};
        struct fingerprint *slot = find_slot(slots, numbering->mask, print);
        if (!slot->low) {
            hashes[numbering->groups++] = print.high;
            *slot = (struct fingerprint){print.high, print.low | numbering->groups};
        }
        group_of_row[first + i] = (slot->low & GROUP_MASK) - 1;
    }
    numbering->hashes.size = numbering->groups * sizeof *hashes;
    return 0;
}

static int number_groups(struct numbering *numbering, const struct group_query *query,
                         struct error *err)
{
    int status = region_alloc(&numbering->group_of_row,
                              (struct region_request){query->rows * sizeof(uint64_t)}, err);
    for (uint64_t row = 0; row < query->rows && status == 0 && !interrupted(); row += BATCH_ROWS)
        status = number_batch(numbering, query, row, smaller(BATCH_ROWS, query->rows - row), err);
    region_free(&numbering->slots);
    return status;
}

static inline void accumulate(struct accumulator *into, enum aggregate_function function,
                              struct value value)
{
    if (value.kind == VALUE_NULL)
        return;
    bool is_first = into->count++ == 0, is_real = value.kind == VALUE_REAL;
    if (function == FUNCTION_COUNT)
        return;
    if (function == FUNCTION_MIN || function == FUNCTION_MAX) {
        bool is_less = is_real ? value.real < into->real : value.exact < into->exact;
        if (!is_first && is_less != (function == FUNCTION_MIN))
            return;
        into->exact = 0;
    } else if (is_real) {
        into->magnitude += fabs(value.real);
    }
    if (is_real)
        into->real += value.real;
    else
        into->exact += value.exact;
}

/* *error is how far a right answer can be from the value. Adding n doubles in any order is off by
 * at most n/2 epsilons of their magnitude, and both the kernel and this check can be. */
static struct value finish(const struct accumulator *sum, const struct query_aggregate *aggregate,
                           double *error)
{
    *error = 0;
    if (aggregate->function == FUNCTION_COUNT)
        return (struct value){VALUE_EXACT, .exact = sum->count};
    if (sum->count == 0)
        return (struct value){VALUE_NULL};
    bool is_real = aggregate->column->type == COLUMN_DOUBLE;
    if (!is_real && aggregate->function != FUNCTION_AVG)
        return (struct value){VALUE_EXACT, .exact = sum->exact};
    double real = is_real ? sum->real : (double)sum->exact / pow(10, aggregate->column->places);
    *error = sum->magnitude * DBL_EPSILON * (double)sum->count;
    if (aggregate->function == FUNCTION_AVG) {
        real /= (double)sum->count;
        *error =
            *error / (double)sum->count + 8 * DBL_EPSILON * fabs(real) + DBL_TRUE_MIN * is_real;
    }
    return (struct value){VALUE_REAL, .real = real};
}

static int expect(struct query_check *check, uint64_t field, struct value value, double error,
                  struct error *err)
{
    if (error > 0) {
        struct interval interval = {field, value.real - error, value.real + error};
        if (isinf(error) || rounded_bits(interval.least) != rounded_bits(interval.most))
            return buffer_append(&check->intervals, &interval, sizeof interval, err);
    }
    check->checksum += field_checksum(field, value);
    return 0;
}

static int expect_aggregate(struct query_check *check, const struct numbering *numbering,
                            const struct group_query *query, unsigned index, struct error *err)
{
    const struct query_aggregate *aggregate = &query->aggregates[index];
    const uint64_t *group_of_row = numbering->group_of_row.base;
    const uint64_t *hashes = (const uint64_t *)numbering->hashes.data;
    struct region region;
    struct accumulator *sums;
    if (region_alloc(&region, (struct region_request){check->groups * sizeof *sums}, err) < 0)
        return -1;
    sums = region.base;
    for (uint64_t row = 0; row < query->rows; row++) {
        if (row + PREFETCH_ROWS < query->rows)
            __builtin_prefetch(&sums[group_of_row[row + PREFETCH_ROWS]]);
        accumulate(&sums[group_of_row[row]], aggregate->function,
                   aggregate->column ? column_value(aggregate->column, row)
                                     : (struct value){VALUE_EXACT});
    }
    int status = 0;
    for (uint64_t group = 0; group < check->groups && status == 0; group++) {
        double error;
        struct value value = finish(&sums[group], aggregate, &error);
        status = expect(check, field_hash(hashes[group], index), value, error, err);
    }
    region_free(&region);
    return status;
}

static int compare_intervals(const void *a, const void *b)
{
    const struct interval *first = a, *second = b;
    return (first->field > second->field) - (first->field < second->field);
}

uint64_t query_check_bytes(uint64_t rows, uint64_t groups)
{
    return (rows + groups) * sizeof(uint64_t) +
           larger(slots_for(groups) * 3 / 2 * sizeof(struct fingerprint),
                  groups * sizeof(struct accumulator));
}

int query_check_make(struct query_check *check, const struct group_query *query, struct error *err)
{
    struct numbering numbering = {0};
    int status = number_groups(&numbering, query, err);
    *check = (struct query_check){query->rows, numbering.groups, .key_count = query->key_count,
                                  .aggregate_count = query->aggregate_count};
    for (uint64_t group = 0; group < check->groups; group++)
        check->checksum += ((const uint64_t *)numbering.hashes.data)[group];
    for (unsigned i = 0; i < query->aggregate_count && status == 0 && !interrupted(); i++)
        status = expect_aggregate(check, &numbering, query, i, err);
    region_free(&numbering.group_of_row);
    buffer_free(&numbering.hashes);
    if (status < 0) {
        query_check_free(check);
        return error_prefix(err, "cannot work out the answer to check the kernels against");
    }
    if (check->intervals.size > 0)
        qsort(check->intervals.data, check->intervals.size / sizeof(struct interval),
              sizeof(struct interval), compare_intervals);
    return 0;
}

void query_check_free(struct query_check *check)
{
    buffer_free(&check->intervals);
    *check = (struct query_check){0};
}

/* The hashes are spread evenly, so each lies close to its share of the way through them. */
static const struct interval *find_interval(const struct query_check *check, uint64_t field)
{
    const struct interval *intervals = (const struct interval *)check->intervals.data;
    uint64_t count = check->intervals.size / sizeof *intervals, at = scale_below(field, count);
    if (count == 0)
        return NULL;
    uint64_t reach = 1;
    while ((at >= reach && intervals[at - reach].field > field) ||
           (at + reach < count && intervals[at + reach].field < field))
        reach *= 2;
    uint64_t first = excess(at, reach), end = smaller(at + reach + 1, count);
    return bsearch(&(struct interval){field}, intervals + first, end - first, sizeof *intervals,
                   compare_intervals);
}

void query_check_answer(const struct query_check *check, const struct group_answer *answer,
                        const char *kernel, struct result *result)
{
    uint64_t groups = answer_group_count(answer), checksum = 0, outside = 0, intervals = 0;
    for (uint64_t group = 0; group < groups; group++) {
        struct value values[MOST_KEYS + MOST_AGGREGATES];
        struct fingerprint print = {0};
        answer_group(answer, group, values);
        for (unsigned i = 0; i < check->key_count; i++)
            absorb_value(&print, values[i]);
        checksum += print.high;
        for (unsigned i = 0; i < check->aggregate_count; i++) {
            struct value value = values[check->key_count + i];
            uint64_t field = field_hash(print.high, i);
            const struct interval *interval =
                value.kind == VALUE_REAL ? find_interval(check, field) : NULL;
            if (!interval) {
                checksum += field_checksum(field, value);
                continue;
            }
            /* Terms that can overflow leave any sum possible. */
            intervals++;
            outside += isfinite(interval->most - interval->least) &&
                       !(value.real >= interval->least && value.real <= interval->most);
        }
    }
    if (!result_ok(result))
        return;
    fields_set_count(result->check, "rows", check->rows);
    fields_set_count(result->check, "groups", groups);
    fields_set_textf(result->check, "checksum", "%016" PRIx64, checksum);
    if (groups != check->groups || checksum != check->checksum ||
        intervals != check->intervals.size / sizeof(struct interval))
        result_fail(result,
                    "%s found %" PRIu64 " groups with checksum %016" PRIx64
                    ", but the input has %" PRIu64 " groups with checksum %016" PRIx64,
                    kernel, groups, checksum, check->groups, check->checksum);
    else if (outside > 0)
        result_fail(result,
                    "%s found %" PRIu64 " sums or averages that are further from the input's than "
                    "rounding explains",
                    kernel, outside);
}
