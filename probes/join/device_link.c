#include "probes/join/device_link.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

#define MOST_PENDING 1024
#define GPU_GROUP_ITEMS 256
#define CPU_GROUP_ITEMS 4 /* a CPU runs them in turn, so more would only scatter its reads */
#define GROUPS_PER_COMPUTE_UNIT 8

struct pending_command {
    cl_event event;
    enum link_command command;
};

struct allocation {
    cl_mem memory;
    void *mapped;         /* NULL for device memory */
    struct region region; /* where the device is a CPU, the memory behind the buffer */
};

struct link {
    const struct opencl_device *device;
    enum pages pages;
    cl_context context;
    cl_command_queue copy_queue, kernel_queue;
    cl_program program;
    cl_kernel *kernels;
    struct allocation *allocations;
    size_t kernel_count, allocation_count;
    size_t group_items; /* the size of a work-group, which all the kernels allow */

    struct pending_command pending[MOST_PENDING]; /* a ring, by ticket */
    link_ticket issued, retired;
    struct link_usage usage;
    struct error error;
};

bool link_failed(const struct link *link)
{
    return link->error.kind != ERR_NONE;
}

/* Keeps the first error. `action` ends the sentence "the device failed to". */
static bool succeeded(struct link *link, cl_int code, const char *action)
{
    bool out_of_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    if (code != CL_SUCCESS && !link_failed(link))
        error_record(&link->error, ERR_MACHINE, "the device %s failed to %s (%s, %d); %s",
                     link->device->name, action, opencl_error_name(code), code,
                     out_of_memory ? "other programs may hold its memory, so end them, or use a "
                                     "smaller --scale or --chunk"
                                   : "it may have been reset or removed, so see the kernel's log "
                                     "and mb doctor");
    return !link_failed(link);
}

static cl_command_queue open_queue(struct link *link)
{
    cl_int code;
    cl_command_queue queue = opencl.CreateCommandQueue(link->context, link->device->id,
                                                       CL_QUEUE_PROFILING_ENABLE, &code);
    succeeded(link, code, "open a queue");
    return queue;
}

struct link *link_open(const struct opencl_device *device, enum pages pages)
{
    struct link *link = alloc_zeroed(1, sizeof *link);
    cl_int code;
    link->device = device;
    link->pages = pages;
    link->group_items = device->is_cpu ? CPU_GROUP_ITEMS : GPU_GROUP_ITEMS;
    link->context = opencl.CreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    if (succeeded(link, code, "open")) {
        link->copy_queue = open_queue(link);
        link->kernel_queue = open_queue(link);
    }
    return link;
}

static void close_queue(cl_command_queue queue)
{
    if (queue) {
        opencl.Finish(queue);
        opencl.ReleaseCommandQueue(queue);
    }
}

void link_close(struct link *link)
{
    struct error ignored;
    if (!link)
        return;
    link_finish(link, NULL, &ignored);
    for (size_t i = 0; i < link->allocation_count; i++) {
        const struct allocation *allocation = &link->allocations[i];
        if (allocation->mapped)
            opencl.EnqueueUnmapMemObject(link->copy_queue, allocation->memory, allocation->mapped,
                                         0, NULL, NULL);
    }
    close_queue(link->copy_queue);
    close_queue(link->kernel_queue);
    for (size_t i = 0; i < link->allocation_count; i++) {
        opencl.ReleaseMemObject(link->allocations[i].memory);
        region_free(&link->allocations[i].region);
    }
    for (size_t i = 0; i < link->kernel_count; i++)
        opencl.ReleaseKernel(link->kernels[i]);
    if (link->program)
        opencl.ReleaseProgram(link->program);
    if (link->context)
        opencl.ReleaseContext(link->context);
    free(link->allocations);
    free(link->kernels);
    free(link);
}

