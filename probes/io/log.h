/* The logs of single I/Os and of the queue, in micbench's formats. */
#ifndef MB_PROBES_IO_LOG_H
#define MB_PROBES_IO_LOG_H

#include <stdatomic.h>

#include "base/file.h"
#include "storage/engine.h"

/* Shared by all threads. All zeros is no log. */
struct log {
    struct atomic_file file;
    uint64_t wall_offset_ns; /* from the monotonic clock to the epoch */
    _Atomic uint64_t first_issue_ns;
    atomic_bool used;
};

/* A NULL path opens nothing. */
int log_open(struct log *log, const char *path, struct error *err);
/* A log with no line in it does not replace an earlier one. */
int log_save(struct log *log, struct error *err);

/* One thread's lines, which go to the log in large pieces, so that an I/O takes no lock. */
struct log_writer {
    struct log *log; /* NULL when there is none */
    char *lines;
    size_t length;
};

struct log_writer log_writer_on(struct log *log);
void log_writer_flush(struct log_writer *writer);
void log_writer_free(struct log_writer *writer);

void log_note_issue(const struct log_writer *writer, uint64_t issued_ns);
void log_io(struct log_writer *writer, const struct io_request *request, const char *target,
            uint64_t completed_ns);
void log_exchange(struct log_writer *writer, int thread, unsigned submitted, unsigned in_flight,
                  unsigned completed);

#endif
