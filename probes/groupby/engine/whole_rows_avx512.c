/* Whole rows in AVX-512: the columns become lanes, are transposed eight rows at a time, and are
 * added to their slots. */
#include <immintrin.h>
#include <string.h>

#include "base/arithmetic.h"
#include "probes/groupby/engine/whole_rows.h"

#define INLINE static inline __attribute__((always_inline))
/* With this many slots for each group, a branch on finding the group at its home is predictable. */
#define SPARSE_FROM 16

/* What each lane of a slot holds, as masks. The sums include the count of rows. */
struct lanes {
    __mmask8 keys, sums, real_sums, greatest;
};

/* A block's values for one lane. */
struct lane_input {
    const void *values;
    bool is_narrow;
};

/* What a loop is compiled for. */
struct variant {
    size_t width;
    enum {
        NO_SEARCH,   /* an array */
        SEARCH_RARE, /* a table so sparse that nearly every group is at its home */
        SEARCH_COMMON,
    } search;
    bool only_sums; /* of integers */
};

INLINE __m512i load_numbers(struct lane_input input, size_t row)
{
    const int32_t *narrow = (const int32_t *)input.values + row;
    const int64_t *wide = (const int64_t *)input.values + row;
    if (input.is_narrow) {
        prefetch_stream(narrow + STREAM_AHEAD_ROWS);
        return _mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)narrow));
    }
    prefetch_stream(wide + STREAM_AHEAD_ROWS);
    return _mm512_loadu_si512(wide);
}

static struct lane_input input_of(const struct typed_column *column, uint64_t first)
{
    return (struct lane_input){(const char *)column->values + first * column_step(column),
                               column->type == COLUMN_INT32};
}

INLINE __mmask8 not_null(const uint8_t *nulls, uint64_t row)
{
    return nulls ? (__mmask8)_mm_cmpeq_epi8_mask(_mm_loadl_epi64((const void *)(nulls + row)),
                                                 _mm_setzero_si128())
                 : 0xff;
}

/* The state that each row would have alone, as states.c defines it. A sum's is the column itself.
 */
static struct lane_input state_input(const struct whole_rows *rows, struct aggregate_state state)
{
    const struct typed_column column = *rows->layout->inputs[state.input].column;
    uint64_t *out = rows->words + state.word * QUERY_BLOCK_ROWS, first = rows->first;
    if (state.kind == STATE_SUM || state.kind == STATE_REAL_SUM)
        return input_of(&column, first);
    __m512i flip = _mm512_set1_epi64(state.kind == STATE_LEAST ? INT64_MAX : INT64_MIN);
    __m512i flip_negative = _mm512_set1_epi64(column.type == COLUMN_DOUBLE ? INT64_MAX : 0);
    for (size_t i = 0; i < QUERY_BLOCK_ROWS; i += ROWS_IN_A_STEP) {
        __m512i value = _mm512_set1_epi64(1);
        if (state.kind != STATE_COUNT) {
            value = load_numbers(input_of(&column, first), i);
            value ^= flip ^ (_mm512_srai_epi64(value, 63) & flip_negative);
        }
        _mm512_storeu_si512(out + i,
                            _mm512_maskz_mov_epi64(not_null(column.nulls, first + i), value));
    }
    return (struct lane_input){out};
}

/* The first lane holds the slot's word `first_word`. */
static struct lanes lanes_of(const struct row_layout *layout, size_t first_word)
{
    struct lanes lanes = {.sums = (__mmask8)(1u << (layout->key_words - first_word))};
    lanes.keys = lanes.sums - 1;
    for (unsigned s = 0; s < layout->state_count; s++) {
        enum state_kind kind = layout->states[s].kind;
        __mmask8 lane = (__mmask8)(1u << (layout->states[s].word - first_word));
        if (kind == STATE_REAL_SUM)
            lanes.real_sums |= lane;
        else if (kind == STATE_COUNT || kind == STATE_SUM)
            lanes.sums |= lane;
        else
            lanes.greatest |= lane;
    }
    return lanes;
}

