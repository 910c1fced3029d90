// Waits and cheap queries on events, and word of their end for a Python thread.

// The execution status, which is negative if the command or the query failed.
cl_int pc_event_status(uintptr_t event)
{
    cl_int status;
    cl_int code = clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return code == CL_SUCCESS ? status : code;
}

// 0 if the query failed.
uintptr_t pc_event_context(uintptr_t event)
{
    cl_context context = NULL;
    clGetEventInfo((cl_event)event, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    return (uintptr_t)context;
}

void pc_release_event(uintptr_t event)
{
    clReleaseEvent((cl_event)event);
}

// A command that nobody waits for in the driver may otherwise never start.
void pc_flush_event(uintptr_t event)
{
    cl_command_queue queue = NULL;
    if (pc_event_status(event) == CL_QUEUED)
        clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    clFlush(queue);
}

// A failed command gives its own code.
cl_int pc_wait(uintptr_t event)
{
    cl_event handle = (cl_event)event;
    cl_int code = clWaitForEvents(1, &handle);
    cl_int status = pc_event_status(event);
    return status < 0 ? status : code;
}

cl_int pc_finish(uintptr_t queue)
{
    return clFinish((cl_command_queue)queue);
}

// The blocking read that ends every reduction.
cl_int pc_read(uintptr_t queue, uintptr_t buffer, size_t offset, size_t size, void *host)
{
    return clEnqueueReadBuffer((cl_command_queue)queue, (cl_mem)buffer, CL_TRUE, offset, size, host, 0, NULL, NULL);
}

// A driver's callback may not block or call most of OpenCL, and can come while Python is shutting down.
// So it only posts a token, and a thread that waits at that mailbox runs the Python.
typedef struct Notice {
    uintptr_t token;
    struct Mailbox *mailbox;
    struct Notice *next;
} Notice;

typedef struct Mailbox {
    Mutex lock;
    Condition filled;
    Notice *first, *last;
} Mailbox;

static Mailbox mailboxes[] = {
    [PC_FOR_CALLBACKS] = {MUTEX_INIT, CONDITION_INIT, NULL, NULL},
    [PC_FOR_MAIN_THREAD] = {MUTEX_INIT, CONDITION_INIT, NULL, NULL},
};

static void post_notice(cl_event event, cl_int status, void *data)
{
    (void)event;
    (void)status;
    Notice *notice = data;
    Mailbox *mailbox = notice->mailbox;
    mutex_lock(&mailbox->lock);
    *(mailbox->first ? &mailbox->last->next : &mailbox->first) = notice;
    mailbox->last = notice;
    mutex_unlock(&mailbox->lock);
    condition_wake(&mailbox->filled);
}

cl_int pc_watch(uintptr_t event, int mailbox, uintptr_t token)
{
    Notice *notice = malloc(sizeof *notice);
    if (!notice)
        return CL_OUT_OF_HOST_MEMORY;
    *notice = (Notice){token, &mailboxes[mailbox], NULL};
    cl_int code = clSetEventCallback((cl_event)event, CL_COMPLETE, post_notice, notice);
    if (code != CL_SUCCESS)
        free(notice);
    return code;
}

// The token of a watched event that has ended, or 0 if none did in time.
uintptr_t pc_next_ended(int index, int milliseconds)
{
    Mailbox *mailbox = &mailboxes[index];
    mutex_lock(&mailbox->lock);
    if (!mailbox->first)
        condition_wait(&mailbox->filled, &mailbox->lock, milliseconds);
    Notice *notice = mailbox->first;
    if (notice)
        mailbox->first = notice->next;
    mutex_unlock(&mailbox->lock);
    uintptr_t token = notice ? notice->token : 0;
    free(notice);
    return token;
}
