/* The join on an OpenCL device. One host thread sends the tables to it in chunks, and the device
 * filters, builds, probes and sums. */
#ifndef MB_PROBES_JOIN_DEVICE_H
#define MB_PROBES_JOIN_DEVICE_H

#include "probes/join/device_link.h"
#include "probes/join/probe.h"

/* While one chunk is probed the next is copied, and a third waits so that the copies never pause.
 */
#define DEVICE_CHUNKS 3
#define CHUNK_COLUMNS 3 /* the key, the date or the price, and the label's code */

struct device_chunk {
    cl_mem columns[CHUNK_COLUMNS];
    link_ticket last_use;
};

/* What the device can do alone. It is measured before each pass. */
struct link_speeds {
    double to_device_bytes_per_s, to_host_bytes_per_s, launch_ns;
};

struct device_state {
    struct join_state join; /* first, for the hooks that the CPU's kernels share */
    struct link *link;
    cl_kernel build_table, pack_rows, probe_table, nothing;

    struct device_chunk chunks[DEVICE_CHUNKS];
    unsigned next_chunk;
    cl_mem digit_of_code, table, sums;
    cl_mem packed_keys, packed_digits, packed_count; /* for a rebuild */
    cl_mem trial;                                    /* with host_trial, for the link's speeds */

    struct rows tables[2]; /* the inner and the outer, unless they are streamed */
    struct feed *feed;
    uint64_t *host_sums;
    void *host_trial;

    struct link_speeds speeds;
    struct link_usage usage[MAX_PHASES]; /* of the last pass, by phase */
    unsigned next_phase;
};

/* The device of that number in mb doctor's list, if the join can run on it. */
int device_choose(unsigned number, struct opencl_device *device, struct error *err);
/* Refuses a join whose hash table and chunks do not fit in the device's memory. */
int device_check_fit(const struct join_config *config, struct error *err);
uint64_t device_memory_bytes(const struct join_config *config);
/* What a run takes in the host's memory besides the tables. */
uint64_t device_host_bytes(const struct join_config *config);
/* Are the tables copied into page-locked memory before the run? */
bool device_locks_tables(const struct join_config *config);

const struct probe *device_probe_for(const struct join_config *config);
void device_report(const struct sample *sample, struct numbers *metrics);
int device_finish(const struct job *job, struct result *result, struct error *err);

#endif
