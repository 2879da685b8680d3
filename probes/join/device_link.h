/* The host's connection to an OpenCL device: its memory, its program, and two queues, so that
 * copies overlap kernels. Every command is timed by the device's own clock.
 *
 * After one call has failed, the others do nothing, and link_finish reports the first error. */
#ifndef MB_PROBES_JOIN_DEVICE_LINK_H
#define MB_PROBES_JOIN_DEVICE_LINK_H

#include "machine/opencl.h"
#include "machine/region.h"

enum link_command {
    LINK_TO_DEVICE,
    LINK_KERNEL,
    LINK_TO_HOST,
    LINK_COMMANDS
};

/* What the device did between two calls of link_finish. */
struct link_usage {
    uint64_t busy_ns[LINK_COMMANDS], bytes[LINK_COMMANDS];
    uint64_t start_ns, end_ns; /* of the first command and the last */
};

struct link_argument {
    size_t bytes;
    const void *value; /* NULL for work-group memory of that size */
};
/* NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle */
#define LINK_ARGUMENT(variable) ((struct link_argument){sizeof(__typeof__(variable)), &(variable)})

/* Commands are numbered from 1, and the number is a ticket with which to wait. 0 is always done. */
typedef uint64_t link_ticket;

struct link;

/* `pages` back the memory of a device that is a CPU. */
struct link *link_open(const struct opencl_device *device, enum pages pages);
/* Also frees all that was made through it. */
void link_close(struct link *link);
bool link_failed(const struct link *link);

void link_compile(struct link *link, const char *sources[], unsigned count, const char *options);
cl_kernel link_kernel(struct link *link, const char *name);
/* Zeroed, so that the device has really given the memory. */
cl_mem link_device_memory(struct link *link, uint64_t bytes);
/* Page-locked host memory, from which a device copies at full speed. */
void *link_host_memory(struct link *link, uint64_t bytes);

/* Copies run in order, and so do kernels and link_clear. None of these waits. */
link_ticket link_send(struct link *link, cl_mem to, uint64_t offset, const void *from,
                      uint64_t bytes);
link_ticket link_fetch(struct link *link, void *to, cl_mem from, uint64_t bytes, link_ticket after);
link_ticket link_clear(struct link *link, cl_mem memory, uint64_t bytes);
/* Runs enough work-groups to fill the device. */
link_ticket link_launch(struct link *link, cl_kernel kernel, const struct link_argument *arguments,
                        unsigned count, link_ticket after);

bool link_is_done(struct link *link, link_ticket ticket);
void link_wait(struct link *link, link_ticket ticket);
/* Waits for every command. `usage` may be NULL. */
int link_finish(struct link *link, struct link_usage *usage, struct error *err);

#endif