void link_compile(struct link *link, const char *sources[], unsigned count, const char *options)
{
    if (link_failed(link))
        return;
    cl_device_id id = link->device->id;
    cl_int code;
    link->program = opencl.CreateProgramWithSource(link->context, count, sources, NULL, &code);
    if (!succeeded(link, code, "take the kernels' source"))
        return;
    code = opencl.BuildProgram(link->program, 1, &id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return;
    size_t size = 0;
    opencl.GetProgramBuildInfo(link->program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = alloc_zeroed(size + 1, 1);
    opencl.GetProgramBuildInfo(link->program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    error_record(&link->error, ERR_MACHINE,
                 "the driver of %s could not compile the join's kernels (%s, %d); try a newer "
                 "driver, or another device from mb doctor. The compiler said: %s",
                 link->device->name, opencl_error_name(code), code, log[0] ? log : "nothing");
    free(log);
}

cl_kernel link_kernel(struct link *link, const char *name)
{
    if (link_failed(link))
        return NULL;
    cl_int code;
    cl_kernel kernel = opencl.CreateKernel(link->program, name, &code);
    if (!succeeded(link, code, "load a kernel"))
        return NULL;
    APPEND(link->kernels, link->kernel_count, kernel);
    size_t most_items = 1;
    opencl.GetKernelWorkGroupInfo(kernel, link->device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                  sizeof most_items, &most_items, NULL);
    link->group_items = smaller(link->group_items, most_items);
    return kernel;
}

/* NULL after a failure. OpenCL has no empty buffers. */
static struct allocation *allocate(struct link *link, cl_mem_flags flags, uint64_t bytes)
{
    struct allocation made = {0};
    struct region_request request = {larger(bytes, 1), link->pages};
    /* A CPU's driver would use small pages, and the CPU's kernels beside it have huge ones. */
    if (link_failed(link) ||
        (link->device->is_cpu && region_alloc(&made.region, request, &link->error) < 0))
        return NULL;
    cl_int code;
    made.memory = opencl.CreateBuffer(link->context, made.region.base ? CL_MEM_USE_HOST_PTR : flags,
                                      request.bytes, made.region.base, &code);
    if (!succeeded(link, code, "allocate memory")) {
        region_free(&made.region);
        return NULL;
    }
    APPEND(link->allocations, link->allocation_count, made);
    return &link->allocations[link->allocation_count - 1];
}

cl_mem link_device_memory(struct link *link, uint64_t bytes)
{
    const struct allocation *allocation = allocate(link, CL_MEM_READ_WRITE, bytes);
    if (!allocation)
        return NULL;
    link_wait(link, link_clear(link, allocation->memory, bytes));
    return allocation->memory;
}

void *link_host_memory(struct link *link, uint64_t bytes)
{
    struct allocation *allocation = allocate(link, CL_MEM_ALLOC_HOST_PTR, bytes);
    if (!allocation)
        return NULL;
    cl_int code;
    allocation->mapped = opencl.EnqueueMapBuffer(link->copy_queue, allocation->memory, CL_TRUE,
                                                 CL_MAP_READ | CL_MAP_WRITE, 0, larger(bytes, 1), 0,
                                                 NULL, NULL, &code);
    succeeded(link, code, "lock host memory");
    return allocation->mapped;
}

/* NULL for a command that is known to be done. */
static cl_event *event_of(struct link *link, link_ticket ticket)
{
    return ticket > link->retired ? &link->pending[ticket % MOST_PENDING].event : NULL;
}

bool link_is_done(struct link *link, link_ticket ticket)
{
    const cl_event *event = event_of(link, ticket);
    cl_int status = CL_COMPLETE;
    if (event && !link_failed(link))
        succeeded(link,
                  opencl.GetEventInfo(*event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                      &status, NULL),
                  "report on a command");
    return !succeeded(link, status < 0 ? status : CL_SUCCESS, "finish a command") ||
           status == CL_COMPLETE;
}

void link_wait(struct link *link, link_ticket ticket)
{
    const cl_event *event = event_of(link, ticket);
    if (event)
        succeeded(link, opencl.WaitForEvents(1, event), "finish a command");
}

static uint64_t time_of(struct link *link, cl_event event, cl_profiling_info which)
{
    cl_ulong ns = 0;
    succeeded(link, opencl.GetEventProfilingInfo(event, which, sizeof ns, &ns, NULL),
              "time a command");
    return ns;
}

static void retire_oldest(struct link *link)
{
    link_wait(link, link->retired + 1);
    const struct pending_command *oldest = &link->pending[++link->retired % MOST_PENDING];
    uint64_t start_ns = time_of(link, oldest->event, CL_PROFILING_COMMAND_START);
    uint64_t end_ns = time_of(link, oldest->event, CL_PROFILING_COMMAND_END);
    struct link_usage *usage = &link->usage;
    usage->busy_ns[oldest->command] += excess(end_ns, start_ns);
    usage->start_ns = usage->end_ns ? smaller(usage->start_ns, start_ns) : start_ns;
    usage->end_ns = larger(usage->end_ns, end_ns);
    opencl.ReleaseEvent(oldest->event);
}

/* Takes over the event of a command that was just enqueued, and sets its queue going. */
static link_ticket track(struct link *link, cl_int code, cl_event event, enum link_command command,
                         uint64_t bytes)
{
    static const char *const actions[] = {"take a copy", "start a kernel", "copy back"};
    if (!succeeded(link, code, actions[command]))
        return 0;
    succeeded(link, opencl.Flush(command == LINK_KERNEL ? link->kernel_queue : link->copy_queue),
              actions[command]);
    if (link->issued - link->retired == MOST_PENDING)
        retire_oldest(link);
    link->pending[++link->issued % MOST_PENDING] = (struct pending_command){event, command};
    link->usage.bytes[command] += bytes;
    return link->issued;
}

link_ticket link_send(struct link *link, cl_mem to, uint64_t offset, const void *from,
                      uint64_t bytes)
{
    if (link_failed(link) || bytes == 0)
        return 0;
    cl_event event = NULL;
    cl_int code = opencl.EnqueueWriteBuffer(link->copy_queue, to, CL_FALSE, offset, bytes, from, 0,
                                            NULL, &event);
    return track(link, code, event, LINK_TO_DEVICE, bytes);
}

link_ticket link_fetch(struct link *link, void *to, cl_mem from, uint64_t bytes, link_ticket after)
{
    if (link_failed(link) || bytes == 0)
        return 0;
    cl_event event = NULL, *earlier = event_of(link, after);
    cl_int code = opencl.EnqueueReadBuffer(link->copy_queue, from, CL_FALSE, 0, bytes, to,
                                           earlier != NULL, earlier, &event);
    return track(link, code, event, LINK_TO_HOST, bytes);
}

link_ticket link_clear(struct link *link, cl_mem memory, uint64_t bytes)
{
    static const cl_ulong zeros;
    if (link_failed(link) || bytes == 0)
        return 0;
    cl_event event = NULL;
    cl_int code = opencl.EnqueueFillBuffer(link->kernel_queue, memory, &zeros,
                                           bytes % sizeof zeros ? 1 : sizeof zeros, 0, bytes, 0,
                                           NULL, &event);
    return track(link, code, event, LINK_KERNEL, 0);
}

link_ticket link_launch(struct link *link, cl_kernel kernel, const struct link_argument *arguments,
                        unsigned count, link_ticket after)
{
    for (unsigned i = 0; i < count && !link_failed(link); i++)
        succeeded(link, opencl.SetKernelArg(kernel, i, arguments[i].bytes, arguments[i].value),
                  "take a kernel's argument");
    if (link_failed(link))
        return 0;
    size_t items = link->group_items * GROUPS_PER_COMPUTE_UNIT * link->device->compute_units;
    cl_event event = NULL, *earlier = event_of(link, after);
    cl_int code = opencl.EnqueueNDRangeKernel(link->kernel_queue, kernel, 1, NULL, &items,
                                              &link->group_items, earlier != NULL, earlier, &event);
    return track(link, code, event, LINK_KERNEL, 0);
}

int link_finish(struct link *link, struct link_usage *usage, struct error *err)
{
    while (link->retired < link->issued)
        retire_oldest(link);
    if (usage)
        *usage = link->usage;
    link->usage = (struct link_usage){0};
    if (!link_failed(link))
        return 0;
    *err = link->error;
    return -1;
}
