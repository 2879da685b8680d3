/* What is sampled: the subsystems, and the kernel's counters and gauges in each. */
#ifndef MB_MONITOR_SUBSYSTEM_H
#define MB_MONITOR_SUBSYSTEM_H

#include <stdbool.h>
#include <stddef.h>

enum subsystem {
    SUBSYSTEM_CPU,        /* a row a CPU, named by its number */
    SUBSYSTEM_ALL_CPUS,   /* one row: the kernel's own sum, which is rounded only once */
    SUBSYSTEM_INTERRUPTS, /* a row a CPU */
    SUBSYSTEM_DISK,       /* a row a block device */
    SUBSYSTEM_NET,        /* a row an interface */
    SUBSYSTEM_MEMORY,     /* one row */
    SUBSYSTEM_SCHEDULER,  /* one row */
    SUBSYSTEM_PRESSURE,   /* the rows cpu, io and memory */
    SUBSYSTEM_COUNT
};

/* The name of the row of a subsystem that has only one. */
#define ONLY_ROW "all"

enum {
    TICKS_USER,
    TICKS_NICE,
    TICKS_SYSTEM,
    TICKS_IDLE,
    TICKS_IOWAIT,
    TICKS_IRQ,
    TICKS_SOFTIRQ,
    TICKS_STEAL,
    TICKS_GUEST, /* the kernel counts these two in user and nice as well */
    TICKS_GUEST_NICE,
    TICKS_FIELDS
};
#define TICKS_PER_S 100 /* USER_HZ */

enum {
    INTERRUPTS_DEVICE,
    INTERRUPTS_SYSTEM
};

enum {
    DISK_READS,
    DISK_READS_MERGED,
    DISK_READ_SECTORS,
    DISK_READ_MS,
    DISK_WRITES,
    DISK_WRITES_MERGED,
    DISK_WRITE_SECTORS,
    DISK_WRITE_MS,
    DISK_IN_FLIGHT,
    DISK_BUSY_MS,
    DISK_QUEUE_MS,
    DISK_FIELDS
};
#define DISK_SECTOR_BYTES 512 /* whatever the device's own sector size */

enum {
    NET_RX_BYTES,
    NET_RX_PACKETS,
    NET_RX_ERRORS,
    NET_RX_DROPS,
    NET_TX_BYTES,
    NET_TX_PACKETS,
    NET_TX_ERRORS,
    NET_TX_DROPS,
    NET_COUNTERS,
    NET_LAYER = NET_COUNTERS /* a gauge that holds an enum net_layer */
};

/* A packet passes several interfaces, so a total counts only the lowest layer that there is. */
enum net_layer {
    LAYER_PHYSICAL,
    LAYER_VIRTUAL, /* such as a container's own veth */
    LAYER_PORT,    /* a virtual port of a bridge or bond */
    LAYER_STACKED, /* a bond, bridge, VLAN or tunnel, or a device whose traffic another reports */
    LAYER_LOOPBACK,
};

/* The first of the fields of memory; the rest are only passed on. In KiB. */
enum {
    MEMORY_TOTAL,
    MEMORY_FREE,
    MEMORY_AVAILABLE,
    MEMORY_BUFFERS,
    MEMORY_CACHED,
    MEMORY_RECLAIMABLE_SLAB,
    MEMORY_DIRTY
};

enum {
    SCHEDULER_INTERRUPTS,
    SCHEDULER_SOFTIRQS,
    SCHEDULER_SWITCHES,
    SCHEDULER_FORKS,
    SCHEDULER_RUNNING,
    SCHEDULER_BLOCKED
};

enum {
    PRESSURE_SOME_US,
    PRESSURE_FULL_US
};

#define SUBSYSTEM_FIELD_LIMIT 32

enum field_kind {
    FIELD_COUNTER,    /* only rises: a fall is a reset or a wrap, and the interval is a gap */
    FIELD_COUNTER_32, /* the kernel prints 32 bits of it, so it wraps in ordinary use */
    FIELD_WAVERING,   /* the kernel may move a little of it to a neighbour, as iowait to idle */
    FIELD_GAUGE,      /* a level */
};

struct subsystem_field {
    const char *name;     /* in a recording */
    const char *pgr_name; /* in PerfMonger's files; NULL if they lack it */
    enum field_kind kind;
    double ceiling; /* a second's rise that no machine reaches: more is a replaced counter */
};

struct subsystem_layout {
    const char *name;
    const struct subsystem_field *fields;
    size_t field_count;
    bool numbered; /* rows are CPUs, in numerical order */
};

extern const struct subsystem_layout subsystems[SUBSYSTEM_COUNT];

/* Each gives -1 for a name that it does not know. */
int subsystem_named(const char *name);
int subsystem_field_named(enum subsystem subsystem, const char *name);

#endif