/* A lane without values holds ones: it counts the rows, or is padding. */
static void find_inputs(const struct whole_rows *rows, size_t first_word,
                        struct lane_input inputs[MOST_LANES])
{
    const struct row_layout *layout = rows->layout;
    memset(inputs, 0, MOST_LANES * sizeof *inputs);
    for (size_t w = first_word; w < layout->key_words; w++)
        inputs[w].values = rows->words + w * QUERY_BLOCK_ROWS;
    for (unsigned s = 0; s < layout->state_count; s++)
        inputs[layout->states[s].word - first_word] = state_input(rows, layout->states[s]);
}

/* Four lanes of eight rows. Each vector that it gives has a row in each half: the rows 0 and 1,
 * then 2 and 3, and so on. */
INLINE void transpose_four(const struct lane_input inputs[4], size_t row, __m512i pairs[4])
{
    const __m512i halves[] = {_mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11),
                              _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15)};
    const __m512i low = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    const __m512i high = _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15);
    __m512i lane[4];
#pragma GCC unroll 4
    for (size_t l = 0; l < 4; l++)
        lane[l] = inputs[l].values ? load_numbers(inputs[l], row) : _mm512_set1_epi64(1);
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        __m512i first = _mm512_permutex2var_epi64(lane[0], halves[half], lane[1]);
        __m512i second = _mm512_permutex2var_epi64(lane[2], halves[half], lane[3]);
        pairs[2 * half] = _mm512_permutex2var_epi64(first, low, second);
        pairs[2 * half + 1] = _mm512_permutex2var_epi64(first, high, second);
    }
}

/* Eight rows, each in the first `width` lanes of its vector. */
INLINE void transpose(const struct lane_input *inputs, size_t row, size_t width, __m512i own[8])
{
    __m512i lower[4], upper[4];
    transpose_four(inputs, row, lower);
    if (width == MOST_LANES)
        transpose_four(inputs + 4, row, upper);
#pragma GCC unroll 4
    for (size_t pair = 0; pair < 4; pair++) {
        bool is_wide = width == MOST_LANES;
        own[2 * pair] =
            is_wide ? _mm512_shuffle_i64x2(lower[pair], upper[pair], 0x44) : lower[pair];
        own[2 * pair + 1] =
            _mm512_shuffle_i64x2(lower[pair], is_wide ? upper[pair] : lower[pair], 0xee);
    }
}

INLINE __m512i load_row(const uint64_t *words, size_t width)
{
    return width == MOST_LANES ? _mm512_loadu_si512(words)
                               : _mm512_castsi256_si512(_mm256_loadu_si256((const void *)words));
}

INLINE void store_row(uint64_t *words, __m512i row, size_t width)
{
    if (width == MOST_LANES)
        _mm512_storeu_si512(words, row);
    else
        _mm256_storeu_si256((void *)words, _mm512_castsi512_si256(row));
}

/* The result has the row's key, which a free slot lacks. */
INLINE __m512i combine(__m512i group, __m512i own, struct lanes lanes, bool only_sums)
{
    own = _mm512_mask_add_epi64(own, lanes.sums, own, group);
    if (only_sums)
        return own;
    own = (__m512i)_mm512_mask_add_pd((__m512d)own, lanes.real_sums, (__m512d)own, (__m512d)group);
    return _mm512_mask_max_epu64(own, lanes.greatest, own, group);
}

/* The rows of a block that found another key at their place. */
struct missed_rows {
    _Alignas(64) uint64_t words[QUERY_BLOCK_ROWS * MOST_LANES];
    uint8_t bits[QUERY_BLOCK_ROWS / 8];
};

