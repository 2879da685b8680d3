/* The stamps that --verify writes and checks. */
#ifndef MB_PROBES_IO_CONTENT_H
#define MB_PROBES_IO_CONTENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A stamp covers one sector, so that what one block size wrote another can check. */
#define STAMP_BYTES 512
#define ANY_GENERATION 0

bool content_is_zero(const char *buffer, size_t bytes);

/* Tells one pass of writes from every other. Never ANY_GENERATION. */
uint64_t content_new_generation(void);

/* Fills whole sectors with what belongs at `offset` of the target with that index. The bytes depend
 * on nothing but the arguments, so requests that overlap in flight cannot tear each other. */
void content_stamp(char *buffer, size_t bytes, size_t target, uint64_t offset, uint64_t generation);

enum flaw_kind {
    FLAW_NONE,
    FLAW_UNSTAMPED,
    FLAW_CHECKSUM,
    FLAW_MISPLACED,
    FLAW_STALE,
};

struct flaw {
    enum flaw_kind kind;
    uint64_t offset;         /* of the first bad sector */
    uint64_t stamped_offset; /* where a misplaced one belongs */
};

struct flaw content_check(const char *buffer, size_t bytes, uint64_t offset, uint64_t generation);

#endif
