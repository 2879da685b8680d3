/* The kernel's raw counters at one moment, from the sampler or from a recording. */
#ifndef MB_MONITOR_SNAPSHOT_H
#define MB_MONITOR_SNAPSHOT_H

#include <jansson.h>
#include <stdint.h>

#include "monitor/subsystem.h"

#define DEVICE_NAME_BYTES 64
#define DEVICE_LIMIT 65536 /* in one subsystem */
#define RAW_MISSING INT64_C(-1)

union device_field {
    int64_t raw;   /* in a snapshot: as the kernel gave it, or RAW_MISSING */
    double amount; /* in a usage: a counter's rise, or a gauge times seconds; NaN when missing */
};

struct device {
    char name[DEVICE_NAME_BYTES];
    double seconds; /* in a usage: the time that the amounts cover; 0 is a gap */
    bool used;      /* in a usage: it has counted something since the machine started */
    union device_field fields[];
};

/* The rows of one subsystem (its CPUs, disks or interfaces), in the order of their names. All zeros
 * is empty. Rows are reused, so that steady sampling allocates nothing. */
struct devices {
    struct device **items;
    size_t count, allocated;
};

struct device *devices_find(const struct devices *devices, enum subsystem subsystem,
                            const char *name);
/* The same, but quick when the row is at index `guess`. */
struct device *devices_find_near(const struct devices *devices, enum subsystem subsystem,
                                 const char *name, size_t guess);
/* The row of that name, added with all fields zero if it is new. NULL for a name that is too long,
 * or a row past DEVICE_LIMIT. */
struct device *devices_add(struct devices *devices, enum subsystem subsystem, const char *name);
void devices_free(struct devices *devices);

/* All zeros is empty. */
struct snapshot {
    int64_t elapsed_ns; /* since the first snapshot, on a clock that is never stepped */
    int64_t unix_ns;    /* the wall clock: a label, never part of a rate */
    struct devices of[SUBSYSTEM_COUNT];
    /* NULL, or for each partition or volume the devices that count its I/O a second time:
     * {"sda1": ["sda"], "dm-0": ["sda2", "sda"]}. Shared, so never changed in place. */
    json_t *beneath;
    bool disks_chosen; /* the user named the disks, so even one that was never used is shown */
};

/* Empties the rows and keeps their memory. */
void snapshot_clear(struct snapshot *snapshot);
/* Adds a row with every field missing; NULL as devices_add gives it. */
struct device *snapshot_add(struct snapshot *snapshot, enum subsystem subsystem, const char *name);
void snapshot_free(struct snapshot *snapshot);

/* Makes *holder a reference to `beneath`, dropping the one that it held. */
void beneath_share(json_t **holder, json_t *beneath);

#endif
