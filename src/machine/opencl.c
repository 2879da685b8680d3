#include "machine/opencl.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

#define LOADER "libOpenCL.so.1"
#define MOST_PLATFORMS 16
#define MOST_DEVICES 64 /* of one platform */
#define LONGEST_LISTING_S 60
#define DRIVER_ADVICE "install your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU"

struct opencl_functions opencl;

static int load(struct error *err)
{
    if (getauxval(AT_BASE) == 0)
        return error_set(
            err, ERR_MACHINE,
            "a statically linked mb cannot load OpenCL drivers; use an ordinary build");
    /* The names are looked up globally, so that a preloaded tracer or Oclgrind sees the calls. */
    if (!dlopen(LOADER, RTLD_NOW | RTLD_GLOBAL))
        return error_set(err, ERR_MACHINE, "there is no OpenCL loader (%s); " DRIVER_ADVICE,
                         dlerror());
#define LOAD_FUNCTION(name)                                                                        \
    opencl.name = dlsym(RTLD_DEFAULT, "cl" #name);                                                 \
    if (!opencl.name)                                                                              \
        return error_set(err, ERR_MACHINE,                                                         \
                         LOADER " lacks cl" #name "; install OpenCL 1.2 or later");
    OPENCL_FUNCTIONS(LOAD_FUNCTION)
    return 0;
}

static bool has_extension(cl_device_id id, const char *name)
{
    size_t size = 0;
    opencl.GetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *names = alloc_zeroed(size + 1, 1);
    opencl.GetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, names, NULL);
    bool found = strstr(names, name) != NULL;
    free(names);
    return found;
}

#define ASK(id, what, into) opencl.GetDeviceInfo(id, what, sizeof(into), &(into), NULL)

static struct opencl_device describe(cl_platform_id platform, cl_device_id id)
{
    struct opencl_device device = {id, "unnamed", "unnamed", "unknown"};
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;
    opencl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof device.platform, device.platform,
                           NULL);
    ASK(id, CL_DEVICE_NAME, device.name);
    ASK(id, CL_DRIVER_VERSION, device.driver);
    ASK(id, CL_DEVICE_TYPE, type);
    ASK(id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    ASK(id, CL_DEVICE_MAX_COMPUTE_UNITS, device.compute_units);
    ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, device.memory_bytes);
    ASK(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device.largest_buffer_bytes);
    ASK(id, CL_DEVICE_LOCAL_MEM_SIZE, device.local_memory_bytes);
    device.is_cpu = type & CL_DEVICE_TYPE_CPU;
    device.type = device.is_cpu ? "CPU" : type & CL_DEVICE_TYPE_GPU ? "GPU" : "accelerator";
    device.shares_host_memory = device.is_cpu || unified;
    device.has_64_bit_atomics = has_extension(id, "cl_khr_int64_base_atomics");
    return device;
}

int opencl_open_devices(struct opencl_device **devices, size_t *count, struct error *err)
{
    *devices = NULL;
    *count = 0;
    if (load(err) < 0)
        return -1;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    opencl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (int cpus = 0; cpus <= 1; cpus++) {
        for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
            cl_device_id ids[MOST_DEVICES];
            cl_uint id_count = 0;
            opencl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &id_count);
            for (cl_uint i = 0; i < id_count && i < MOST_DEVICES; i++) {
                struct opencl_device device = describe(platforms[p], ids[i]);
                if (device.is_cpu == cpus)
                    APPEND(*devices, *count, device);
            }
        }
    }
    return *count ? 0 : error_set(err, ERR_MACHINE, "there is no OpenCL device; " DRIVER_ADVICE);
}

struct shared_listing {
    struct opencl_device devices[MOST_DEVICES];
    size_t count;
    struct error error;
};

static _Noreturn void list_in_child(struct shared_listing *listing)
{
    struct opencl_device *devices;
    size_t count;
    alarm(LONGEST_LISTING_S);
    if (opencl_open_devices(&devices, &count, &listing->error) == 0) {
        memcpy(listing->devices, devices, smaller(count, MOST_DEVICES) * sizeof *devices);
        listing->count = smaller(count, MOST_DEVICES);
    }
    _exit(0);
}

int opencl_list_devices(struct opencl_device **devices, size_t *count, struct error *err)
{
    *devices = NULL;
    *count = 0;
    struct shared_listing *listing =
        mmap(NULL, sizeof *listing, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (listing == MAP_FAILED)
        return error_errno(err, ERR_MACHINE, "the devices cannot be listed");
    error_record(&listing->error, ERR_MACHINE,
                 "an OpenCL driver crashed or hung while it was loaded; repair it, or move its "
                 "file out of /etc/OpenCL/vendors");
    pid_t child = fork();
    if (child == 0)
        list_in_child(listing);
    if (child < 0)
        error_record_errno(&listing->error, ERR_MACHINE, "the devices cannot be listed");
    else
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    for (size_t i = 0; i < listing->count; i++)
        APPEND(*devices, *count, listing->devices[i]);
    *err = listing->error;
    munmap(listing, sizeof *listing);
    return *count ? 0 : -1;
}

const char *opencl_error_name(cl_int code)
{
#define NAMED(constant)                                                                            \
    case constant:                                                                                 \
        return #constant
    switch (code) {
        NAMED(CL_DEVICE_NOT_AVAILABLE);
        NAMED(CL_COMPILER_NOT_AVAILABLE);
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAMED(CL_OUT_OF_RESOURCES);
        NAMED(CL_OUT_OF_HOST_MEMORY);
        NAMED(CL_PROFILING_INFO_NOT_AVAILABLE);
        NAMED(CL_BUILD_PROGRAM_FAILURE);
        NAMED(CL_MAP_FAILURE);
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAMED(CL_INVALID_COMMAND_QUEUE);
        NAMED(CL_INVALID_WORK_GROUP_SIZE);
        NAMED(CL_INVALID_BUFFER_SIZE);
    default:
        return "OpenCL error";
    }
}
