/* Plain named facts (parameters, checks, tags, the machine), kept as a JSON object so that those
 * this version does not know survive a read and a write. */
#ifndef MB_RESULT_FIELDS_H
#define MB_RESULT_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* A JSON string from any bytes: what is not UTF-8 becomes U+FFFD. NULL gives JSON null. */
json_t *json_text(const char *text);
/* A JSON number, without a fraction when it is whole; null when it is not finite. */
json_t *json_figure(double value);

/* Takes over the reference to the value. */
void fields_set(json_t *fields, const char *key, json_t *value);
void fields_set_text(json_t *fields, const char *key, const char *text);
void fields_set_textf(json_t *fields, const char *key, const char *format, ...) PRINTF_LIKE(3);
/* Past 2^63-1 it is stored as a string. Keys and checksums always are: use fields_set_textf. */
void fields_set_count(json_t *fields, const char *key, uint64_t value);
void fields_set_real(json_t *fields, const char *key, double value);
void fields_set_bool(json_t *fields, const char *key, bool value);

/* Each gives the fallback when the key is absent or of another type. `fields` may be NULL. */
const char *fields_text(const json_t *fields, const char *key, const char *fallback);
uint64_t fields_count(const json_t *fields, const char *key, uint64_t fallback);
double fields_real(const json_t *fields, const char *key, double fallback);
bool fields_bool(const json_t *fields, const char *key, bool fallback);
/* Is the key there, with this text? */
bool fields_have(const json_t *fields, const char *key, const char *text);

#endif
