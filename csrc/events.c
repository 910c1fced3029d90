// Cheap queries on events, and word of their end for a Python thread.

void pc_release_event(uintptr_t event)
{
    clReleaseEvent((cl_event)event);
}

// The execution status, which is negative if the command or the query failed.
cl_int pc_event_status(uintptr_t event)
{
    cl_int status;
    cl_int code = clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return code == CL_SUCCESS ? status : code;
}

cl_int pc_wait(uintptr_t event)
{
    cl_event handle = (cl_event)event;
    cl_int code = clWaitForEvents(1, &handle);
    cl_int status = pc_event_status(event);
    return status < 0 ? status : code;
}

// 0 if the query failed.
uintptr_t pc_event_context(uintptr_t event)
{
    cl_context context = NULL;
    clGetEventInfo((cl_event)event, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    return (uintptr_t)context;
}

// A driver's callback may not block or call most of OpenCL, and can come while Python is shutting down.
// So it only queues a token, and a thread of ours runs the Python.
typedef struct Notice {
    uintptr_t token;
    struct Notice *next;
} Notice;

static Mutex notices_lock = MUTEX_INIT;
static Condition notices_changed = CONDITION_INIT;
static Notice *first_notice, **notices_end = &first_notice;

static void post_notice(cl_event event, cl_int status, void *data)
{
    (void)event;
    (void)status;
    Notice *notice = data;
    mutex_lock(&notices_lock);
    *notices_end = notice;
    notices_end = &notice->next;
    condition_wake(&notices_changed);
    mutex_unlock(&notices_lock);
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
        condition_wait(&notices_changed, &notices_lock, milliseconds);
    Notice *notice = first_notice;
    if (notice && !(first_notice = notice->next))
        notices_end = &first_notice;
    mutex_unlock(&notices_lock);
    uintptr_t token = notice ? notice->token : 0;
    free(notice);
    return token;
}
