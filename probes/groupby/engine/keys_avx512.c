/* Packing and hashing keys, eight rows at a time. */
#include <immintrin.h>

#include "probes/groupby/engine/whole_rows.h"

static __mmask8 rows_left(size_t count, size_t done)
{
    return (__mmask8)(count - done < ROWS_IN_A_STEP ? (1u << (count - done)) - 1 : 0xff);
}

/* Eight texts that fit two words each lie within two vectors, from which each row takes its words
 * by permuting and shifting. That is several times as fast as gathering them. */
static inline __attribute__((always_inline)) bool pack_short_text(const struct key_field *field,
                                                                  uint64_t first, size_t count,
                                                                  uint64_t *words,
                                                                  size_t words_in_field)
{
    const uint64_t *offsets = field->column->offsets + first;
    const char *bytes = field->column->values;
    size_t ahead = 2 * (offsets[count] - offsets[0]);
    uint64_t *out = words + field->word * QUERY_BLOCK_ROWS;
    const __m512i zero = _mm512_setzero_si512(), ones = _mm512_set1_epi64(-1);
    const __m512i word_bits = _mm512_set1_epi64(64);
    __m512i longest = zero;
    for (size_t i = 0; i < count; i += ROWS_IN_A_STEP) {
        const char *text = bytes + offsets[i];
        __m512i starts = _mm512_loadu_si512(offsets + i);
        __m512i lengths = _mm512_sub_epi64(_mm512_loadu_si512(offsets + i + 1), starts);
        __m512i low = _mm512_loadu_si512(text);
        __m512i high = words_in_field > 1 ? _mm512_loadu_si512(text + sizeof low) : zero;
        longest = _mm512_max_epu64(longest, lengths);
        starts = _mm512_sub_epi64(starts, _mm512_set1_epi64((long long)offsets[i]));
        __m512i at = _mm512_srli_epi64(starts, 3), bits = _mm512_slli_epi64(lengths, 3);
        __m512i shift = _mm512_slli_epi64(starts, 3) & _mm512_set1_epi64(63);
        __m512i next = _mm512_permutex2var_epi64(low, at, high);
        prefetch_stream(offsets + i + STREAM_AHEAD_ROWS);
#pragma GCC unroll 2
        for (size_t w = 0; w < words_in_field; w++) {
            prefetch_stream(text + ahead + w * sizeof low);
            /* A shift by 64 bits or more gives 0. */
            __m512i word = _mm512_srlv_epi64(next, shift);
            at = _mm512_sub_epi64(at, ones);
            next = _mm512_permutex2var_epi64(low, at, high);
            word |= _mm512_sllv_epi64(next, _mm512_sub_epi64(word_bits, shift));
            word = _mm512_andnot_si512(_mm512_sllv_epi64(ones, bits), word);
            bits = _mm512_max_epi64(_mm512_sub_epi64(bits, word_bits), zero);
            if (w + 1 == words_in_field)
                word |= _mm512_slli_epi64(_mm512_sub_epi64(lengths, ones), TEXT_TAG_SHIFT);
            _mm512_storeu_si512(out + w * QUERY_BLOCK_ROWS + i, word);
        }
    }
    return _mm512_reduce_max_epu64(longest) < words_in_field * sizeof *out;
}

_Static_assert(COLUMN_PADDING_BYTES >= 2 * sizeof(__m512i), "pack_short_text reads two vectors");

static bool pack_text(const struct key_field *field, uint64_t first, size_t count, uint64_t *words)
{
    bool is_packed = count % ROWS_IN_A_STEP == 0 && field->words <= 2 &&
                     (field->words == 1 ? pack_short_text(field, first, count, words, 1)
                                        : pack_short_text(field, first, count, words, 2));
    return is_packed || keys_portable.pack_text(field, first, count, words);
}

static void pack_number(const struct key_field *field, uint64_t first, size_t count,
                        uint64_t *words)
{
    size_t step = column_step(field->column);
    const char *values = (const char *)field->column->values + first * step;
    uint64_t *out = words + field->word * QUERY_BLOCK_ROWS;
    bool is_upper_half = field->shift > 0;
    for (size_t i = 0; i < count; i += ROWS_IN_A_STEP) {
        const void *from = values + i * step;
        prefetch_stream(values + (i + STREAM_AHEAD_ROWS) * step);
        __m512i word = step == sizeof *out ? _mm512_loadu_si512(from)
                                           : _mm512_cvtepu32_epi64(_mm256_loadu_si256(from));
        if (is_upper_half)
            word = _mm512_loadu_si512(out + i) | _mm512_slli_epi64(word, 32);
        _mm512_storeu_si512(out + i, word);
    }
}

/* A word at a time for all rows, so that no multiply waits for the one before. */
static void hash_block(struct packed_keys keys, unsigned key_words, size_t count, uint64_t *hashes)
{
    /* Gathering the words of records is slower than plain C. */
    if (keys.word_step == 1) {
        keys_portable.hash(keys, key_words, count, hashes);
        return;
    }
    const __m512i multiplier = _mm512_set1_epi64((long long)HASH_MULTIPLIER);
    const __m512i start = _mm512_set1_epi64((long long)HASH_START);
    for (size_t w = 0; w < key_words; w++) {
        for (size_t i = 0; i < count; i += ROWS_IN_A_STEP) {
            __m512i hash = _mm512_loadu_si512(keys.words + w * keys.word_step + i);
            hash ^= w == 0 ? start : _mm512_loadu_si512(hashes + i);
            hash = _mm512_mullo_epi64(hash, multiplier);
            hash ^= _mm512_srli_epi64(hash, 32);
            if (w + 1 == key_words)
                hash = _mm512_mullo_epi64(hash, multiplier);
            _mm512_storeu_si512(hashes + i, hash);
        }
    }
}

static void find_homes(struct slot_grid grid, const uint64_t *hashes, size_t count,
                       uint64_t **homes)
{
    const __m512i slots = _mm512_set1_epi64((long long)(uintptr_t)grid.slots);
    const __m512i slot_bytes = _mm512_set1_epi64((long long)grid.slot_words * 8);
    for (size_t i = 0; i < count; i += ROWS_IN_A_STEP) {
        __m512i home = _mm512_slli_epi64(_mm512_maskz_loadu_epi64(rows_left(count, i), hashes + i),
                                         grid.partition_bits);
        home = _mm512_mullo_epi64(_mm512_srli_epi64(home, 64 - grid.bits), slot_bytes);
        _mm512_mask_storeu_epi64(homes + i, rows_left(count, i), _mm512_add_epi64(slots, home));
    }
}

const struct key_routines keys_avx512 = {"avx512",   pack_text,  pack_number,
                                         hash_block, find_homes, &whole_rows_avx512};
