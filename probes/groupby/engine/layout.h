/* Where the parts of a query's rows and groups lie, in 64-bit words. One set of loops serves every
 * query by following this description.
 *
 *     record    | key | inputs of the aggregates |       a row on its way through a partition
 *     slot      | key | rows | states |                  a group in a table; free while rows is 0
 *     answer    | key | rows | states | averages |       a finished group
 */
#ifndef MB_PROBES_GROUPBY_ENGINE_LAYOUT_H
#define MB_PROBES_GROUPBY_ENGINE_LAYOUT_H

#include "probes/groupby/query.h"

/* Rows pass through each step this many at a time, so that the steps meet in the first-level cache.
 */
#define QUERY_BLOCK_ROWS 256

/* A text that fits its words lies in them, padded with zeros, and their last byte is its length
 * plus one, or 0 for NULL. A longer one leaves a reference there: the last word holds
 * TEXT_REFERENCE, part of the text's hash, and the number of a row that has the text. */
#define USUAL_TEXT_WORDS 2
#define MOST_TEXT_WORDS 6
#define TEXT_TAG_SHIFT 56
#define TEXT_REFERENCE UINT64_C(0xff)

#define MOST_KEY_WORDS (MOST_KEYS * MOST_TEXT_WORDS)
#define MOST_STATES (2 * MOST_AGGREGATES)
#define MOST_SLOT_WORDS (MOST_KEY_WORDS + 1 + 2 * MOST_STATES)

struct key_field {
    const struct typed_column *column;
    unsigned word, words;
    unsigned shift; /* 32 for a 32-bit integer in the upper half of its word */
};

/* Every state starts as zeros. The least and the greatest value are both kept as the greatest of
 * unsigned ranks, so that zero is right for them too. */
enum state_kind {
    STATE_COUNT, /* of the rows that are not NULL */
    STATE_SUM,   /* of 32-bit integers, over too few rows to wrap */
    STATE_WIDE_SUM,
    STATE_REAL_SUM,
    STATE_LEAST,
    STATE_GREATEST,
};

struct aggregate_state {
    enum state_kind kind;
    unsigned input, word;
};

/* A column that aggregates read, and the bytes of a record at which a row's value and NULL flag
 * lie.
 */
struct aggregate_input {
    const struct typed_column *column;
    unsigned value_bytes; /* 0 if it is only counted */
    unsigned value_at, null_at;
};

/* The words of an answer from which one aggregate is read. */
struct aggregate_words {
    unsigned count, value, average;
    enum state_kind kind; /* of the value */
};

struct row_layout {
    const struct group_query *query;
    struct key_field fields[MOST_KEYS];
    /* Bit k of this half word says that key k, a number, is NULL. It exists only if one can be. */
    bool has_null_flags;
    unsigned flags_word, flags_shift;
    uint64_t row_mask; /* the bits of a reference that number the row */
    struct aggregate_input inputs[MOST_AGGREGATES];
    struct aggregate_state states[MOST_STATES];
    struct aggregate_words aggregates[MOST_AGGREGATES];
    unsigned input_count, state_count;
    unsigned key_words, record_words, slot_words, answer_words;
};

/* `text_words` has an element for each key. NULL gives every text the usual room. */
void layout_init(struct row_layout *layout, const struct group_query *query,
                 const unsigned text_words[]);

/* The bytes of a row's element, which for text is its offset. */
static inline unsigned column_step(const struct typed_column *column)
{
    return column->type == COLUMN_INT32 ? sizeof(int32_t) : sizeof(int64_t);
}

#endif
