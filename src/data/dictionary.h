/* Gives each distinct text an id, from 0 in the order of first appearance. */
#ifndef MB_DATA_DICTIONARY_H
#define MB_DATA_DICTIONARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Stands for the empty text of Parquet, where the empty field is NULL.
 * No valid UTF-8 has these bytes. */
#define FIELD_EMPTY_TEXT "\xc0\x80"

struct dictionary;

struct dictionary *dictionary_new(void);
void dictionary_free(struct dictionary *dictionary);

/* The text holds no NUL. Fails only for want of memory. */
int dictionary_add(struct dictionary *dictionary, const char *text, size_t length, uint64_t *id,
                   struct error *err);
bool dictionary_find(const struct dictionary *dictionary, const char *text, size_t length,
                     uint64_t *id);
uint64_t dictionary_count(const struct dictionary *dictionary);
/* Names the first two texts that differ only in case, in a final full stop, in an invisible
 * character or in how a letter is encoded, to be freed; NULL if there are none among the first
 * 65,536. */
char *dictionary_lookalikes(const struct dictionary *dictionary);
/* Valid until the next text is added. */
const char *dictionary_text(const struct dictionary *dictionary, uint64_t id);

#endif
