// Enqueues a graph's recorded commands. Each launch has a kernel object of its own with its arguments set,
// so nothing here needs the GIL.

// -1 for a name that is no OpenCL function.
int pc_slot_of(const char *name)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (slot_names[slot] && !strcmp(slot_names[slot], name))
            return slot;
    return -1;
}

#define P(i) ((void *)step->words[i])
#define N(i) (step->words[i])
#define STEP(function, ...) \
    case SLOT_##function:   \
        return function(queue, __VA_ARGS__, wait_count, waits, event)

static cl_int enqueue_step(cl_command_queue queue, const pc_step *step, cl_uint wait_count, const cl_event *waits,
                           cl_event *event)
{
    switch (step->slot) {
        STEP(clEnqueueNDRangeKernel, P(0), (cl_uint)N(1), P(2), P(3), P(4));
        STEP(clEnqueueReadBuffer, P(0), (cl_bool)N(1), N(2), N(3), P(4));
        STEP(clEnqueueWriteBuffer, P(0), CL_FALSE, N(2), N(3), P(4));
        STEP(clEnqueueCopyBuffer, P(0), P(1), N(2), N(3), N(4));
        STEP(clEnqueueFillBuffer, P(0), P(1), N(2), N(3), N(4));
        STEP(clEnqueueSVMMemcpy, CL_FALSE, P(1), P(2), N(3));
        STEP(clEnqueueSVMMemFill, P(0), P(1), N(2), N(3));
        STEP(clEnqueueReadBufferRect, P(0), CL_FALSE, P(2), P(3), P(4), N(5), N(6), N(7), N(8), P(9));
        STEP(clEnqueueWriteBufferRect, P(0), CL_FALSE, P(2), P(3), P(4), N(5), N(6), N(7), N(8), P(9));
        STEP(clEnqueueCopyBufferRect, P(0), P(1), P(2), P(3), P(4), N(5), N(6), N(7), N(8));
        STEP(clEnqueueReadImage, P(0), CL_FALSE, P(2), P(3), N(4), N(5), P(6));
        STEP(clEnqueueWriteImage, P(0), CL_FALSE, P(2), P(3), N(4), N(5), P(6));
        STEP(clEnqueueCopyImage, P(0), P(1), P(2), P(3), P(4));
        STEP(clEnqueueCopyBufferToImage, P(0), P(1), N(2), P(3), P(4));
        STEP(clEnqueueCopyImageToBuffer, P(0), P(1), P(2), P(3), N(4));
    default:
        return CL_INVALID_OPERATION;
    }
}

#undef P
#undef N
#undef STEP

// Runs one or more steps, each after the one before. `*done` counts those that the driver took.
cl_int pc_replay(cl_command_queue queue, const pc_step *steps, size_t count, int in_order, size_t *done,
                 cl_uint wait_count, const cl_event *waits, cl_event *last)
{
    cl_event previous = NULL;
    for (*done = 0; *done < count; ++*done) {
        cl_event event = NULL;
        int wants_event = !in_order || *done + 1 == count;
        cl_int code = enqueue_step(queue, &steps[*done], wait_count, waits, wants_event ? &event : NULL);
        if (previous)
            clReleaseEvent(previous);
        if (code != CL_SUCCESS)
            return code;
        previous = event;
        wait_count = event != NULL;
        waits = event ? &previous : NULL;
    }
    *last = previous;
    return CL_SUCCESS;
}
