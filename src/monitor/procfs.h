/* Parsers for the files of /proc. Each adds rows to a snapshot, may write into its text, and leaves
 * out what it does not understand: a line without its newline, too few fields, too long a name.
 * Also the stacking of devices, from sysfs. */
#ifndef MB_MONITOR_PROCFS_H
#define MB_MONITOR_PROCFS_H

#include "monitor/snapshot.h"

/* Reads and parses /proc/stat once. The snapshot is empty if that fails; the caller frees it. */
struct snapshot procfs_read_stat(void);
void procfs_parse_stat(char *text, struct snapshot *snapshot);
void procfs_parse_interrupts(char *text, struct snapshot *snapshot);
void procfs_parse_diskstats(char *text, struct snapshot *snapshot);
void procfs_parse_net_dev(char *text, struct snapshot *snapshot);
void procfs_parse_meminfo(char *text, struct snapshot *snapshot);
void procfs_parse_cpu_pressure(char *text, struct snapshot *snapshot);
void procfs_parse_io_pressure(char *text, struct snapshot *snapshot);
void procfs_parse_memory_pressure(char *text, struct snapshot *snapshot);

/* An array of the names of all other devices that count this one's I/O too: a partition's disk,
 * the members of a RAID or LVM volume, the namespace of an NVMe path. `block_class` is
 * /sys/class/block. */
json_t *disk_stack_beneath(const char *block_class, const char *name);

/* An enum net_layer, or RAW_MISSING if `net_class`, which is /sys/class/net, lacks the interface.
 */
int64_t net_stack_layer(const char *net_class, const char *name);

#endif
