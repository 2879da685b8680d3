/* Packing, hashing and comparing keys, in plain C. */
#include "probes/groupby/engine/keys.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/random.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a text's first byte is a word's lowest");

static uint64_t load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The first `length` bytes, or all eight. A column's padding makes the whole load safe. */
static uint64_t load_start(const char *bytes, uint64_t length)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    return load_word(bytes) & masks[smaller(length, sizeof(uint64_t))];
}

static bool pack_text(const struct key_field *field, uint64_t first, size_t count, uint64_t *words)
{
    const uint64_t *offsets = field->column->offsets + first;
    const char *bytes = field->column->values;
    uint64_t longest = 0, text_ahead = 2 * (offsets[count] - offsets[0]);
    for (size_t w = 0, words_in_field = field->words; w < words_in_field; w++) {
        uint64_t *out = words + (field->word + w) * QUERY_BLOCK_ROWS, skip = w * sizeof *out;
        uint64_t tag_unit = w + 1 == words_in_field ? two_to_the(TEXT_TAG_SHIFT) : 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t start = offsets[i], length = offsets[i + 1] - start;
            prefetch_stream(offsets + i + STREAM_AHEAD_ROWS);
            prefetch_stream(bytes + start + text_ahead);
            longest = larger(longest, length);
            out[i] =
                load_start(bytes + start + skip, excess(length, skip)) | (length + 1) * tag_unit;
        }
    }
    return longest < field->words * sizeof *words;
}

static void pack_number(const struct key_field *field, uint64_t first, size_t count,
                        uint64_t *words)
{
    uint64_t *out = words + field->word * QUERY_BLOCK_ROWS;
    if (field->column->type != COLUMN_INT32) {
        memcpy(out, (const uint64_t *)field->column->values + first, count * sizeof *out);
        return;
    }
    const uint32_t *values = (const uint32_t *)field->column->values + first;
    for (size_t i = 0, shift = field->shift; i < count; i++) {
        prefetch_stream(values + i + STREAM_AHEAD_ROWS);
        out[i] = shift ? out[i] | (uint64_t)values[i] << 32 : values[i];
    }
}

static void hash_block(struct packed_keys keys, unsigned key_words, size_t count, uint64_t *hashes)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = HASH_START;
        for (size_t w = 0; w < key_words; w++)
            hash = hash_with_word(hash, keys.words[i * keys.row_step + w * keys.word_step]);
        hashes[i] = hash * HASH_MULTIPLIER;
    }
}

static void find_homes(struct slot_grid grid, const uint64_t *hashes, size_t count,
                       uint64_t **homes)
{
    for (size_t i = 0; i < count; i++)
        homes[i] = grid_slot(grid, grid_home(grid, hashes[i]));
}

const struct key_routines keys_portable = {"portable", pack_text,  pack_number,
                                           hash_block, find_homes, NULL};

static struct value text_of_row(const struct typed_column *column, uint64_t row)
{
    return (struct value){VALUE_TEXT, .text = (const char *)column->values + column->offsets[row],
                          .length = column->offsets[row + 1] - column->offsets[row]};
}

/* Every byte counts, so texts with a long common start hash as well as any. */
static uint64_t hash_text(struct value value)
{
    uint64_t even = HASH_START, odd = value.length, at = 0;
    for (; at + 2 * sizeof at <= value.length; at += 2 * sizeof at) {
        even = hash_with_word(even, load_word(value.text + at));
        odd = hash_with_word(odd, load_word(value.text + at + sizeof at));
    }
    uint64_t left = value.length - at;
    even = hash_with_word(even, load_start(value.text + at, left));
    odd = hash_with_word(odd, load_start(value.text + at + sizeof at, excess(left, sizeof at)));
    return mix64(even + odd * HASH_MULTIPLIER);
}

/* Replaces what pack_text made of the texts that do not fit. */
static void pack_references(const struct row_layout *layout, const struct key_field *field,
                            uint64_t first, size_t count, uint64_t *words)
{
    uint64_t *out = words + field->word * QUERY_BLOCK_ROWS;
    for (size_t i = 0, last = field->words - 1; i < count; i++) {
        struct value text = text_of_row(field->column, first + i);
        if (text.length < field->words * sizeof *out)
            continue;
        uint64_t hash = hash_text(text);
        for (size_t w = 0; w < last; w++)
            out[w * QUERY_BLOCK_ROWS + i] = hash;
        out[last * QUERY_BLOCK_ROWS + i] =
            TEXT_REFERENCE << TEXT_TAG_SHIFT | (hash & ~layout->row_mask) | (first + i);
    }
}

