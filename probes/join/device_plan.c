/* Which device runs the join, and whether the join fits there. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "probes/join/device.h"

int device_choose(unsigned number, struct opencl_device *device, struct error *err)
{
    struct opencl_device *devices;
    size_t count;
    if (opencl_open_devices(&devices, &count, err) < 0)
        return -1;
    if (number < count)
        *device = devices[number];
    free(devices);
    if (number >= count)
        return error_set(err, ERR_INPUT,
                         "there is no device opencl:%u; the last is opencl:%zu, and mb doctor "
                         "lists them",
                         number, count - 1);
    if (!device->has_64_bit_atomics)
        return error_set(err, ERR_MACHINE,
                         "%s lacks the extension cl_khr_int64_base_atomics, which exact sums "
                         "need; choose another device from mb doctor",
                         device->name);
    return 0;
}

static uint64_t packed_bytes(const struct join_config *config)
{
    return config->rebuilds ? config->query->inners[0].statistics.chosen_rows * COPIED_ROW_BYTES
                            : 0;
}

uint64_t device_memory_bytes(const struct join_config *config)
{
    return config->indexes[0].bytes + packed_bytes(config) +
           (DEVICE_CHUNKS + 1) * config->chunk_bytes;
}

static uint64_t tables_bytes(const struct query *query)
{
    return columns_bytes(INNER_COLUMNS, query->inners[0].table.rows.count) +
           columns_bytes(shape_columns(&query->shape->outer), query->outer_rows);
}

/* A driver may set device memory aside for each page-locked buffer. */
bool device_locks_tables(const struct join_config *config)
{
    const struct opencl_device *device = config->device;
    const struct query *query = config->query;
    uint64_t rows = larger(query->inners[0].table.rows.count, query->outer_rows);
    return !config->files && !device->shares_host_memory &&
           column_bytes(COLUMN_KEY, rows) <= device->largest_buffer_bytes &&
           tables_bytes(query) + device_memory_bytes(config) <= device->memory_bytes / 2;
}

uint64_t device_host_bytes(const struct join_config *config)
{
    struct feed_source source = {0};
    if (config->files)
        feed_source_init(&source, config->files, config->chunk_bytes, 1);
    return config->chunk_bytes + feed_buffer_bytes(&source) +
           (config->rebuilds ? config->indexes[0].bytes + packed_bytes(config) : 0) +
           (device_locks_tables(config) ? tables_bytes(config->query) : 0) +
           (config->device->shares_host_memory ? device_memory_bytes(config) : 0);
}

int device_check_fit(const struct join_config *config, struct error *err)
{
    const struct opencl_device *device = config->device;
    uint64_t table_bytes = config->indexes[0].bytes;
    uint64_t largest = smaller(device->largest_buffer_bytes, device->memory_bytes);
    if (table_bytes > largest)
        return error_set(err, ERR_INPUT,
                         "the inner table does not fit on %s: its hash table needs %s, and the "
                         "device's largest buffer is %s; use fewer orders, or a CPU kernel",
                         device->name, format_size((double)table_bytes).s,
                         format_size((double)largest).s);
    if (device_memory_bytes(config) > device->memory_bytes || 2 * config->chunk_bytes > largest)
        return error_set(err, ERR_INPUT,
                         "the join does not fit on %s, which has %s in buffers of up to %s: its "
                         "hash table and chunks need %s; use a smaller --chunk, or fewer orders",
                         device->name, format_size((double)device->memory_bytes).s,
                         format_size((double)largest).s,
                         format_size((double)device_memory_bytes(config)).s);
    return 0;
}
