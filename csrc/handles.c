// The base of every wrapper of an OpenCL object, and the owners of memory that commands still use.

typedef struct {
    PyObject_HEAD
    unsigned long long ptr;
    unsigned long long buffer_in; // a buffer's context
    unsigned long long runs_in;   // a queue's context
    char in_order, has_owner;
} Native;

static PyTypeObject *native_type;

#define HANDLE_OF(wrapper) (((Native *)(wrapper))->ptr)

// Takes over the reference to `event`.
static PyObject *wrap_event(cl_event event)
{
    PyObject *wrapper = PyType_GenericAlloc((PyTypeObject *)python.event_type, 0);
    if (wrapper)
        HANDLE_OF(wrapper) = (uintptr_t)event;
    else
        clReleaseEvent(event);
    return wrapper;
}

// A wrapper that the user cannot release. Failing that it is theirs, since the command is enqueued.
static PyObject *own_event(PyObject *event)
{
    cl_event handle = (cl_event)HANDLE_OF(event);
    return clRetainEvent(handle) == CL_SUCCESS ? wrap_event(handle) : Py_NewRef(event);
}

static PyObject *own_event_from_python(PyObject *module, PyObject *event)
{
    (void)module;
    return HAS_TYPE(event, python.event_type) ? own_event(event) : Py_NewRef(event);
}

// Native's finaliser, which only events keep: most are dropped as soon as they are made.
static void release_event(PyObject *self)
{
    cl_event event = (cl_event)HANDLE_OF(self);
    HANDLE_OF(self) = 0;
    clReleaseEvent(event);
}

// The GIL guards this list, which has the oldest first.
typedef struct Kept {
    cl_event event;
    PyObject *owner;
    struct Kept *next;
} Kept;

// The sweep after a wait stops at this many pending commands.
#define SWEEP_PATIENCE 16

static Kept *first_kept, *last_kept;
static size_t kept_count;

static void append_kept(Kept *kept)
{
    kept->next = NULL;
    *(first_kept ? &last_kept->next : &first_kept) = kept;
    last_kept = kept;
    kept_count++;
}

// Drops the owners whose commands have ended, until `patience` others have been passed. Those go to the back,
// so that a queue which is held does not hold up the rest.
static void sweep_kept(size_t patience)
{
    for (size_t left = kept_count; left && patience && first_kept; left--) {
        Kept *kept = first_kept;
        first_kept = kept->next;
        kept_count--;
        if (!pc_event_ended((uintptr_t)kept->event)) {
            append_kept(kept);
            patience--;
            continue;
        }
        clReleaseEvent(kept->event);
        Py_DECREF(kept->owner);
        free(kept);
    }
}

static void keep_until(uintptr_t event, PyObject *owner)
{
    Kept *kept = malloc(sizeof *kept);
    Py_INCREF(owner);
    if (kept && clRetainEvent((cl_event)event) == CL_SUCCESS) {
        *kept = (Kept){(cl_event)event, owner, NULL};
        sweep_kept(2);
        append_kept(kept);
        return;
    }
    // With no reference, a wait is the only way left to see the end. If that fails, the owner stays for good.
    free(kept);
    cl_int code;
    Py_BEGIN_ALLOW_THREADS
    code = pc_wait(event);
    Py_END_ALLOW_THREADS
    if (code == CL_SUCCESS)
        Py_DECREF(owner);
}

static PyObject *keep_until_from_python(PyObject *module, PyObject *args)
{
    (void)module;
    unsigned long long event;
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "KO", &event, &owner))
        return NULL;
    keep_until(event, owner);
    Py_RETURN_NONE;
}

static PyObject *sweep_from_python(PyObject *module, PyObject *patience)
{
    (void)module;
    size_t count = patience == Py_None ? SWEEP_PATIENCE : PyLong_AsSize_t(patience);
    if (PyErr_Occurred())
        return NULL;
    sweep_kept(count);
    return PyLong_FromSize_t(kept_count);
}

static void add_native_type(PyObject *module)
{
    static PyMemberDef members[] = {
        {"_ptr", T_ULONGLONG, offsetof(Native, ptr), 0, NULL},
        {"_buffer_in", T_ULONGLONG, offsetof(Native, buffer_in), 0, NULL},
        {"_runs_in", T_ULONGLONG, offsetof(Native, runs_in), 0, NULL},
        {"_in_order", T_BOOL, offsetof(Native, in_order), 0, NULL},
        {"_has_owner", T_BOOL, offsetof(Native, has_owner), 0, NULL},
        {NULL, 0, 0, 0, NULL},
    };
    PyType_Slot slots[] = {
        {Py_tp_dealloc, free_object}, {Py_tp_members, members}, {Py_tp_finalize, release_event}, {0, NULL}};
    native_type = add_type(module, "pycompute._native.Native", sizeof(Native), 0, NULL, slots);
}