/* Returns whether the slot has another key; the row is then in `aside`. */
INLINE bool add_row(uint64_t *slot, __m512i own, struct lanes lanes, struct variant v,
                    uint64_t *aside)
{
    __m512i group = load_row(slot, v.width);
    __m512i sum = combine(group, own, lanes, v.only_sums);
    __mmask8 differing = _mm512_mask_cmpneq_epi64_mask(lanes.keys, group, own);
    if (v.search == SEARCH_COMMON) {
        store_row(slot, _mm512_mask_mov_epi64(sum, (__mmask8) - (differing != 0), group), v.width);
        store_row(aside, own, v.width);
        return differing != 0;
    }
    if (v.search == SEARCH_RARE && __builtin_expect(differing != 0, 0)) {
        store_row(aside, own, v.width);
        return true;
    }
    store_row(slot, sum, v.width);
    return false;
}

INLINE void add_rows_as(const struct whole_rows *rows, struct lanes lanes, struct variant v,
                        struct missed_rows *missed)
{
    size_t skip = v.search == NO_SEARCH ? rows->layout->key_words : 0;
    uint64_t *const *places = rows->places, *const *upcoming = rows->upcoming;
    struct lane_input inputs[MOST_LANES];
    find_inputs(rows, skip, inputs);
    for (size_t i = 0; i < QUERY_BLOCK_ROWS; i += ROWS_IN_A_STEP) {
        if (upcoming) {
#pragma GCC unroll 8
            for (size_t j = 0; j < ROWS_IN_A_STEP; j++)
                prefetch_stream(upcoming[i + j] + skip);
        }
        __m512i own[ROWS_IN_A_STEP];
        transpose(inputs, i, v.width, own);
        unsigned bits = 0;
#pragma GCC unroll 8
        for (size_t j = 0; j < ROWS_IN_A_STEP; j++)
            bits |= (unsigned)add_row(places[i + j] + skip, own[j], lanes, v,
                                      missed->words + (i + j) * v.width)
                    << j;
        missed->bits[i / ROWS_IN_A_STEP] = (uint8_t)bits;
    }
}

INLINE void add_rows(const struct whole_rows *rows, struct lanes lanes, struct variant v,
                     struct missed_rows *missed)
{
    if (v.width < MOST_LANES && !lanes.real_sums && !lanes.greatest)
        add_rows_as(rows, lanes, (struct variant){v.width, v.search, true}, missed);
    else
        add_rows_as(rows, lanes, v, missed);
}

/* The state of the waiting rows' search, which loops keep in registers. */
struct search {
    struct lanes lanes;
    struct waiting_rows *waiting;
    size_t key_words, count;
    uint64_t added;
};

/* Adds the row to the slot if that is free or has its key, and otherwise leaves it to wait. There
 * is no branch, since the processor could not predict one. */
INLINE void try_slot(struct search *search, const uint64_t *row, uint64_t *slot, size_t width)
{
    __m512i group = load_row(slot, width), own = load_row(row, width);
    bool is_free = slot[search->key_words] == 0;
    bool is_other = (_mm512_mask_cmpneq_epi64_mask(search->lanes.keys, group, own) != 0) & !is_free;
    __m512i sum = combine(group, own, search->lanes, false);
    store_row(slot, _mm512_mask_mov_epi64(sum, (__mmask8)-is_other, group), width);
    store_row(search->waiting->words + search->count * width, own, width);
    search->waiting->slots[search->count] = slot;
    search->count += is_other;
    search->added += is_free;
}

