/* A command line split into words as a shell splits it, with nothing expanded. */
#ifndef MB_PROCESS_WORDS_H
#define MB_PROCESS_WORDS_H

#include <stddef.h>

#include "base/error.h"

/* All zeros is empty. Once it has a word, a NULL follows the last. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *word);
void words_free(struct words *words);

/* Appends the words of the line at *text, and moves *text to the start of the next. Quotes and
 * backslashes work, # starts a comment, and a backslash at the end joins the next line. What only
 * a shell could do, such as a pipe or a variable, is refused. */
int words_split_line(const char **text, struct words *words, struct error *err);

#endif
