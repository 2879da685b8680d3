/* What a file or block device holds. */
#include "machine/storage_use.h"

#include <blkid.h>
#include <errno.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define EXTENTS_A_CALL 512

static const char *probed(blkid_probe probe, const char *name)
{
    const char *value;
    return blkid_probe_lookup_value(probe, name, &value, NULL) == 0 ? value : NULL;
}

static char *describe_finding(blkid_probe probe)
{
    const char *type = probed(probe, "TYPE"), *table = probed(probe, "PTTYPE");
    if (!type)
        return alloc_printf("a partition table (%s)", table ? table : "of unknown type");

    const char *usage = probed(probe, "USAGE"), *label = probed(probe, "LABEL");
    const char *what = usage && !strcmp(usage, "filesystem") ? "a file system" : "a signature";
    if (!label)
        return alloc_printf("%s (%s)", what, type);
    char *printable = text_printable(label);
    char *finding = alloc_printf("%s (%s, labelled \"%s\")", what, type, printable);
    free(printable);
    return finding;
}

char *storage_signature(int fd)
{
    char *finding = NULL;
    int outcome = -1;
    blkid_probe probe = blkid_new_probe();
    if (probe && blkid_probe_set_device(probe, fd, 0, 0) == 0) {
        blkid_probe_enable_superblocks(probe, 1);
        /* A damaged superblock is still somebody's data. */
        blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_USAGE |
                                                     BLKID_SUBLKS_LABEL | BLKID_SUBLKS_BADCSUM);
        blkid_probe_enable_partitions(probe, 1);
        blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
        outcome = blkid_do_fullprobe(probe);
    }
    if (outcome == 0)
        finding = describe_finding(probe);
    else if (outcome < 0)
        finding = alloc_string("something that libblkid could not read");
    blkid_free_probe(probe);
    return finding;
}

static uint64_t overlap(uint64_t from, uint64_t to, uint64_t start, uint64_t end)
{
    from = from > start ? from : start;
    to = to < end ? to : end;
    return to > from ? to - from : 0;
}

static bool written_by_extents(int fd, uint64_t start, uint64_t end, uint64_t *written)
{
    struct fiemap *map =
        alloc_zeroed(1, sizeof *map + EXTENTS_A_CALL * sizeof(struct fiemap_extent));
    bool answered = true;
    *written = 0;
    for (uint64_t at = start; at < end;) {
        /* Without the sync, data that is still in the page cache shows as unwritten. */
        *map = (struct fiemap){.fm_start = at,
                               .fm_length = end - at,
                               .fm_flags = FIEMAP_FLAG_SYNC,
                               .fm_extent_count = EXTENTS_A_CALL};
        answered = ioctl(fd, FS_IOC_FIEMAP, map) == 0;
        if (!answered || map->fm_mapped_extents == 0)
            break;
        for (unsigned i = 0; i < map->fm_mapped_extents; i++) {
            const struct fiemap_extent *extent = &map->fm_extents[i];
            uint64_t extent_end = extent->fe_logical + extent->fe_length;
            if (!(extent->fe_flags & FIEMAP_EXTENT_UNWRITTEN))
                *written += overlap(extent->fe_logical, extent_end, at, end);
            at = extent_end > at ? extent_end : end;
        }
    }
    free(map);
    return answered;
}

static uint64_t written_by_seeking(int fd, uint64_t start, uint64_t end)
{
    uint64_t written = 0;
    for (off_t at = (off_t)start; (uint64_t)at < end;) {
        off_t data = lseek(fd, at, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            break;
        at = data < 0 ? data : lseek(fd, data, SEEK_HOLE);
        if (at <= data)
            return end - start; /* the file system cannot tell */
        written += overlap(data, at, start, end);
    }
    return written;
}

uint64_t storage_unwritten_bytes(int fd, uint64_t start, uint64_t end)
{
    uint64_t written;
    if (!written_by_extents(fd, start, end, &written))
        written = written_by_seeking(fd, start, end);
    return end - start - written;
}
