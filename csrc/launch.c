// The fused launch: sets a kernel's arguments and enqueues it. Nothing here touches Python.

#define MAX_ARGUMENTS 1024

// How one argument is passed. `code` is a number's code from Python's struct module, or one of these.
#define RAW_BYTES 's'
#define MEMORY_HANDLE 'P'
#define BUFFER 'M'
#define SVM_ADDRESS 'S'
#define LOCAL_BYTES 'L'
typedef struct {
    uint32_t index, code, size;
} Slot;

// What a kernel object was last given, and in which era. 0 is no era.
typedef struct {
    uint64_t value, era;
} Held;

// A local size of 0 lets the driver choose.
typedef struct {
    cl_uint dimensions;
    size_t global[3], local[3], offset[3];
} Geometry;

typedef struct {
    cl_uint count;
    cl_event *events;
} Waits;

// One launch. There is a word for each slot: the value itself, or the address of raw bytes.
typedef struct {
    cl_kernel kernel;
    cl_command_queue queue;
    const Slot *slots;
    size_t count;
    Held *held; // one for each slot, or NULL if others may set this kernel's arguments
    Geometry geometry;
    Waits waits;
    cl_event *event;
    int refused; // the argument that the driver refused, counted from one, or 0
    uint64_t words[MAX_ARGUMENTS];
} Launch;

// A new buffer may get the handle of a released one, so each release ends an era. The GIL guards the count.
static uint64_t present_era(void)
{
    static uint64_t era = 1;
    if (memory_was_released) {
        memory_was_released = 0;
        era++;
    }
    return era;
}

// An argument as one word, or with no era if it is to be set every time.
static Held as_held(const Slot *slot, uint64_t word, uint64_t era)
{
    if (slot->code == SVM_ADDRESS || slot->size > sizeof word)
        return (Held){0, 0};
    Held held = {slot->code == RAW_BYTES ? 0 : word, era};
    if (slot->code == RAW_BYTES)
        memcpy(&held.value, (const void *)word, slot->size);
    return held;
}

static cl_int set_arguments(Launch *launch)
{
    uint64_t era = present_era();
    for (size_t i = 0; i < launch->count; i++) {
        const Slot *slot = &launch->slots[i];
        const uint64_t *word = &launch->words[i];
        Held *held = launch->held ? &launch->held[i] : NULL;
        Held wanted = held ? as_held(slot, *word, era) : (Held){0, 0};
        if (wanted.era && held->era == era && held->value == wanted.value)
            continue;
        cl_int code;
        if (slot->code == SVM_ADDRESS)
            code = clSetKernelArgSVMPointer(launch->kernel, slot->index, (void *)*word);
        else if (slot->code == LOCAL_BYTES)
            code = clSetKernelArg(launch->kernel, slot->index, *word, NULL);
        else
            code = clSetKernelArg(launch->kernel, slot->index, slot->size,
                                  slot->code == RAW_BYTES ? (const void *)*word : word);
        if (held)
            *held = code == CL_SUCCESS ? wanted : (Held){0, 0};
        if (code != CL_SUCCESS) {
            launch->refused = (int)slot->index + 1;
            return code;
        }
    }
    return CL_SUCCESS;
}

// An empty range is an error before OpenCL 2.1, so a marker stands in. The second kind is OpenCL 1.1's.
static cl_int enqueue_nothing(const Launch *launch)
{
    const Waits *waits = &launch->waits;
    cl_int code = clEnqueueMarkerWithWaitList(launch->queue, waits->count, waits->events, launch->event);
    if (code != UNAVAILABLE)
        return code;
    code = waits->count ? clEnqueueWaitForEvents(launch->queue, waits->count, waits->events) : CL_SUCCESS;
    return code == CL_SUCCESS && launch->event ? clEnqueueMarker(launch->queue, launch->event) : code;
}

static cl_int enqueue(const Launch *launch)
{
    const Geometry *shape = &launch->geometry;
    for (cl_uint i = 0; i < shape->dimensions; i++)
        if (shape->global[i] == 0)
            return enqueue_nothing(launch);
    int has_offset = shape->offset[0] || shape->offset[1] || shape->offset[2];
    return clEnqueueNDRangeKernel(launch->queue, launch->kernel, shape->dimensions,
                                  has_offset ? shape->offset : NULL, shape->global,
                                  shape->local[0] ? shape->local : NULL, launch->waits.count,
                                  launch->waits.events, launch->event);
}
