/* Who depends on the bytes of a file or block device: what to ask before writing over them. */
#ifndef MB_MACHINE_STORAGE_USE_H
#define MB_MACHINE_STORAGE_USE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* NULL, or why it is in use, for the caller to free: "/dev/sda1 is mounted on /home". It is in use
 * when it or a partition of it is mounted, swap or held by another driver, or when the same goes
 * for anything that reaches the same bytes through loop devices. If that cannot be told, it counts
 * as in use. */
char *storage_user(const struct stat *storage);

/* Could writing to one change the other? True of two names for one file or device, of a disk and
 * its partition, and of a loop device and what is behind it. */
bool storage_overlaps(const struct stat *a, const struct stat *b);

/* What libblkid finds, for the caller to free: "a file system (ext4)". NULL only
 * when the search ran to its end and found nothing. */
char *storage_signature(int fd);

/* The bytes of a file's range that lie in holes, or in extents that are allocated but were never
 * written. A file system answers reads of both with zeros, without asking the device. */
uint64_t storage_unwritten_bytes(int fd, uint64_t start, uint64_t end);

/* Keeps output files off disk images. An earlier result or log is replaced as any output is, but
 * none looks like an image: that is a slip such as "-o disk.img". */

/* Why what is at this path must not be replaced, such as "it holds a file system (ext4)", for the
 * caller to free; or NULL. */
char *storage_why_protected(const char *path);

#endif
