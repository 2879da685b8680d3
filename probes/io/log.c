/* The logs of single I/Os and of the queue. */
#include "probes/io/log.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"

#define PIECE_BYTES 65536
/* A path in which every byte is escaped, and the numbers around it. */
#define LONGEST_LINE (4 * PATH_MAX + 256)

int log_open(struct log *log, const char *path, struct error *err)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    log->wall_offset_ns = wall.tv_sec * NS_PER_S + wall.tv_nsec - clock_ns();
    return path ? atomic_file_open(&log->file, path, err) : 0;
}

int log_save(struct log *log, struct error *err)
{
    return log->file.stream && log->used ? atomic_file_commit(&log->file, err) : 0;
}

struct log_writer log_writer_on(struct log *log)
{
    if (!log->file.stream)
        return (struct log_writer){0};
    return (struct log_writer){log, alloc_zeroed(PIECE_BYTES + LONGEST_LINE, 1)};
}

void log_writer_flush(struct log_writer *writer)
{
    if (writer->length == 0)
        return;
    /* An error stays on the stream, for log_save to report. */
    fwrite(writer->lines, 1, writer->length, writer->log->file.stream);
    writer->log->used = true;
    writer->length = 0;
}

void log_writer_free(struct log_writer *writer)
{
    free(writer->lines);
}

static void add_line(struct log_writer *writer, const char *format, ...) PRINTF_LIKE(2);
static void add_line(struct log_writer *writer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    writer->length += vsnprintf(writer->lines + writer->length, LONGEST_LINE, format, args);
    va_end(args);
    if (writer->length >= PIECE_BYTES)
        log_writer_flush(writer);
}

void log_note_issue(const struct log_writer *writer, uint64_t issued_ns)
{
    uint64_t first = atomic_load_explicit(&writer->log->first_issue_ns, memory_order_relaxed);
    if (first == 0)
        atomic_compare_exchange_strong(&writer->log->first_issue_ns, &first, issued_ns);
}

void log_io(struct log_writer *writer, const struct io_request *request, const char *target,
            uint64_t completed_ns)
{
    uint64_t offset_ns = writer->log->wall_offset_ns;
    uint64_t issued_us = (request->issued_ns + offset_ns) / 1000;
    uint64_t completed_us = (completed_ns + offset_ns) / 1000;
    uint64_t first_us = (writer->log->first_issue_ns + offset_ns) / 1000;
    uint64_t taken_us = completed_us - issued_us;
    add_line(writer,
             "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 ".%06" PRIu64 "\t%s\t%" PRIu64
             "\t%" PRIu32 "\n",
             issued_us, completed_us, issued_us > first_us ? issued_us - first_us : 0,
             taken_us / 1000000, taken_us % 1000000, target, request->offset, request->bytes);
}

void log_exchange(struct log_writer *writer, int thread, unsigned submitted, unsigned in_flight,
                  unsigned completed)
{
    if (submitted)
        add_line(writer, "[%d] submit: %u req\n", thread, submitted);
    if (completed)
        add_line(writer, "[%d] %u infl %u comp\n", thread, in_flight, completed);
}
