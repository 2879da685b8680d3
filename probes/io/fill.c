/* Writing a target's whole range before a run, and getting writes onto the device after one. */
#include "probes/io/session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "probes/io/content.h"
#include "probes/io/random_data.h"

/* The block layer splits a request of this size into several, which the device works on at once. */
#define CHUNK_BYTES (4 * MIB)

static int write_chunk(const struct io_target *target, const char *label, const char *chunk,
                       uint64_t offset, size_t bytes, struct error *err)
{
    if (target->kind == TARGET_FILE && target_present_size(target->fd) < offset + bytes)
        return error_set(err, ERR_MACHINE,
                         "%s shrank while it was being filled, at offset %" PRIu64, label, offset);
    /* Direct where possible, so that filling evicts nothing from the page cache. */
    target_set_direct(target->fd, (offset | bytes) % target->direct_alignment == 0);
    for (size_t done = 0; done < bytes && !interrupted();) {
        ssize_t written = pwrite(target->fd, chunk + done, bytes - done, (off_t)(offset + done));
        if (written > 0) {
            done += written;
        } else if (written < 0 && errno == EINVAL && (fcntl(target->fd, F_GETFL) & O_DIRECT)) {
            target_set_direct(target->fd, false);
        } else if (written == 0 || errno != EINTR) {
            errno = written == 0 ? ENOSPC : errno;
            return error_errno(err, ERR_MACHINE, "cannot fill %s at offset %" PRIu64, label,
                               offset + done);
        }
    }
    return 0;
}

int fill_target(const struct bench *bench, const struct io_target *target, uint64_t generation,
                struct error *err)
{
    struct region chunk;
    if (region_alloc(&chunk, (struct region_request){.bytes = CHUNK_BYTES}, err) < 0)
        return -1;
    char *label = target_label(target), *activity = alloc_printf("filling %s", label);
    struct random_source data;
    random_data_seed(&data, rng_seeded(content_new_generation(), target->number));
    int status = 0;
    for (uint64_t at = target->start; at < target->end && status == 0 && !interrupted();) {
        size_t bytes = target->end - at < CHUNK_BYTES ? target->end - at : CHUNK_BYTES;
        if (generation == ANY_GENERATION)
            random_data_fill(&data, chunk.base, bytes);
        else /* whole sectors, of which only `bytes` are written */
            content_stamp(chunk.base, bytes, target->number, at, generation);
        bench_progress(bench, activity,
                       (double)(at - target->start) / (double)(target->end - target->start));
        status = write_chunk(target, label, chunk.base, at, bytes, err);
        at += bytes;
    }
    free(activity);
    free(label);
    region_free(&chunk);
    return status < 0 || interrupted() ? status : settle_target(target, err);
}

int settle_target(const struct io_target *target, struct error *err)
{
    if (fdatasync(target->fd) < 0 && errno != EINVAL && errno != EINTR) {
        int cause = errno;
        char *label = target_label(target);
        errno = cause;
        error_record_errno(err, ERR_MACHINE,
                           "what was written to %s between offsets %" PRIu64 " and %" PRIu64
                           " did not all reach the device",
                           label, target->start, target->end);
        free(label);
        return -1;
    }
    uint64_t size = target_present_size(target->fd);
    if (size < target->end && !target->grows)
        return error_set(err, ERR_MACHINE,
                         "%s shrank to %" PRIu64 " bytes while it was being written", target->path,
                         size);
    posix_fadvise(target->fd, (off_t)target->start, (off_t)(target->end - target->start),
                  POSIX_FADV_DONTNEED);
    return 0;
}
