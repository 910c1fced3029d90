// The commands that a graph has recorded. Nothing here touches Python.

// An enqueue function, by its dispatch slot, and its arguments between the queue and the wait list.
typedef struct {
    uintptr_t slot, words[10];
} Recorded;

// -1 for a name that is no OpenCL function.
int pc_slot_of(const char *name)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (slot_names[slot] && !strcmp(slot_names[slot], name))
            return slot;
    return -1;
}

#define P(i) ((void *)command->words[i])
#define N(i) (command->words[i])
#define COMMAND(function, ...) \
    case SLOT_##function:       \
        return function(queue, __VA_ARGS__, wait_count, waits, event)

static cl_int enqueue_recorded(cl_command_queue queue, const Recorded *command, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    switch (command->slot) {
        COMMAND(clEnqueueNDRangeKernel, P(0), (cl_uint)N(1), P(2), P(3), P(4));
        COMMAND(clEnqueueReadBuffer, P(0), (cl_bool)N(1), N(2), N(3), P(4));
        COMMAND(clEnqueueWriteBuffer, P(0), CL_FALSE, N(2), N(3), P(4));
        COMMAND(clEnqueueCopyBuffer, P(0), P(1), N(2), N(3), N(4));
        COMMAND(clEnqueueFillBuffer, P(0), P(1), N(2), N(3), N(4));
        COMMAND(clEnqueueSVMMemcpy, CL_FALSE, P(1), P(2), N(3));
        COMMAND(clEnqueueSVMMemFill, P(0), P(1), N(2), N(3));
        COMMAND(clEnqueueReadBufferRect, P(0), CL_FALSE, P(2), P(3), P(4), N(5), N(6), N(7), N(8), P(9));
        COMMAND(clEnqueueWriteBufferRect, P(0), CL_FALSE, P(2), P(3), P(4), N(5), N(6), N(7), N(8), P(9));
        COMMAND(clEnqueueCopyBufferRect, P(0), P(1), P(2), P(3), P(4), N(5), N(6), N(7), N(8));
        COMMAND(clEnqueueReadImage, P(0), CL_FALSE, P(2), P(3), N(4), N(5), P(6));
        COMMAND(clEnqueueWriteImage, P(0), CL_FALSE, P(2), P(3), N(4), N(5), P(6));
        COMMAND(clEnqueueCopyImage, P(0), P(1), P(2), P(3), P(4));
        COMMAND(clEnqueueCopyBufferToImage, P(0), P(1), N(2), P(3), P(4));
        COMMAND(clEnqueueCopyImageToBuffer, P(0), P(1), P(2), P(3), N(4));
    default:
        return CL_INVALID_OPERATION;
    }
}

#undef P
#undef N
#undef COMMAND
