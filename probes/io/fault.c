/* I/O that went wrong: counting it, and saying where and why. */
#include "probes/io/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct io_target *target_of(const struct stream *stream,
                                         const struct io_request *request)
{
    return &stream->targets[request->target];
}

/* "the read of 4 KiB at offset 8192 of /dev/sdb" */
static char *describe_request(const struct stream *stream, const struct io_request *request)
{
    static const char *const names[] = {"read", "write", "flush after the write"};
    char *label = target_label(target_of(stream, request));
    char *text = alloc_printf("the %s of %s at offset %" PRIu64 " of %s", names[request->operation],
                              format_size(request->bytes).s, request->offset, label);
    free(label);
    return text;
}

static char *describe_outcome(const struct stream *stream, const struct io_request *request)
{
    if (request->outcome == OUTCOME_PAST_END)
        return alloc_string("was held back, since it would grow the file");
    if (request->outcome == OUTCOME_NEW_HOLES)
        return alloc_string("was held back, since the file has new holes: another program has "
                            "punched them, or cut the file while a write was on its way");
    if (request->outcome < 0)
        return alloc_printf("failed: %s", strerror(-request->outcome));
    return alloc_printf("was short: it moved %" PRId32 " bytes", request->outcome);
}

static char *describe_cause(const struct stream *stream, const struct io_request *request)
{
    const struct io_target *target = target_of(stream, request);
    uint64_t size = target_present_size(stream->fds[request->target]);
    if (size < target->size && !target->grows)
        return alloc_printf(
            "; the target shrank from %" PRIu64 " to %" PRIu64 " bytes%s", target->size, size,
            target->kind == TARGET_FILE && request->operation == OP_WRITE
                ? " or fewer: a write that was already on its way may have extended it again"
                : "");
    if (request->outcome == -ENOSPC || request->outcome == -EDQUOT ||
        (request->outcome >= 0 && request->operation == OP_WRITE))
        return alloc_string("; the storage under it is full");
    if (request->outcome == -EINVAL && stream->settings->direct)
        return alloc_string("; direct I/O here may need larger or aligned blocks");
    return alloc_string("");
}

void fault_failed_io(struct stream *stream, const struct io_request *request)
{
    if (request->outcome == -EINTR && interrupted())
        return;
    struct record *record = &stream->record;
    bool stops = !stream->settings->continue_on_error && !stream->failed;
    record->failed_ios++;
    stream->failed |= stops;
    if (record->first_error.kind != ERR_NONE && !stops)
        return;
    char *what = describe_request(stream, request), *outcome = describe_outcome(stream, request);
    char *cause = describe_cause(stream, request);
    error_record(&record->first_error, ERR_MACHINE, "%s %s%s", what, outcome, cause);
    free(what);
    free(outcome);
    free(cause);
}

void fault_failed_call(struct stream *stream, const struct io_target *target, const char *verb)
{
    int cause = errno;
    if (cause == EINTR && interrupted())
        return;
    char *label = target_label(target);
    errno = cause;
    if (stream->record.first_error.kind == ERR_NONE)
        error_record_errno(&stream->record.first_error, ERR_MACHINE, "cannot %s %s", verb, label);
    free(label);
    stream->record.failed_ios++;
    stream->failed = true;
}

static char *describe_flaw(struct flaw flaw)
{
    switch (flaw.kind) {
    case FLAW_CHECKSUM:
        return alloc_string("fails its checksum");
    case FLAW_MISPLACED:
        return alloc_printf("holds the data of offset %" PRIu64, flaw.stamped_offset);
    case FLAW_STALE:
        return alloc_string("still holds older data: the write was lost");
    default:
        return alloc_string("has no stamp: it was overwritten, or not written with --verify");
    }
}

void fault_bad_block(struct stream *stream, const struct io_request *request, struct flaw flaw)
{
    struct record *record = &stream->record;
    record->bad_blocks++;
    if (record->first_error.kind != ERR_NONE)
        return;
    char *label = target_label(target_of(stream, request)), *how = describe_flaw(flaw);
    error_record(&record->first_error, ERR_CHECK,
                 "the block at offset %" PRIu64 " of %s is bad: its sector at %" PRIu64 " %s",
                 request->offset, label, flaw.offset, how);
    free(label);
    free(how);
}

static const struct io_request *oldest_in_flight(const struct stream *stream)
{
    const struct io_request *oldest = NULL, *requests = stream->queue.requests;
    for (const struct io_request *request = requests; request < requests + stream->queue.depth;
         request++) {
        bool idle = false;
        for (unsigned i = 0; i < stream->idle_count; i++)
            idle |= stream->idle[i] == request;
        if (!idle && (!oldest || request->issued_ns < oldest->issued_ns))
            oldest = request;
    }
    return oldest ? oldest : requests;
}

void fault_lost_queue(struct stream *stream, int status, uint64_t waited_ns)
{
    char *what = describe_request(stream, oldest_in_flight(stream));
    if (status < 0)
        error_record(&stream->record.first_error, ERR_MACHINE, "%s failed with %s in flight: %s",
                     io_engine_names[stream->settings->engine], what, strerror(-status));
    else
        error_record(&stream->record.first_error, ERR_MACHINE,
                     "%s never came back: the target answered nothing for %s", what,
                     format_ns((double)waited_ns).s);
    free(what);
    stream->record.failed_ios += stream->in_flight;
    stream->failed = stream->abandoned = true;
}
