// A kernel with a fixed way of passing its arguments. Packing them in Python for a cffi call would cost more
// than the driver's own work.

typedef struct {
    PyObject_HEAD
    cl_kernel kernel;
    unsigned long long context;
    Slot *slots;
    size_t count;
    Held *held;
    // For a user's kernel, by slot: the layouts of vectors that suit it, and how the kernel uses them.
    PyObject *layouts, *uses;
    long long local_room;
    // For a bound launch:
    unsigned long long queue;
    Geometry geometry;
} Launcher;

static PyTypeObject *launcher_type;

// The kernels that some thread is enqueueing without the GIL. The GIL guards the list.
typedef struct Busy {
    cl_kernel kernel;
    struct Busy *next;
} Busy;

static Busy *first_busy;
static Mutex busy_lock = MUTEX_INIT;
static Condition busy_ended = CONDITION_INIT;

static Busy **find_busy(cl_kernel kernel)
{
    Busy **link = &first_busy;
    while (*link && (*link)->kernel != kernel)
        link = &(*link)->next;
    return link;
}

// A driver may block while its queue is full. If a user event holds that queue, the thread that will end the event
// must be able to run.
static int may_wait_for_a_thread(void)
{
    return python.open_user_events && PySet_Size(python.open_user_events);
}

// With no queue, this only sets the arguments. They are state of the kernel object, and keeping the GIL is
// the cheapest way to stop another thread from setting its own before this launch is enqueued.
// Where the GIL must be released, the kernel is marked as busy.
static cl_int run_launch(Launch *launch)
{
    while (*find_busy(launch->kernel) && state == OPEN) {
        Py_BEGIN_ALLOW_THREADS
        mutex_lock(&busy_lock);
        condition_wait(&busy_ended, &busy_lock, 1); // the wake may have come already
        mutex_unlock(&busy_lock);
        Py_END_ALLOW_THREADS
    }
    cl_int code = set_arguments(launch);
    if (code != CL_SUCCESS || !launch->queue)
        return code;
    if (!may_wait_for_a_thread())
        return enqueue(launch);

    Busy busy = {launch->kernel, first_busy};
    first_busy = &busy;
    Py_BEGIN_ALLOW_THREADS
    code = enqueue(launch);
    Py_END_ALLOW_THREADS
    *find_busy(launch->kernel) = busy.next;
    condition_wake(&busy_ended);
    return code;
}

static void start_launch(Launch *launch, const Launcher *launcher)
{
    launch->kernel = launcher->kernel;
    launch->slots = launcher->slots;
    launch->count = launcher->count;
    launch->held = launcher->held;
    launch->queue = NULL;
    launch->waits = (Waits){0, NULL};
    launch->event = NULL;
    launch->refused = 0;
}

