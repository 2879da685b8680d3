/* The result model to and from JSON, schema mb/1. */
#ifndef MB_RESULT_JSON_H
#define MB_RESULT_JSON_H

#include <stdio.h>

#include "base/units.h"
#include "result/result.h"

#define RESULT_SCHEMA_VERSION 1
#define RESULT_FILE_LIMIT (256 * MIB)

json_t *document_to_json(const struct document *document);
json_t *number_to_json(const struct number *number);
json_t *numbers_to_json(const struct numbers *numbers);
json_t *series_list_to_json(const struct series_list *list);
/* Indented, with each array of numbers on one line, and a newline at the end. */
void json_print(FILE *out, const json_t *json);
void document_print(FILE *out, const struct document *document);
/* Atomically. */
int document_save(const struct document *document, const char *path, struct error *err);

/* Refuses JSON with more values than could be parsed in reasonable memory. */
int json_check_size(const char *text, struct error *err);
/* Each refuses what is empty, cut short, not a result or of a newer schema, naming the cause. */
int document_parse(const char *text, struct document **document, struct error *err);
/* The error names the file too. A byte-order mark, UTF-16 and CRLF make no difference. */
int document_load(const char *path, struct document **document, struct error *err);
int series_list_from_json(const json_t *json, struct series_list *list, struct error *err);

#endif
