/* A scanner for the rows of whole numbers that make up nearly all of a recording: a day of a large
 * machine has 10^8 of them, too many for a jansson tree. All else is handed to jansson. */
#include "monitor/replay/decoder.h"

#include <string.h>

struct scanner {
    const char *at, *end;
    const char *problem; /* the first; nothing more is read after it */
};

static void complain(struct scanner *s, const char *problem)
{
    if (!s->problem)
        s->problem = s->at == s->end ? "it stops short" : problem;
}

static void skip_blanks(struct scanner *s)
{
    while (*s->at == ' ' || *s->at == '\t')
        s->at++;
}

static bool accept(struct scanner *s, char c)
{
    skip_blanks(s);
    if (s->problem || *s->at != c)
        return false;
    s->at++;
    return true;
}

/* Steps to item number `index` of an object or array; false past the last. */
static bool next_item(struct scanner *s, const char brackets[2], size_t index)
{
    if (index == 0 && !accept(s, brackets[0]))
        complain(s, brackets[0] == '{' ? "an object was expected" : "an array was expected");
    if (accept(s, brackets[1]))
        return false;
    if (index > 0 && !accept(s, ','))
        complain(s, "a comma was expected");
    return !s->problem;
}

static json_t *scan_any(struct scanner *s)
{
    json_error_t where;
    json_t *value = s->problem ? NULL
                               : json_loadb(s->at, (size_t)(s->end - s->at),
                                            JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &where);
    if (value)
        s->at += where.position;
    else
        complain(s, "it is not valid JSON");
    return value;
}

static void scan_key(struct scanner *s, char key[DEVICE_NAME_BYTES])
{
    skip_blanks(s);
    const char *text = s->at + 1;
    size_t length = 0;
    while (*s->at == '"' && text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\')
        length++;
    json_t *decoded = NULL;
    if (*s->at == '"' && text[length] == '"') {
        s->at = text + length + 1;
    } else {
        decoded = scan_any(s);
        text = json_string_value(decoded);
        length = json_string_length(decoded);
    }
    if (!text || length >= DEVICE_NAME_BYTES)
        complain(s, text ? "a name is longer than the limit of 63 bytes" : "a name was expected");
    else
        memcpy(key, text, length);
    key[s->problem ? 0 : length] = '\0';
    json_decref(decoded);
    if (!accept(s, ':'))
        complain(s, "a colon was expected");
}

static int64_t scan_count(struct scanner *s)
{
    skip_blanks(s);
    const char *at = s->at;
    uint64_t value = 0;
    while (*at >= '0' && *at <= '9')
        value = value * 10 + (uint64_t)(*at++ - '0');
    if (at > s->at && at - s->at <= 18 && *at != '.' && *at != 'e' && *at != 'E') {
        s->at = at;
        return (int64_t)value;
    }
    json_t *json = scan_any(s);
    double real = json_number_value(json);
    int64_t count = RAW_MISSING;
    if (json_is_integer(json) && real >= 0)
        count = json_integer_value(json);
    else if (json_is_real(json) && real >= 0 && real < 0x1p63 && real == (double)(int64_t)real)
        count = (int64_t)real;
    else if (!json_is_null(json))
        complain(s, "a whole number, not negative, was expected");
    json_decref(json);
    return count;
}

static void scan_subsystem(struct scanner *s, enum subsystem subsystem,
                           const struct line_columns *columns, struct snapshot *snapshot)
{
    for (size_t row = 0; next_item(s, "{}", row); row++) {
        char name[DEVICE_NAME_BYTES];
        scan_key(s, name);
        struct device *device = snapshot_add(snapshot, subsystem, name);
        if (!device) {
            complain(s, "it has more devices than the limit of 65,536");
            return;
        }
        size_t column = 0;
        for (; next_item(s, "[]", column); column++) {
            int64_t count = scan_count(s);
            if (column < columns->count[subsystem] && columns->field[subsystem][column] >= 0)
                device->fields[columns->field[subsystem][column]].raw = count;
        }
        if (column != columns->count[subsystem])
            complain(s, "a row does not have the fields that the header names");
    }
}

static void scan_other(struct scanner *s, const char *key, struct snapshot *snapshot, bool *is_end)
{
    json_t *value = scan_any(s);
    if (strcmp(key, "beneath") == 0 && json_is_object(value))
        beneath_share(&snapshot->beneath, value);
    *is_end |= strcmp(key, "end") == 0 && json_is_true(value);
    json_decref(value);
}

int snapshot_line_parse(const char *line, size_t length, const struct line_columns *columns,
                        struct snapshot *snapshot, struct error *err)
{
    struct scanner s = {line, line + length};
    int64_t elapsed_ns = RAW_MISSING, unix_us = RAW_MISSING;
    bool is_end = false;
    for (size_t i = 0; next_item(&s, "{}", i); i++) {
        char key[DEVICE_NAME_BYTES];
        scan_key(&s, key);
        int subsystem = subsystem_named(key);
        if (subsystem >= 0)
            scan_subsystem(&s, subsystem, columns, snapshot);
        else if (strcmp(key, "elapsed_ns") == 0)
            elapsed_ns = scan_count(&s);
        else if (strcmp(key, "unix_us") == 0)
            unix_us = scan_count(&s);
        else
            scan_other(&s, key, snapshot, &is_end);
    }
    skip_blanks(&s);
    if (s.at != s.end)
        complain(&s, "something follows its closing brace");
    if (s.problem)
        return error_set(err, ERR_INPUT, "%s (column %td)", s.problem, s.at - line + 1);
    if (is_end)
        return 0;
    if (elapsed_ns < 0 || unix_us < 0 || unix_us > INT64_MAX / 1000)
        return error_set(err, ERR_INPUT, "it lacks elapsed_ns or unix_us");
    snapshot->elapsed_ns = elapsed_ns;
    snapshot->unix_ns = unix_us * 1000;
    return 1;
}
