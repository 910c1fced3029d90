// Sets a kernel's arguments and enqueues it, in one call from Python.

// Which arguments a launch sets, and how. pycompute/core/plan.py writes these as arrays of words.
typedef struct {
    cl_kernel kernel;
    uint64_t wants_event;
    uint64_t count;
    struct {
        uint64_t index, kind, size;
    } arguments[];
} Plan;

// The start of a packed launch. The arguments' bytes follow it, with no padding.
typedef struct {
    const Plan *plan;
    cl_command_queue queue;
    size_t global, local;
} Header;

// A local size of 0 lets the driver choose.
typedef struct {
    size_t dimensions, global[3], local[3], offset[3];
} Geometry;

// Arguments are state of the kernel object, so setting them and enqueueing must not interleave between
// threads. Choosing the lock by handle covers every wrapper of one kernel.
static Mutex *lock_of(cl_kernel kernel)
{
    return &kernel_locks[(uintptr_t)kernel % KERNEL_LOCKS];
}

// A refused argument gives its code less PC_ARGUMENT_STEP times its place, counted from one.
static intptr_t set_arguments(const Plan *plan, const char *bytes)
{
    for (uint64_t i = 0; i < plan->count; i++) {
        cl_uint index = (cl_uint)plan->arguments[i].index;
        size_t size = plan->arguments[i].size;
        const void *value = bytes;
        uintptr_t word = 0; // drivers read handles in place, so those must be aligned
        if (size == sizeof word) {
            memcpy(&word, bytes, sizeof word);
            value = &word;
        }
        cl_int code;
        if (plan->arguments[i].kind == PC_VALUE)
            code = clSetKernelArg(plan->kernel, index, size, value);
        else if (plan->arguments[i].kind == PC_SVM)
            code = clSetKernelArgSVMPointer(plan->kernel, index, (void *)word);
        else
            code = clSetKernelArg(plan->kernel, index, word, NULL);
        if (code != CL_SUCCESS)
            return code - (intptr_t)PC_ARGUMENT_STEP * (index + 1);
        bytes += size;
    }
    return CL_SUCCESS;
}

static cl_int enqueue(const Header *header, const Geometry *shape, cl_uint wait_count, const cl_event *waits,
                      cl_event *event)
{
    // An empty range is an error before OpenCL 2.1.
    for (size_t i = 0; i < shape->dimensions; i++)
        if (shape->global[i] == 0)
            return clEnqueueMarkerWithWaitList(header->queue, wait_count, waits, event);
    int offset = shape->offset[0] || shape->offset[1] || shape->offset[2];
    return clEnqueueNDRangeKernel(header->queue, header->plan->kernel, (cl_uint)shape->dimensions,
                                  offset ? shape->offset : NULL, shape->global,
                                  shape->local[0] ? shape->local : NULL, wait_count, waits, event);
}

// With no geometry, the launch has one dimension and the header's sizes.
intptr_t pc_launch_with(const char *packed, const char *geometry, cl_uint wait_count, const uintptr_t *waits)
{
    if (state != OPEN) // a fork may have copied a held lock
        return UNAVAILABLE;
    Header header;
    memcpy(&header, packed, sizeof header);
    Geometry shape = {1, {header.global}, {header.local}, {0}};
    if (geometry)
        memcpy(&shape, geometry, sizeof shape);

    const Plan *plan = header.plan;
    Mutex *lock = lock_of(plan->kernel);
    cl_event event = NULL;
    if (!plan->kernel)
        return CL_INVALID_KERNEL;
    mutex_lock(lock);
    intptr_t code = set_arguments(plan, packed + sizeof header);
    if (code == CL_SUCCESS)
        code = enqueue(&header, &shape, wait_count, wait_count ? (const cl_event *)waits : NULL,
                       plan->wants_event ? &event : NULL);
    mutex_unlock(lock);
    return code == CL_SUCCESS ? (intptr_t)event : code;
}

intptr_t pc_launch(const char *packed)
{
    return pc_launch_with(packed, NULL, 0, NULL);
}

// For a kernel that no other thread has yet.
intptr_t pc_set_arguments(const char *packed)
{
    Header header;
    memcpy(&header, packed, sizeof header);
    return set_arguments(header.plan, packed + sizeof header);
}

// The blocking read that ends every reduction.
cl_int pc_read(uintptr_t queue, uintptr_t buffer, size_t offset, size_t size, void *host)
{
    return clEnqueueReadBuffer((cl_command_queue)queue, (cl_mem)buffer, CL_TRUE, offset, size, host, 0, NULL, NULL);
}
