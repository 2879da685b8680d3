/* The machine's OpenCL devices. The loader is opened on first use, so that no other command needs
 * it or pays for it. */
#ifndef MB_MACHINE_OPENCL_H
#define MB_MACHINE_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* clang-format off */
#define OPENCL_FUNCTIONS(F)                                                                        \
    F(GetPlatformIDs) F(GetPlatformInfo) F(GetDeviceIDs) F(GetDeviceInfo)                          \
    F(CreateContext) F(ReleaseContext) F(CreateCommandQueue) F(ReleaseCommandQueue)                \
    F(CreateProgramWithSource) F(BuildProgram) F(GetProgramBuildInfo) F(ReleaseProgram)            \
    F(CreateKernel) F(GetKernelWorkGroupInfo) F(SetKernelArg) F(ReleaseKernel)                     \
    F(CreateBuffer) F(ReleaseMemObject) F(EnqueueMapBuffer) F(EnqueueUnmapMemObject)               \
    F(EnqueueWriteBuffer) F(EnqueueReadBuffer) F(EnqueueFillBuffer) F(EnqueueNDRangeKernel)        \
    F(Flush) F(Finish) F(WaitForEvents) F(GetEventInfo) F(GetEventProfilingInfo) F(ReleaseEvent)
/* clang-format on */

/* opencl.Flush is clFlush, and so on, once opencl_open_devices has succeeded. */
extern struct opencl_functions {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator */
#define OPENCL_POINTER(name) __typeof__(cl##name) *name;
    OPENCL_FUNCTIONS(OPENCL_POINTER)
} opencl;

struct opencl_device {
    cl_device_id id;
    char name[256], platform[256], driver[256];
    const char *type; /* "GPU", "accelerator" or "CPU" */
    bool is_cpu, shares_host_memory;
    unsigned compute_units;
    uint64_t memory_bytes, largest_buffer_bytes, local_memory_bytes;
    bool has_64_bit_atomics;
};

/* Lists at least one device, with the CPUs last, or says why there is none. The caller frees it. */
int opencl_open_devices(struct opencl_device **devices, size_t *count, struct error *err);
/* The same from a child process, so that a broken driver cannot end this one. These devices can be
 * described, but not used. */
int opencl_list_devices(struct opencl_device **devices, size_t *count, struct error *err);
/* The name of an error code, such as CL_OUT_OF_RESOURCES. */
const char *opencl_error_name(cl_int code);

#endif
