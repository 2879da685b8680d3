/* One scan of an inner table, which finds what its filter chooses and the range of those keys. */
#include "probes/join/statistics.h"

#include "base/arithmetic.h"

static void add_keys(struct partial_statistics *partial, const uint64_t *keys,
                     const struct matches *chosen)
{
    uint64_t least = partial->least_key, most = partial->most_key;
    uint64_t in_any = partial->bits_in_any_key, in_every = partial->bits_in_every_key;
    for (size_t i = 0; i < chosen->count; i++) {
        prefetch_row(keys, sizeof *keys, BATCH_ROWS + chosen->rows[i]);
        uint64_t key = keys[chosen->rows[i]];
        least = smaller(least, key);
        most = larger(most, key);
        in_any |= key;
        in_every &= key;
    }
    partial->least_key = least;
    partial->most_key = most;
    partial->bits_in_any_key = in_any;
    partial->bits_in_every_key = in_every;
}

/* Keys that have varied in every bit are taken to span all 64, and the rest of them are not read.
 * That rules out a dense map, which is all that their range decides. */
static bool keys_are_scattered(const struct partial_statistics *partial)
{
    return (partial->bits_in_any_key & ~partial->bits_in_every_key) == UINT64_MAX;
}

struct partial_statistics statistics_gather(const struct matcher *matcher, const struct rows *rows,
                                            const struct table_shape *shape)
{
    struct partial_statistics partial = {.least_key = UINT64_MAX, .bits_in_every_key = UINT64_MAX};
    for (uint64_t first = 0; first < rows->count; first += BATCH_ROWS) {
        struct rows batch = rows_slice(rows, first, BATCH_ROWS);
        struct matches chosen;
        chosen.count = 0;
        matcher->range(rows_filters(&batch), 0, batch.count, shape, &chosen);
        if (!keys_are_scattered(&partial))
            add_keys(&partial, rows_keys(&batch, 0), &chosen);
        const uint8_t *codes = rows_codes(&batch);
        for (size_t i = 0, count = chosen.count; i < count; i++)
            partial.code_is_chosen[codes[chosen.rows[i]]] = true;
        partial.chosen_rows += chosen.count;
    }
    return partial;
}

void statistics_merge(struct partial_statistics *into, const struct partial_statistics *from)
{
    into->least_key = smaller(into->least_key, from->least_key);
    into->most_key = larger(into->most_key, from->most_key);
    into->bits_in_any_key |= from->bits_in_any_key;
    into->bits_in_every_key &= from->bits_in_every_key;
    into->chosen_rows += from->chosen_rows;
    for (unsigned code = 0; code < MAX_LABELS; code++)
        into->code_is_chosen[code] |= from->code_is_chosen[code];
}

struct inner_statistics statistics_finish(const struct partial_statistics *whole)
{
    bool scattered = keys_are_scattered(whole);
    /* A table without chosen rows gets zeros. */
    struct inner_statistics statistics = {
        .least_key = scattered ? 0 : smaller(whole->least_key, whole->most_key),
        .most_key = scattered ? UINT64_MAX : whole->most_key,
        .varying_bits = whole->bits_in_any_key & ~whole->bits_in_every_key,
        .chosen_rows = whole->chosen_rows,
        .digit_count = 1,
    };
    for (unsigned code = 0; code < MAX_LABELS; code++) {
        if (whole->code_is_chosen[code]) {
            statistics.code_of_digit[statistics.digit_count] = (uint8_t)code;
            statistics.digit_of_code[code] = (uint16_t)statistics.digit_count++;
        }
    }
    return statistics;
}
