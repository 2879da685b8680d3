#include "result/string_table.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"

size_t string_table_add(struct string_table *table, const char *text)
{
    if (!table->numbers)
        table->numbers = json_object();
    const json_t *known = json_object_get(table->numbers, text);
    if (known)
        return (size_t)json_integer_value(known);
    json_object_set_new_nocheck(table->numbers, text, json_integer((json_int_t)table->count));
    APPEND(table->items, table->count, alloc_string(text));
    return table->count - 1;
}

size_t string_table_take(struct string_table *table, char *text)
{
    size_t number = string_table_add(table, text);
    free(text);
    return number;
}

const char *string_table_intern(struct string_table *table, const char *text)
{
    if (!text)
        return NULL;
    size_t number = string_table_take(table, text_valid_utf8(text));
    return table->items[number];
}

void string_table_free(struct string_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->items[i]);
    free(table->items);
    json_decref(table->numbers);
    *table = (struct string_table){0};
}
