/* Numbers distinct strings from 0, in the order in which they are first seen. */
#ifndef MB_RESULT_STRING_TABLE_H
#define MB_RESULT_STRING_TABLE_H

#include <jansson.h>

/* All zeros is empty. */
struct string_table {
    char **items;
    size_t count;
    json_t *numbers;
};

/* Keeps a copy of a new string, whose number is the count before the call. */
size_t string_table_add(struct string_table *table, const char *text);
/* The same, and frees the text. */
size_t string_table_take(struct string_table *table, char *text);
/* The table's own copy of the text, made valid UTF-8. NULL gives NULL. */
const char *string_table_intern(struct string_table *table, const char *text);
void string_table_free(struct string_table *table);

#endif
