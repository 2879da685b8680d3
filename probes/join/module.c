/* The description of mb join. */
#include "probes/kernels/view.h"
#include "probes/modules.h"

static const struct metric_description metrics[] = {
    {"bytes_per_s", "read rate", "Bytes read from storage in a second"},
    {"bytes_read", "bytes read", "What one pass reads from storage"},
    {"bytes_copied", "bytes copied", "What one pass copies to rebuild the inner tables"},
    {"storage_idle_s", "storage idle", "The time in which no thread had a read in flight"},
    {"bytes_to_device", "bytes to the device", "What one pass copies from the host to the device"},
    {"bytes_to_host", "bytes to the host", "What one pass copies from the device to the host"},
    {"host_to_device_bytes_per_s", "host to device",
     "The bandwidth of the link alone, to the device"},
    {"device_to_host_bytes_per_s", "device to host",
     "The bandwidth of the link alone, to the host"},
    {"launch_latency_ns", "kernel launch", "The time to launch an empty kernel and see it end"},
    {"probe_copy_share", "probe's share of the link",
     "The rate at which the probe takes in rows, as a share of the host-to-device bandwidth"},
    {"device_memory_bytes", "device memory", "The hash table and the buffers on the device"},
    {0},
};

const struct module module_join = {"join",
                                   &command_join,
                                   .title = "JOIN",
                                   .metrics = metrics,
                                   .shared_metrics = kernel_metrics,
                                   .text = text_view_kernels,
                                   .html = html_view_kernels,
                                   .curves = kernel_curves};
