/* The text of a job file: its sections, includes and variables. */
#ifndef MB_PROBES_IO_FIO_TEXT_H
#define MB_PROBES_IO_FIO_TEXT_H

#include "probes/io/fio_file.h"

/* A section's heading, or an option. Its texts belong to the fio_file. */
struct fio_line {
    bool is_section;
    const char *name;
    const char *value; /* with variables filled in; NULL for an option that has no "=" */
    const char *source;
    unsigned number;
    bool has_unset_variable;
};

struct fio_lines {
    struct fio_line *items; /* the first is a section; the caller frees them */
    size_t count;
};

/* Reads the file at `path`, or else `text`. What is wrong with single lines becomes remarks. */
int fio_read_lines(struct fio_file *file, const char *path, const char *text,
                   struct fio_lines *lines, struct error *err);

void fio_refuse(struct fio_file *file, const struct fio_line *line, const char *format, ...)
    PRINTF_LIKE(3);
void fio_note(struct fio_file *file, const struct fio_line *line, const char *format, ...)
    PRINTF_LIKE(3);

/* Hands memory over to the file, and returns it. */
void *fio_keep(struct fio_file *file, void *memory);

#endif
