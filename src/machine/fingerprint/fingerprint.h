/* The configuration that explains a machine's performance, without its secrets. */
#ifndef MB_MACHINE_FINGERPRINT_FINGERPRINT_H
#define MB_MACHINE_FINGERPRINT_FINGERPRINT_H

#include <stdio.h>

#include "base/error.h"
#include "result/fields.h"

#define FINGERPRINT_SCHEMA "mb-fingerprint/1"

/* {"schema", "mb_version", "created", "machine",
 *  "sections": {section: {path: text}}, "unreadable": [{"section", "path", "reason"}]} */
int fingerprint_take(json_t **fingerprint, struct error *err);

/* fingerprint.HOST.tar.gz, for the caller to free. */
char *fingerprint_default_path(const json_t *fingerprint);
/* Atomically. One folder, named after the archive, holds fingerprint.json, unreadable.txt, and each
 * source under its own path, so that diff -r compares two machines. */
int fingerprint_save(const json_t *fingerprint, const char *path, struct error *err);

/* The files that a fingerprint holds. Nothing else is ever read, which is what keeps out the
 * environment, serial numbers, addresses and keys. */
struct fingerprint_source {
    const char *section;
    const char *pattern;                   /* for glob, with braces */
    void (*redact)(FILE *out, char *text); /* NULL keeps the text as it is */
};

/* Ends with a row that has no section. */
extern const struct fingerprint_source fingerprint_sources[];

#endif
