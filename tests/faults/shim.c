// An OpenCL library that passes every call to one real driver, and misbehaves on request.
//
// It takes the system loader's place, so handles stay the real driver's and need no wrapping. build.py writes
// forwarders.h from csrc/opencl.h, and shim.py sets and reads the `shim_` variables.

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

#define SLOTS 256
#define REAL(name) ((__typeof__(name) *)real_table[SLOT_##name])

// Settings. An empty string or 0 leaves the real driver's behaviour.
char shim_platform_version[64], shim_device_version[64], shim_driver_version[64];
long shim_first_refused_slot, shim_first_refused_query;
long shim_memory;
long shim_countdown, shim_code; // the call that brings the countdown to 0 fails with the code
long shim_lasting;              // so do all after it
long shim_only_slot;            // no other call counts
long shim_never_starts;         // every command seems to wait for a flush

// Findings.
long shim_calls[SLOTS];
long shim_failed_slot;
long shim_bad_releases;
long shim_bytes;

// An object that the caller holds references to.
typedef struct Object {
    const void *handle;
    const char *kind;
    long references, bytes;
    struct Object *next;
} Object;

static Object *objects;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cl_platform_id real_platform;
static void **real_table;

static Object **find(const void *handle)
{
    Object **place = &objects;
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

static void hold(const char *kind, const void *handle, size_t bytes)
{
    if (!handle)
        return;
    pthread_mutex_lock(&lock);
    Object **place = find(handle);
    if (!*place) {
        *place = malloc(sizeof **place);
        **place = (Object){handle, kind, 0, bytes, NULL};
        shim_bytes += bytes;
    }
    (*place)->references++;
    pthread_mutex_unlock(&lock);
}

// False for a reference that the caller does not have, which must not reach the driver.
static int drop(const void *handle)
{
    pthread_mutex_lock(&lock);
    Object **place = find(handle), *object = *place;
    int held = object != NULL;
    if (!held) {
        shim_bad_releases++;
    } else if (--object->references == 0) {
        shim_bytes -= object->bytes;
        *place = object->next;
        free(object);
    }
    pthread_mutex_unlock(&lock);
    return held;
}

long shim_references(const char *kind)
{
    long count = 0;
    pthread_mutex_lock(&lock);
    for (const Object *object = objects; object; object = object->next)
        if (!strcmp(object->kind, kind))
            count += object->references;
    pthread_mutex_unlock(&lock);
    return count;
}

// The code that this call must fail with, or CL_SUCCESS to pass it on. `bytes` is what it allocates.
static cl_int admit(int slot, size_t bytes)
{
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&lock);
    shim_calls[slot]++;
    if (shim_first_refused_slot && slot >= shim_first_refused_slot) {
        code = CL_INVALID_OPERATION;
    } else if (shim_countdown && (!shim_only_slot || slot == shim_only_slot) && --shim_countdown == 0) {
        if (shim_failed_slot < 0)
            shim_failed_slot = slot;
        shim_countdown = shim_lasting;
        code = shim_code;
    } else if (shim_memory && bytes && shim_bytes + (long)bytes > shim_memory) {
        code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    pthread_mutex_unlock(&lock);
    return code;
}

static void *refuse(cl_int code, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = code;
    return NULL;
}

#include "forwarders.h"

// Returns NULL, or why it failed.
const char *shim_open(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return dlerror();
    __typeof__(clGetExtensionFunctionAddress) *lookup = dlsym(library, "clGetExtensionFunctionAddress");
    __typeof__(clGetPlatformIDs) *list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    if (!list || list(1, &real_platform, NULL) != CL_SUCCESS)
        return "it lists no platform";
    real_table = *(void ***)real_platform;
    return NULL;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (platforms && num_entries)
        *platforms = real_platform;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

static cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out)
{
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *out, size_t *size)
{
    cl_int code = admit(SLOT_clGetPlatformInfo, 0);
    if (code)
        return code;
    if (name == CL_PLATFORM_VERSION && *shim_platform_version)
        return answer(shim_platform_version, strlen(shim_platform_version) + 1, room, out, size);
    return REAL(clGetPlatformInfo)(platform, name, room, out, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size)
{
    cl_int code = admit(SLOT_clGetDeviceInfo, 0);
    if (code)
        return code;
    // Vendors' own queries start at 0x2000, and belong to no version.
    if (shim_first_refused_query && name >= shim_first_refused_query && name < 0x2000)
        return CL_INVALID_VALUE;
    const char *text = name == CL_DEVICE_VERSION   ? shim_device_version
                       : name == CL_DRIVER_VERSION ? shim_driver_version
                                                   : "";
    if (*text)
        return answer(text, strlen(text) + 1, room, out, size);
    if (shim_memory && (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE))
        return answer(&(cl_ulong){shim_memory}, sizeof(cl_ulong), room, out, size);
    return REAL(clGetDeviceInfo)(device, name, room, out, size);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *out, size_t *size)
{
    cl_int code = admit(SLOT_clGetEventInfo, 0);
    if (code)
        return code;
    if (shim_never_starts && name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        return answer(&(cl_int){CL_QUEUED}, sizeof(cl_int), room, out, size);
    return REAL(clGetEventInfo)(event, name, room, out, size);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count_out)
{
    cl_uint count = 0;
    cl_int code = admit(SLOT_clCreateKernelsInProgram, 0);
    if (!code)
        code = REAL(clCreateKernelsInProgram)(program, room, kernels, &count);
    for (cl_uint i = 0; !code && kernels && i < count; i++)
        hold("cl_kernel", kernels[i], 0);
    if (!code && count_out)
        *count_out = count;
    return code;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    void *pointer = admit(SLOT_clSVMAlloc, size) ? NULL : REAL(clSVMAlloc)(context, flags, size, alignment);
    hold("svm", pointer, size);
    return pointer;
}

void clSVMFree(cl_context context, void *pointer)
{
    if (drop(pointer))
        REAL(clSVMFree)(context, pointer);
}

// PoCL ends the process on this call of OpenCL 1.1, so the shim provides it.
cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    cl_int code = admit(SLOT_clEnqueueWaitForEvents, 0);
    return code ? code : REAL(clEnqueueBarrierWithWaitList)(queue, count, events, NULL);
}

static cl_mem (*real_create_nv)(cl_context, cl_mem_flags, cl_ulong, size_t, void *, cl_int *);

static cl_mem create_nv(cl_context context, cl_mem_flags flags, cl_ulong place, size_t size, void *host,
                        cl_int *errcode_ret)
{
    cl_int code = admit(SLOT_clCreateBuffer, size);
    if (code)
        return refuse(code, errcode_ret);
    cl_mem made = real_create_nv(context, flags, place, size, host, errcode_ret);
    hold("cl_mem", made, size);
    return made;
}

// NVIDIA's own way to make a buffer is counted and failed as the ordinary one is.
void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    void *found = REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
    if (!found || strcmp(name, "clCreateBufferNV"))
        return found;
    real_create_nv = found;
    return create_nv;
}
