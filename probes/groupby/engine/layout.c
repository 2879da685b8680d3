/* Laying out a query's keys, inputs and states. */
#include "probes/groupby/engine/layout.h"

#include "base/arithmetic.h"

/* Gives the next half word, which shares its word with the one before if that left room. */
static void take_half_word(struct row_layout *layout, bool *has_room, unsigned *shared,
                           unsigned *word, unsigned *shift)
{
    if (!*has_room)
        *shared = layout->key_words++;
    *word = *shared;
    *shift = *has_room ? 32 : 0;
    *has_room = !*has_room;
}

static void lay_out_keys(struct row_layout *layout, const unsigned text_words[])
{
    bool has_room = false;
    unsigned shared = 0;
    for (unsigned k = 0; k < layout->query->key_count; k++) {
        const struct typed_column *column = layout->query->keys[k];
        struct key_field *field = &layout->fields[k];
        *field = (struct key_field){column, .word = layout->key_words, .words = 1};
        if (column->type == COLUMN_TEXT)
            field->words = text_words ? text_words[k] : USUAL_TEXT_WORDS;
        else
            layout->has_null_flags |= column->nulls != NULL;
        if (column->type == COLUMN_INT32)
            take_half_word(layout, &has_room, &shared, &field->word, &field->shift);
        else
            layout->key_words += field->words;
    }
    if (layout->has_null_flags)
        take_half_word(layout, &has_room, &shared, &layout->flags_word, &layout->flags_shift);
}

/* Aggregates share what they have in common: sum(v) and avg(v) keep one sum. */
static unsigned word_of_state(struct row_layout *layout, enum state_kind kind,
                              const struct typed_column *column)
{
    unsigned input = 0;
    while (input < layout->input_count && layout->inputs[input].column != column)
        input++;
    if (input == layout->input_count)
        layout->inputs[layout->input_count++].column = column;
    if (kind != STATE_COUNT)
        layout->inputs[input].value_bytes = column_step(column);
    for (unsigned s = 0; s < layout->state_count; s++)
        if (layout->states[s].kind == kind && layout->states[s].input == input)
            return layout->states[s].word;
    unsigned word = layout->slot_words;
    layout->states[layout->state_count++] = (struct aggregate_state){kind, input, word};
    layout->slot_words += kind == STATE_WIDE_SUM ? 2 : 1;
    return word;
}

static enum state_kind state_kind_of(struct query_aggregate aggregate, uint64_t rows)
{
    if (aggregate.function == FUNCTION_COUNT)
        return STATE_COUNT;
    if (aggregate.function == FUNCTION_MIN || aggregate.function == FUNCTION_MAX)
        return aggregate.function == FUNCTION_MIN ? STATE_LEAST : STATE_GREATEST;
    if (aggregate.column->type == COLUMN_DOUBLE)
        return STATE_REAL_SUM;
    return aggregate.column->type == COLUMN_INT32 && rows <= UINT32_MAX ? STATE_SUM
                                                                        : STATE_WIDE_SUM;
}

static void lay_out_states(struct row_layout *layout)
{
    const struct group_query *query = layout->query;
    layout->slot_words = layout->key_words + 1;
    for (unsigned a = 0; a < query->aggregate_count; a++) {
        const struct typed_column *column = query->aggregates[a].column;
        struct aggregate_words *words = &layout->aggregates[a];
        words->kind = state_kind_of(query->aggregates[a], query->rows);
        words->count = layout->key_words;
        if (column && column->nulls)
            words->count = word_of_state(layout, STATE_COUNT, column);
        words->value = words->count;
        if (column && words->kind != STATE_COUNT)
            words->value = word_of_state(layout, words->kind, column);
    }
    layout->answer_words = layout->slot_words;
    for (unsigned a = 0; a < query->aggregate_count; a++)
        if (query->aggregates[a].function == FUNCTION_AVG)
            layout->aggregates[a].average = layout->answer_words++;
}

/* The widest values come first, so that each is aligned. */
static void lay_out_record(struct row_layout *layout)
{
    unsigned at = layout->key_words * sizeof(uint64_t);
    for (unsigned bytes = sizeof(int64_t); bytes >= sizeof(int32_t); bytes /= 2) {
        for (unsigned i = 0; i < layout->input_count; i++) {
            if (layout->inputs[i].value_bytes == bytes) {
                layout->inputs[i].value_at = at;
                at += bytes;
            }
        }
    }
    for (unsigned i = 0; i < layout->input_count; i++)
        if (layout->inputs[i].column->nulls)
            layout->inputs[i].null_at = at++;
    layout->record_words = (unsigned)divided_up(at, sizeof(uint64_t));
}

void layout_init(struct row_layout *layout, const struct group_query *query,
                 const unsigned text_words[])
{
    *layout = (struct row_layout){query, .row_mask = two_to_the(bits_for(query->rows)) - 1};
    lay_out_keys(layout, text_words);
    lay_out_states(layout);
    lay_out_record(layout);
}