INLINE void add_block(const struct whole_rows *rows, const struct group_table *table,
                      struct search *search, size_t width)
{
    /* The key of zeros finds itself in a free slot, and so adds its group unnoticed. */
    static const uint64_t zeros[MOST_LANES];
    uint64_t hash = key_hash(table->layout, (struct packed_keys){zeros, .word_step = 1});
    const uint64_t *zeros_home = grid_slot(table->grid, grid_home(table->grid, hash));
    bool was_free = zeros_home[search->key_words] == 0;
    struct missed_rows missed;
    if (table->used * SPARSE_FROM > two_to_the(table->grid.bits))
        add_rows(rows, search->lanes, (struct variant){width, SEARCH_COMMON}, &missed);
    else
        add_rows(rows, search->lanes, (struct variant){width, SEARCH_RARE}, &missed);
    search->added += was_free && zeros_home[search->key_words] != 0;
    for (size_t first = 0; first < QUERY_BLOCK_ROWS; first += 64) {
        uint64_t bits;
        memcpy(&bits, missed.bits + first / 8, sizeof bits);
        for (; bits; bits &= bits - 1) {
            size_t row = first + (size_t)__builtin_ctzll(bits);
            try_slot(search, missed.words + row * width, rows->homes[row], width);
        }
    }
}

/* Each waiting row tries its slot, and then come the block's rows, if there are any. Those that are
 * refused move on to the next slot. */
INLINE void take_turn_as(const struct whole_rows *rows, struct group_table *table,
                         struct waiting_rows *waiting, size_t width)
{
    struct search search = {lanes_of(table->layout, 0), waiting, table->layout->key_words};
    uint64_t *first = table->grid.slots, **slots = waiting->slots;
    for (size_t n = 0, count = waiting->count; n < count; n++)
        try_slot(&search, waiting->words + n * width, slots[n], width);
    if (rows)
        add_block(rows, table, &search, width);
    for (size_t n = 0, mask = (width << table->grid.bits) - 1; n < search.count; n++) {
        slots[n] = first + (((size_t)(slots[n] - first) + width) & mask);
        prefetch_stream(slots[n]);
    }
    waiting->count = search.count;
    table->used += search.added;
}

static void take_turn(const struct whole_rows *rows, struct group_table *table,
                      struct waiting_rows *waiting)
{
    if (table->grid.slot_words == MOST_LANES)
        take_turn_as(rows, table, waiting, MOST_LANES);
    else
        take_turn_as(rows, table, waiting, MOST_LANES / 2);
}

static void add_to_table(const struct whole_rows *rows, struct group_table *table,
                         struct waiting_rows *waiting)
{
    while (waiting->count >= QUERY_BLOCK_ROWS)
        take_turn(NULL, table, waiting);
    take_turn(rows, table, waiting);
}

static void settle(struct group_table *table, struct waiting_rows *waiting)
{
    while (waiting->count > 0)
        take_turn(NULL, table, waiting);
}

static void add_to_array(const struct whole_rows *rows, size_t element_words)
{
    struct lanes lanes = lanes_of(rows->layout, rows->layout->key_words);
    struct missed_rows none;
    if (element_words == MOST_LANES)
        add_rows(rows, lanes, (struct variant){MOST_LANES, NO_SEARCH}, &none);
    else
        add_rows(rows, lanes, (struct variant){MOST_LANES / 2, NO_SEARCH}, &none);
}

static bool find_in_array(const struct typed_column *key, uint64_t first, int64_t least,
                          uint64_t count, struct slot_grid array, uint64_t **homes)
{
    struct lane_input keys = input_of(key, first);
    const uint8_t *nulls = key->nulls;
    unsigned shift = bits_for(array.slot_words * sizeof *array.slots);
    __m512i slots = _mm512_set1_epi64((long long)(uintptr_t)array.slots);
    __m512i greatest = _mm512_setzero_si512();
    __mmask8 present = 0xff;
    for (size_t i = 0; i < QUERY_BLOCK_ROWS; i += ROWS_IN_A_STEP) {
        __m512i index = _mm512_sub_epi64(load_numbers(keys, i), _mm512_set1_epi64(least));
        greatest = _mm512_max_epu64(greatest, index);
        present &= not_null(nulls, first + i);
        _mm512_storeu_si512(homes + i, _mm512_add_epi64(_mm512_slli_epi64(index, shift), slots));
    }
    return present == 0xff && _mm512_reduce_max_epu64(greatest) < count;
}

const struct row_routines whole_rows_avx512 = {find_in_array, add_to_array, add_to_table, settle};
