// Waits and cheap queries on events, and word of their end for a Python thread.

static cl_int read_status(uintptr_t event, cl_int *status)
{
    return clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *status, status, NULL);
}

// The execution status, which is negative if the command or the query failed.
cl_int pc_event_status(uintptr_t event)
{
    cl_int status;
    cl_int code = read_status(event, &status);
    return code == CL_SUCCESS ? status : code;
}

// False if the query failed, since the command may then still be using its memory.
int pc_event_ended(uintptr_t event)
{
    cl_int status;
    return read_status(event, &status) == CL_SUCCESS && status <= CL_COMPLETE;
}

// 0 if the query failed.
uintptr_t pc_event_context(uintptr_t event)
{
    cl_context context = NULL;
    clGetEventInfo((cl_event)event, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    return (uintptr_t)context;
}

// A command that nobody waits for in the driver may otherwise never start. One on `own` needs no help.
static void flush_unless_on(uintptr_t event, cl_command_queue own)
{
    cl_command_queue queue = NULL;
    if (pc_event_status(event) == CL_QUEUED)
        clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    if (queue != own)
        clFlush(queue);
}

void pc_flush_event(uintptr_t event)
{
    flush_unless_on(event, NULL);
}

// A failed command gives its own code.
cl_int pc_wait(uintptr_t event)
{
    cl_event handle = (cl_event)event;
    cl_int code = clWaitForEvents(1, &handle);
    cl_int status = pc_event_status(event);
    if (status == -1) // PoCL's status for any failed command, which would read as CL_DEVICE_NOT_FOUND
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return status < 0 ? status : code;
}

cl_int pc_finish(uintptr_t queue)
{
    return clFinish((cl_command_queue)queue);
}

// A driver's callback may not block or call most of OpenCL, and can come while Python is shutting down.
// So it only posts a token, and a thread of ours runs the Python.
typedef struct Notice {
    uintptr_t token;
    struct Notice *next;
} Notice;

static Mutex notices_lock = MUTEX_INIT;
static Condition notice_posted = CONDITION_INIT;
static Notice *first_notice, *last_notice;

static void post_notice(cl_event event, cl_int status, void *notice)
{
    (void)event;
    (void)status;
    mutex_lock(&notices_lock);
    if (first_notice)
        last_notice->next = notice;
    else
        first_notice = notice;
    last_notice = notice;
    mutex_unlock(&notices_lock);
    condition_wake(&notice_posted);
}

cl_int pc_watch(uintptr_t event, uintptr_t token)
{
    Notice *notice = malloc(sizeof *notice);
    if (!notice)
        return CL_OUT_OF_HOST_MEMORY;
    *notice = (Notice){token, NULL};
    cl_int code = clSetEventCallback((cl_event)event, CL_COMPLETE, post_notice, notice);
    if (code != CL_SUCCESS)
        free(notice);
    return code;
}

// The token of a watched event that has ended, or 0 if none did in time.
uintptr_t pc_next_ended(int milliseconds)
{
    mutex_lock(&notices_lock);
    if (!first_notice)
        condition_wait(&notice_posted, &notices_lock, milliseconds);
    Notice *notice = first_notice;
    if (notice)
        first_notice = notice->next;
    mutex_unlock(&notices_lock);
    uintptr_t token = notice ? notice->token : 0;
    free(notice);
    return token;
}