/* A NULL holds 0 or the empty text, so only its flag or its tag is left to set. */
static void pack_nulls(const struct row_layout *layout, unsigned key, uint64_t first, size_t count,
                       uint64_t *words)
{
    const struct key_field *field = &layout->fields[key];
    bool is_text = field->column->type == COLUMN_TEXT;
    unsigned word = is_text ? field->word + field->words - 1 : layout->flags_word;
    unsigned bit = is_text ? TEXT_TAG_SHIFT : layout->flags_shift + key;
    const uint8_t *nulls = field->column->nulls + first;
    uint64_t *out = words + word * QUERY_BLOCK_ROWS;
    for (size_t i = 0; i < count; i++)
        out[i] ^= (uint64_t)nulls[i] << bit;
}

struct packed_keys keys_pack(const struct row_layout *layout, const struct key_routines *routines,
                             uint64_t first, size_t count, uint64_t *words)
{
    struct packed_keys keys = {words, .row_step = 1, .word_step = QUERY_BLOCK_ROWS};
    for (unsigned k = 0; k < layout->query->key_count; k++) {
        const struct key_field *field = &layout->fields[k];
        if (field->column->type != COLUMN_TEXT) {
            routines->pack_number(field, first, count, words);
        } else if (!routines->pack_text(field, first, count, words)) {
            pack_references(layout, field, first, count, words);
            keys.has_references = true;
        }
    }
    if (layout->has_null_flags && layout->flags_shift == 0)
        memset(words + layout->flags_word * QUERY_BLOCK_ROWS, 0, count * sizeof *words);
    for (unsigned k = 0; k < layout->query->key_count; k++)
        if (layout->fields[k].column->nulls)
            pack_nulls(layout, k, first, count, words);
    return keys;
}

/* The field whose reference is this word of a key, or NULL if it is none. */
static const struct key_field *field_of_reference(const struct row_layout *layout, unsigned w,
                                                  uint64_t word)
{
    if (word >> TEXT_TAG_SHIFT != TEXT_REFERENCE)
        return NULL;
    for (unsigned k = 0; k < layout->query->key_count; k++) {
        const struct key_field *field = &layout->fields[k];
        if (field->column->type == COLUMN_TEXT && field->word + field->words == w + 1)
            return field;
    }
    return NULL;
}

uint64_t key_hash(const struct row_layout *layout, struct packed_keys key)
{
    uint64_t hash = HASH_START;
    for (unsigned w = 0; w < layout->key_words; w++) {
        uint64_t word = key.words[w * key.word_step];
        if (key.has_references && field_of_reference(layout, w, word))
            word &= ~layout->row_mask;
        hash = hash_with_word(hash, word);
    }
    return hash * HASH_MULTIPLIER;
}

void keys_hash(const struct row_layout *layout, const struct key_routines *routines,
               struct packed_keys keys, size_t count, uint64_t *hashes)
{
    if (!keys.has_references) {
        routines->hash(keys, layout->key_words, count, hashes);
        return;
    }
    for (size_t i = 0; i < count; i++)
        hashes[i] = key_hash(layout, packed_keys_from(keys, i));
}

bool key_equals(const struct row_layout *layout, struct packed_keys key, const uint64_t *slot)
{
    for (unsigned w = 0; w < layout->key_words; w++) {
        uint64_t word = key.words[w * key.word_step];
        if (word == slot[w])
            continue;
        const struct key_field *field = field_of_reference(layout, w, word);
        if (!field || (word ^ slot[w]) > layout->row_mask)
            return false;
        struct value one = text_of_row(field->column, word & layout->row_mask);
        struct value other = text_of_row(field->column, slot[w] & layout->row_mask);
        if (one.length != other.length || memcmp(one.text, other.text, one.length) != 0)
            return false;
    }
    return true;
}

void key_prefetch_texts(const struct row_layout *layout, struct packed_keys key,
                        enum text_part part)
{
    for (unsigned w = 0; w < layout->key_words; w++) {
        uint64_t word = key.words[w * key.word_step];
        const struct key_field *field = field_of_reference(layout, w, word);
        if (field && part == TEXT_OFFSETS) {
            __builtin_prefetch(&field->column->offsets[word & layout->row_mask]);
        } else if (field) {
            struct value text = text_of_row(field->column, word & layout->row_mask);
            __builtin_prefetch(text.text);
            __builtin_prefetch(text.text + text.length - 1);
        }
    }
}

struct value key_value(const struct row_layout *layout, unsigned key, const uint64_t *words)
{
    const struct key_field *field = &layout->fields[key];
    uint64_t last = words[field->word + field->words - 1], tag = last >> TEXT_TAG_SHIFT;
    if (field->column->type == COLUMN_TEXT) {
        if (tag == TEXT_REFERENCE)
            return text_of_row(field->column, last & layout->row_mask);
        return (struct value){tag ? VALUE_TEXT : VALUE_NULL,
                              .text = (const char *)(words + field->word),
                              .length = excess(tag, 1)};
    }
    if (field->column->nulls && words[layout->flags_word] >> (layout->flags_shift + key) & 1)
        return (struct value){VALUE_NULL};
    bool is_narrow = field->column->type == COLUMN_INT32;
    return (struct value){VALUE_EXACT,
                          .exact = is_narrow ? (int32_t)(last >> field->shift) : (int64_t)last};
}
