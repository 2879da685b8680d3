/* An analytical join with a filter and a grouped sum: the kernels side by side, on generated tables
 * or the user's, in memory or streamed from storage. */
#ifndef MB_PROBES_JOIN_H
#define MB_PROBES_JOIN_H

#include "data/table_options.h"
#include "harness/runner.h"
#include "machine/opencl.h"

#define JOIN_DEFAULT_SCALE 10.0
#define JOIN_DEFAULT_CHUNK_BYTES (64 * MIB)
#define JOIN_LEAST_CHUNK_BYTES (256 * KIB)
#define JOIN_DEFAULT_PINNED_THRESHOLD (16 * MIB)

enum join_kernel {
    JOIN_NAIVE,
    JOIN_RADIX,
    JOIN_TUNED,
    JOIN_KERNELS
};

enum join_inner_way {
    JOIN_INNER_AUTO,
    JOIN_INNER_REBUILD, /* the scan copies its rows out, and they are hashed when it has ended */
    JOIN_INNER_PINNED,  /* the scan writes straight into the table */
};

enum join_keys {
    JOIN_KEYS_STANDARD, /* as the benchmark's own generator numbers them */
    JOIN_KEYS_RANDOM,   /* spread over all 64 bits */
};

/* Each is indexed by its enum and ends with NULL. */
extern const char *const join_kernel_names[], *const join_inner_names[], *const join_keys_names[];

struct join_settings {
    unsigned kernels; /* a bit for each enum join_kernel; none is all, unless on_device */
    bool on_device;   /* also run on the OpenCL device of this number */
    unsigned device_number;
    struct opencl_device device; /* join_check finds it */
    bool portable;               /* leave the vector instructions unused */
    bool explain, without_total_time;

    /* The user's two tables, or NULL for generated ones. */
    const char *orders_path, *lineitem_path;
    struct table_options table;

    bool star;
    double scale;
    uint64_t rows; /* of the outer table; 0 for as many as the scale has */
    enum join_keys keys;
    const char *emit_directory;

    const char *stream_directory; /* NULL: the tables stay in memory */
    enum join_inner_way inner;
    uint64_t pinned_threshold_bytes, chunk_bytes;
};

struct join_settings join_defaults(void);

/* Refuses what can be refused without reading or writing a table, and chooses the device. */
int join_check(const struct bench *bench, const struct run_options *options,
               struct join_settings *settings, struct error *err);

/* Appends a result for each kernel. The first has the answer under its key "groups", as
 * {"columns": [names], "rows": [[texts]]}, with the sum last. */
int join_run(struct bench *bench, const struct run_options *options,
             const struct join_settings *settings, struct error *err);

#endif
