/* Cuts text into records of fields, by the rules of RFC 4180, and counts its lines. */
#ifndef MB_DATA_RECORDS_H
#define MB_DATA_RECORDS_H

#include <csv.h>

#include "base/input.h"
#include "data/buffer.h"
#include "data/dictionary.h"

#define RECORD_BYTES_LIMIT (16 * MIB)
#define RECORD_FIELDS_LIMIT 65536

/* Not ended by a NUL, and holding none. */
struct field {
    const char *text;
    size_t length;
};

struct dialect {
    char delimiter;
    bool quotes;
    bool spaced;           /* the spaces around a field are no part of it, as in 1, "Oslo" */
    bool backslashes;      /* \" is a quote and \\ a backslash */
    bool marks_empty_text; /* "" gives FIELD_EMPTY_TEXT */
};

/* A place between two lines. */
struct text_place {
    size_t offset;  /* in the window */
    uint64_t lines; /* above it */
};

struct records {
    /* The last record, valid until the next. A blank line has one empty field. */
    struct field *fields;
    size_t count;
    uint64_t line; /* where it starts, from 1 */
    bool quoted;   /* has it a field in quotes? */
    /* While peeking: how many of its delimiters have a space after them, and how many a value. */
    size_t spaced_delimiters, tight_delimiters;
    /* The first record that broke RFC 4180 but could be read with \" as a quote, or 0. */
    uint64_t backslash_line;

    struct text_place place; /* where the next one starts */
    /* Keeps in the window what it has read, so that another reader can go over it again. */
    bool peeking;

    /* The reader's own. */
    struct input *text;
    struct dialect dialect;
    bool fed_nul, row_ended, out_of_memory;
    struct csv_parser parser;
    struct buffer unquoted;
    size_t capacity;
};

void records_start(struct records *records, struct input *text, struct text_place place,
                   struct dialect dialect);
/* 1 with a record, 0 at the end, or -1 with an error that names the line. */
int records_next(struct records *records, struct error *err);
void records_free(struct records *records);

/* The fields up to the last one that holds more than spaces. */
size_t records_filled(const struct records *records);
/* A row of empty fields, as a spreadsheet saves a blank one. In a table of one column, only an
 * empty line. */
bool records_blank(const struct records *records, bool one_column);

struct field field_trimmed(struct field field);
/* In quotes, shortened and printable, for a message. */
struct field_label {
    char s[200];
};
struct field_label field_label(struct field field);

#endif
