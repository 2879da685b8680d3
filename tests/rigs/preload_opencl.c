/* Stands between mb and a real OpenCL driver, and makes its device into another one.
 * FAKE_DEVICE is a list of:
 *   gpu          it is a GPU with memory of its own
 *   small        its memory is 4 MiB
 *   no-atomics   it lacks 64-bit atomics
 *   bad-compiler its compiler rejects the source
 *   crashes      its driver ends the process when it is asked about the device
 *   lost=N       from the Nth launch on, every command fails */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static unsigned long launches;

static const char *faked(const char *word)
{
    const char *list = getenv("FAKE_DEVICE");
    return list ? strstr(list, word) : NULL;
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t size, void *value, size_t *used)
{
    if (faked("crashes"))
        raise(SIGKILL); /* which leaves no core file */
    cl_int code = REAL(clGetDeviceInfo)(id, what, size, value, used);
    if (!value)
        return code;
    if (faked("gpu") && what == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (faked("gpu") && what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    if (faked("small") &&
        (what == CL_DEVICE_GLOBAL_MEM_SIZE || what == CL_DEVICE_MAX_MEM_ALLOC_SIZE))
        *(cl_ulong *)value = 4 << 20;
    if (faked("no-atomics") && what == CL_DEVICE_EXTENSIONS)
        *(char *)value = '\0';
    return code;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *code)
{
    if (faked("bad-compiler"))
        sources[0] = "#error this compiler is broken\n";
    return REAL(clCreateProgramWithSource)(context, count, sources, lengths, code);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *items, const size_t *group_items,
                              cl_uint wait_count, const cl_event *wait_for, cl_event *event)
{
    launches++;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group_items,
                                        wait_count, wait_for, event);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    const char *lost = faked("lost=");
    cl_int code = REAL(clWaitForEvents)(count, events);
    return lost && launches >= strtoul(lost + strlen("lost="), NULL, 10)
               ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
               : code;
}
