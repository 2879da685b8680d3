/* The stamps that --verify writes and checks. */
#include "probes/io/content.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"

/* The stored form, little-endian. The magic's last character is its version. */
#define STAMP_MAGIC "mb1"
struct stamped_sector {
    uint32_t checksum; /* CRC-32 of all that follows */
    char magic[4];
    uint64_t offset, generation;
    uint64_t payload[61];
};
_Static_assert(sizeof(struct stamped_sector) == STAMP_BYTES, "a stamp fills a sector");

bool content_is_zero(const char *buffer, size_t bytes)
{
    return buffer[0] == 0 && !memcmp(buffer, buffer + 1, bytes - 1);
}

uint64_t content_new_generation(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return mix64(mix64(now.tv_sec * NS_PER_S + now.tv_nsec) + getpid()) | 1;
}

static uint32_t checksum_of(const struct stamped_sector *sector)
{
    return (uint32_t)crc32(0, (const unsigned char *)sector + sizeof sector->checksum,
                           STAMP_BYTES - sizeof sector->checksum);
}

void content_stamp(char *buffer, size_t bytes, size_t target, uint64_t offset, uint64_t generation)
{
    for (size_t at = 0; at < bytes; at += STAMP_BYTES) {
        struct stamped_sector sector = {.magic = STAMP_MAGIC,
                                        .offset = htole64(offset + at),
                                        .generation = htole64(generation)};
        struct rng rng = rng_seeded(generation + target, offset + at);
        for (size_t i = 0; i < COUNT_OF(sector.payload); i++)
            sector.payload[i] = rng_next(&rng);
        sector.checksum = htole32(checksum_of(&sector));
        memcpy(buffer + at, &sector, sizeof sector);
    }
}

static enum flaw_kind flaw_in(const struct stamped_sector *sector, uint64_t offset,
                              uint64_t generation)
{
    if (memcmp(sector->magic, STAMP_MAGIC, sizeof sector->magic) != 0)
        return FLAW_UNSTAMPED;
    if (le32toh(sector->checksum) != checksum_of(sector))
        return FLAW_CHECKSUM;
    if (le64toh(sector->offset) != offset)
        return FLAW_MISPLACED;
    if (generation != ANY_GENERATION && le64toh(sector->generation) != generation)
        return FLAW_STALE;
    return FLAW_NONE;
}

struct flaw content_check(const char *buffer, size_t bytes, uint64_t offset, uint64_t generation)
{
    for (size_t at = 0; at < bytes; at += STAMP_BYTES) {
        struct stamped_sector sector;
        memcpy(&sector, buffer + at, sizeof sector);
        enum flaw_kind kind = flaw_in(&sector, offset + at, generation);
        if (kind != FLAW_NONE)
            return (struct flaw){kind, offset + at, le64toh(sector.offset)};
    }
    return (struct flaw){FLAW_NONE};
}