static cl_int read_queue(Launch *launch, const Launcher *launcher, PyObject *queue)
{
    if (!IS_INSTANCE(queue, native_type) || !HANDLE_OF(queue))
        return CL_INVALID_COMMAND_QUEUE;
    launch->queue = (cl_command_queue)HANDLE_OF(queue);
    return ((Native *)queue)->runs_in == launcher->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

// Runs the launch unless `code` is already an error. Gives an Event or None, or what the launcher's method of
// the name `failed` makes of the code.
static PyObject *finish_launch(Launch *launch, cl_int code, int wants_event, PyObject *launcher, const char *failed)
{
    cl_event event = NULL;
    launch->event = wants_event ? &event : NULL;
    if (code == CL_SUCCESS)
        code = run_launch(launch);
    PyMem_Free(launch->waits.events);
    if (code != CL_SUCCESS)
        return PyObject_CallMethod(launcher, failed, "ii", code, launch->refused);
    return wants_event ? wrap_event(event) : Py_NewRef(Py_None);
}

static PyObject *launcher_prepare(PyObject *self, PyObject *args)
{
    Launcher *launcher = (Launcher *)self;
    unsigned long long kernel;
    PyObject *slots;
    if (!PyArg_ParseTuple(args, "KKS", &kernel, &launcher->context, &slots))
        return NULL;
    size_t count = (size_t)PyBytes_Size(slots) / sizeof(Slot);
    if (launcher->slots || count > MAX_ARGUMENTS)
        return PyErr_Format(PyExc_ValueError, "a launcher is prepared once, for at most %d arguments", MAX_ARGUMENTS);
    if (!(launcher->slots = PyMem_Malloc(count * sizeof(Slot))))
        return PyErr_NoMemory();
    memcpy(launcher->slots, PyBytes_AsString(slots), count * sizeof(Slot));
    launcher->count = count;
    cl_int code = clRetainKernel((cl_kernel)kernel);
    if (code == CL_SUCCESS)
        launcher->kernel = (cl_kernel)kernel;
    return PyLong_FromLong(code);
}

static PyObject *launcher_own_kernel(PyObject *self, PyObject *unused)
{
    (void)unused;
    Launcher *launcher = (Launcher *)self;
    if (launcher->slots && !launcher->held && !(launcher->held = PyMem_Calloc(launcher->count, sizeof(Held))))
        return PyErr_NoMemory();
    Py_RETURN_NONE;
}

static PyObject *launcher_close(PyObject *self, PyObject *unused)
{
    (void)unused;
    Launcher *launcher = (Launcher *)self;
    clReleaseKernel(launcher->kernel);
    launcher->kernel = NULL;
    launcher->queue = 0;
    Py_RETURN_NONE;
}

static void launcher_dealloc(PyObject *self)
{
    Launcher *launcher = (Launcher *)self;
    clReleaseKernel(launcher->kernel);
    PyMem_Free(launcher->slots);
    PyMem_Free(launcher->held);
    Py_XDECREF(launcher->layouts);
    Py_XDECREF(launcher->uses);
    free_object(self);
}

static PyObject *launcher_set_arguments(PyObject *self, PyObject *args)
{
    Launch launch;
    start_launch(&launch, (Launcher *)self);
    if (!read_arguments(&launch, args, ((Launcher *)self)->context))
        return PyErr_Format(PyExc_TypeError, "%R do not suit %R", args, self);
    return finish_launch(&launch, CL_SUCCESS, 0, self, "_raise");
}

static PyObject *launcher_aim(PyObject *self, PyObject *args)
{
    Launcher *launcher = (Launcher *)self;
    unsigned long long queue;
    PyObject *global, *local, *offset;
    if (!PyArg_ParseTuple(args, "KOOO", &queue, &global, &local, &offset))
        return NULL;
    if (!read_geometry(&launcher->geometry, global, local, 1, offset))
        return PyErr_Format(PyExc_TypeError, "the sizes are not valid");
    launcher->queue = queue;
    Py_RETURN_NONE;
}

static void add_launcher_type(PyObject *module)
{
    static PyMemberDef members[] = {
        {"_layouts", T_OBJECT, offsetof(Launcher, layouts), 0, NULL},
        {"_uses", T_OBJECT, offsetof(Launcher, uses), 0, NULL},
        {"_local_room", T_LONGLONG, offsetof(Launcher, local_room), 0, NULL},
        {NULL, 0, 0, 0, NULL},
    };
    static PyMethodDef methods[] = {
        {"_prepare", launcher_prepare, METH_VARARGS, NULL},
        {"_own_kernel", launcher_own_kernel, METH_NOARGS, NULL},
        {"_close", launcher_close, METH_NOARGS, NULL},
        {"_set_arguments", launcher_set_arguments, METH_VARARGS, NULL},
        {"_aim", launcher_aim, METH_VARARGS, NULL},
        {NULL, NULL, 0, NULL},
    };
    PyType_Slot slots[] = {
        {Py_tp_dealloc, launcher_dealloc}, {Py_tp_members, members}, {Py_tp_methods, methods}, {0, NULL}};
    launcher_type = add_type(module, "pycompute._native.NativeLauncher", sizeof(Launcher), 0, NULL, slots);
}
