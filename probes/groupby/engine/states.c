/* The arithmetic of aggregates. A block is added one state at a time, so that the choice of
 * operation and type is made once for the block, and each loop is a few instructions. */
#include "probes/groupby/engine/states.h"

#include <string.h>

#include "probes/groupby/engine/keys.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* Row i's value is `step` bytes after the one before, and its NULL flag `null_step` bytes. */
struct input_rows {
    const char *values;
    const uint8_t *nulls;
    size_t step, null_step;
};

static double real_of(uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* An unsigned number that is ordered as the values are. */
static uint64_t rank_of(uint64_t bits, enum column_type type)
{
    return type == COLUMN_DOUBLE && bits & SIGN_BIT ? ~bits : bits ^ SIGN_BIT;
}

static uint64_t bits_of_rank(uint64_t rank, enum column_type type)
{
    return type == COLUMN_DOUBLE && !(rank & SIGN_BIT) ? ~rank : rank ^ SIGN_BIT;
}

/* `high` is the upper word of a wide sum. */
static inline __attribute__((always_inline)) void combine(uint64_t *state, enum state_kind kind,
                                                          uint64_t word, uint64_t high)
{
    if (kind == STATE_REAL_SUM)
        *state = bits_of(real_of(*state) + real_of(word));
    else if (kind == STATE_LEAST || kind == STATE_GREATEST)
        *state = word > *state ? word : *state;
    else if (kind == STATE_WIDE_SUM)
        state[1] += high + __builtin_add_overflow(state[0], word, &state[0]);
    else
        *state += word;
}

/* A NULL holds 0, which changes no sum. */
static inline __attribute__((always_inline)) void add_value(uint64_t *state, struct input_rows in,
                                                            size_t i, enum state_kind kind,
                                                            enum column_type type)
{
    int32_t narrow = 0;
    int64_t value = 0;
    if (kind != STATE_COUNT && type == COLUMN_INT32) {
        memcpy(&narrow, in.values + i * in.step, sizeof narrow);
        value = narrow;
    } else if (kind != STATE_COUNT) {
        memcpy(&value, in.values + i * in.step, sizeof value);
    }
    uint64_t word = (uint64_t)value, kept = (uint64_t)in.nulls[i * in.null_step] - 1;
    if (kind == STATE_COUNT)
        word = kept & 1;
    else if (kind == STATE_LEAST)
        word = ~rank_of(word, type) & kept;
    else if (kind == STATE_GREATEST)
        word = rank_of(word, type) & kept;
    combine(state, kind, word, value < 0 ? UINT64_MAX : 0);
}

static inline __attribute__((always_inline)) void add_values(uint64_t *const *slots, size_t count,
                                                             size_t word, struct input_rows in,
                                                             enum state_kind kind,
                                                             enum column_type type)
{
    size_t i = 0;
    for (; i + ROWS_IN_A_STEP <= count; i += ROWS_IN_A_STEP) {
        prefetch_stream(in.values + (i + STREAM_AHEAD_ROWS) * in.step);
#pragma GCC unroll 8
        for (size_t j = 0; j < ROWS_IN_A_STEP; j++)
            add_value(slots[i + j] + word, in, i + j, kind, type);
    }
    for (; i < count; i++)
        add_value(slots[i] + word, in, i, kind, type);
}

static inline __attribute__((always_inline)) void
add_values_by_type(uint64_t *const *slots, size_t count, size_t word, struct input_rows in,
                   enum state_kind kind, enum column_type type)
{
    if (type == COLUMN_INT32)
        add_values(slots, count, word, in, kind, COLUMN_INT32);
    else if (type == COLUMN_DOUBLE && kind != STATE_WIDE_SUM)
        add_values(slots, count, word, in, kind, COLUMN_DOUBLE);
    else
        add_values(slots, count, word, in, kind, COLUMN_INT64);
}

static void add_to_state(const struct row_layout *layout, struct aggregate_state state,
                         struct input_rows in, size_t count, uint64_t *const *slots)
{
    static const uint8_t not_null = 0;
    const struct typed_column *column = layout->inputs[state.input].column;
    if (!column->nulls) {
        in.nulls = &not_null;
        in.null_step = 0;
    }
    switch (state.kind) {
    case STATE_COUNT:
        add_values(slots, count, state.word, in, STATE_COUNT, COLUMN_INT64);
        break;
    case STATE_SUM:
        add_values(slots, count, state.word, in, STATE_SUM, COLUMN_INT32);
        break;
    case STATE_WIDE_SUM:
        add_values_by_type(slots, count, state.word, in, STATE_WIDE_SUM, column->type);
        break;
    case STATE_REAL_SUM:
        add_values(slots, count, state.word, in, STATE_REAL_SUM, COLUMN_DOUBLE);
        break;
    case STATE_LEAST:
        add_values_by_type(slots, count, state.word, in, STATE_LEAST, column->type);
        break;
    case STATE_GREATEST:
        add_values_by_type(slots, count, state.word, in, STATE_GREATEST, column->type);
        break;
    }
}

void states_add_rows(const struct row_layout *layout, uint64_t first, size_t count,
                     uint64_t *const *slots)
{
    for (unsigned s = 0; s < layout->state_count; s++) {
        const struct aggregate_input *input = &layout->inputs[layout->states[s].input];
        const struct typed_column *column = input->column;
        struct input_rows in = {(const char *)column->values + first * input->value_bytes,
                                column->nulls ? column->nulls + first : NULL, input->value_bytes,
                                1};
        add_to_state(layout, layout->states[s], in, count, slots);
    }
}

void states_add_records(const struct row_layout *layout, const uint64_t *records, size_t count,
                        uint64_t *const *slots)
{
    size_t step = layout->record_words * sizeof *records;
    for (unsigned s = 0; s < layout->state_count; s++) {
        const struct aggregate_input *input = &layout->inputs[layout->states[s].input];
        struct input_rows in = {(const char *)records + input->value_at,
                                (const uint8_t *)records + input->null_at, step, step};
        add_to_state(layout, layout->states[s], in, count, slots);
    }
}

void states_merge(const struct row_layout *layout, uint64_t *slot, const uint64_t *from)
{
    slot[layout->key_words] += from[layout->key_words];
    for (unsigned s = 0; s < layout->state_count; s++) {
        struct aggregate_state state = layout->states[s];
        combine(slot + state.word, state.kind, from[state.word],
                state.kind == STATE_WIDE_SUM ? from[state.word + 1] : 0);
    }
}

static struct value value_of_state(const uint64_t *state, enum state_kind kind,
                                   const struct typed_column *column)
{
    if (kind == STATE_COUNT)
        return (struct value){VALUE_EXACT, .exact = *state};
    if (kind == STATE_WIDE_SUM)
        return (struct value){VALUE_EXACT,
                              .exact = (__int128)((unsigned __int128)state[1] << 64 | state[0])};
    uint64_t bits = kind == STATE_LEAST      ? bits_of_rank(~*state, column->type)
                    : kind == STATE_GREATEST ? bits_of_rank(*state, column->type)
                                             : *state;
    return column->type == COLUMN_DOUBLE ? (struct value){VALUE_REAL, .real = real_of(bits)}
                                         : (struct value){VALUE_EXACT, .exact = (int64_t)bits};
}

void states_finish(const struct row_layout *layout, uint64_t *group)
{
    for (unsigned a = 0; a < layout->query->aggregate_count; a++) {
        const struct aggregate_words *words = &layout->aggregates[a];
        const struct typed_column *column = layout->query->aggregates[a].column;
        if (layout->query->aggregates[a].function != FUNCTION_AVG || group[words->count] == 0)
            continue;
        struct value sum = value_of_state(group + words->value, words->kind, column);
        double divisor = (double)group[words->count];
        for (unsigned place = 0; column->type == COLUMN_DECIMAL && place < column->places; place++)
            divisor *= 10;
        group[words->average] =
            bits_of((sum.kind == VALUE_REAL ? sum.real : (double)sum.exact) / divisor);
    }
}

struct value states_value(const struct row_layout *layout, unsigned aggregate,
                          const uint64_t *group)
{
    const struct aggregate_words *words = &layout->aggregates[aggregate];
    struct query_aggregate asked = layout->query->aggregates[aggregate];
    if (words->kind != STATE_COUNT && group[words->count] == 0)
        return (struct value){VALUE_NULL};
    if (asked.function == FUNCTION_AVG)
        return (struct value){VALUE_REAL, .real = real_of(group[words->average])};
    return value_of_state(group + words->value, words->kind, asked.column);
}
