/* Block devices as sysfs shows them: which one lies under a file, and what it has done. */
#ifndef MB_MACHINE_BLOCKDEV_H
#define MB_MACHINE_BLOCKDEV_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define SECTOR_BYTES 512 /* the unit of the kernel's statistics and traces, on every device */

struct blockdev {
    dev_t number;
    dev_t disk;    /* of a partition, its whole disk; else `number` */
    char name[64]; /* nvme0n1p2 */
};

bool blockdev_by_number(dev_t number, struct blockdev *device);
/* A device such as "sda", or one of its partitions, such as "sda/sda1". */
bool blockdev_by_name(const char *name, struct blockdev *device);
/* The device that a device node names, or that holds a file. False where the file system has no
 * single device, or hides it: tmpfs, NFS, overlayfs, btrfs. */
bool blockdev_under(const struct stat *file, struct blockdev *device);

/* A number in the disk's queue folder, such as logical_block_size. */
uint64_t blockdev_queue_value(const struct blockdev *device, const char *name, uint64_t fallback);
bool blockdev_is_read_only(const struct blockdev *device);

/* Totals since boot. */
struct disk_activity {
    uint64_t read_bytes, written_bytes;
    uint32_t queue_ms; /* the time in flight, summed over requests; the kernel's figure wraps */
};

/* Reads the statistics of the whole disk. False if the kernel keeps none. */
bool blockdev_activity(const struct blockdev *device, struct disk_activity *activity);

#endif
