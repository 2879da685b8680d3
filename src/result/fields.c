#include "result/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = text_valid_utf8(text);
    json_t *string = json_string_nocheck(valid);
    free(valid);
    return string;
}

json_t *json_figure(double value)
{
    if (!isfinite(value))
        return json_null();
    if (value == floor(value) && fabs(value) <= 0x1p53)
        return json_integer((json_int_t)value);
    return json_real(value);
}

void fields_set(json_t *fields, const char *key, json_t *value)
{
    char *valid = text_valid_utf8(key);
    json_object_set_new_nocheck(fields, valid, value);
    free(valid);
}

void fields_set_text(json_t *fields, const char *key, const char *text)
{
    fields_set(fields, key, json_text(text));
}

void fields_set_textf(json_t *fields, const char *key, const char *format, ...)
{
    char *text = ALLOC_FORMATTED(format);
    fields_set_text(fields, key, text);
    free(text);
}

void fields_set_count(json_t *fields, const char *key, uint64_t value)
{
    if (value > INT64_MAX)
        fields_set_textf(fields, key, "%" PRIu64, value);
    else
        fields_set(fields, key, json_integer((json_int_t)value));
}

void fields_set_real(json_t *fields, const char *key, double value)
{
    fields_set(fields, key, json_figure(value));
}

void fields_set_bool(json_t *fields, const char *key, bool value)
{
    fields_set(fields, key, json_boolean(value));
}

const char *fields_text(const json_t *fields, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(fields, key));
    return text ? text : fallback;
}

uint64_t fields_count(const json_t *fields, const char *key, uint64_t fallback)
{
    const json_t *value = json_object_get(fields, key);
    if (json_is_integer(value) && json_integer_value(value) >= 0)
        return (uint64_t)json_integer_value(value);
    double real = fields_real(fields, key, -1);
    return real >= 0 && real < 0x1p64 ? (uint64_t)real : fallback;
}

double fields_real(const json_t *fields, const char *key, double fallback)
{
    const json_t *value = json_object_get(fields, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool fields_bool(const json_t *fields, const char *key, bool fallback)
{
    const json_t *value = json_object_get(fields, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

bool fields_have(const json_t *fields, const char *key, const char *text)
{
    const char *found = fields_text(fields, key, NULL);
    return found && strcmp(found, text) == 0;
}
