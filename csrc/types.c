// The base classes that launch kernels with no Python code on the way; pycompute/_native.pyi describes them.
// Packing arguments in Python for a cffi call costs more than the driver's own work.
//
// These handle only what is plainly right. All else goes to a Python method, to be done or explained there.

#include <structmember.h>

typedef struct {
    PyObject_HEAD
    cl_kernel kernel;
    unsigned long long context;
    Slot *slots;
    size_t count;
    Held *held;
    // For a bound launch:
    unsigned long long queue;
    Geometry geometry;
} Plan;

static PyTypeObject *plan_type;
static PyObject *quick_name;
// The list of installed hooks, and the set of user events that have not ended.
static PyObject *hooks, *open_user_events;

static void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *release_event(PyObject *self, PyObject *unused)
{
    (void)unused;
    cl_event event = (cl_event)((Native *)self)->ptr;
    ((Native *)self)->ptr = 0;
    clReleaseEvent(event);
    Py_RETURN_NONE;
}

static PyObject *use_for_events(PyObject *type, PyObject *unused)
{
    (void)unused;
    event_type = (PyTypeObject *)Py_NewRef(type);
    Py_RETURN_NONE;
}

static PyObject *watch(PyObject *type, PyObject *args)
{
    (void)type;
    if (!PyArg_ParseTuple(args, "O!O!", &PyList_Type, &hooks, &PySet_Type, &open_user_events))
        return NULL;
    Py_INCREF(hooks);
    Py_INCREF(open_user_events);
    Py_RETURN_NONE;
}

static int is_hooked(void)
{
    return hooks && PyList_Size(hooks);
}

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

// With no queue, this only sets the arguments. They are state of the kernel object, and keeping the GIL is
// the cheapest way to stop another thread from setting its own before this launch is enqueued.
//
// A driver may block while its queue is full, though. If a user event holds that queue, the thread that will
// end the event must be able to run. So while one is open the GIL is released, and the kernel marked as busy.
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
    if (!open_user_events || !PySet_Size(open_user_events))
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

static void start_launch(Launch *launch, const Plan *plan)
{
    launch->kernel = plan->kernel;
    launch->slots = plan->slots;
    launch->count = plan->count;
    launch->held = plan->held;
    launch->queue = NULL;
    launch->wait_count = 0;
    launch->waits = launch->event = NULL;
    launch->refused = 0;
}

static cl_int read_queue(Launch *launch, const Plan *plan, PyObject *queue)
{
    if (!PyObject_TypeCheck(queue, native_type) || !((Native *)queue)->ptr)
        return CL_INVALID_COMMAND_QUEUE;
    launch->queue = (cl_command_queue)((Native *)queue)->ptr;
    return ((Native *)queue)->runs_in == plan->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

// Runs the launch unless `code` is already an error. Gives an Event or None, or what `owner._fail` does.
static PyObject *finish_launch(Launch *launch, cl_int code, int wants_event, PyObject *owner)
{
    cl_event event = NULL;
    launch->event = wants_event ? &event : NULL;
    if (code == CL_SUCCESS)
        code = run_launch(launch);
    if (launch->waits)
        PyMem_Free(launch->waits);
    if (code != CL_SUCCESS)
        return PyObject_CallMethod(owner, "_fail", "ii", code, launch->refused);
    if (!wants_event)
        Py_RETURN_NONE;
    PyObject *wrapper = PyType_GenericAlloc(event_type, 0);
    if (wrapper)
        ((Native *)wrapper)->ptr = (uintptr_t)event;
    else
        clReleaseEvent(event);
    return wrapper;
}

static PyObject *call_in_python(PyObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *method = PyObject_GetAttrString(self, "_call");
    PyObject *result = method ? PyObject_Call(method, args, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *plan_prepare(PyObject *self, PyObject *args)
{
    Plan *plan = (Plan *)self;
    unsigned long long kernel;
    PyObject *slots;
    if (!PyArg_ParseTuple(args, "KKS", &kernel, &plan->context, &slots))
        return NULL;
    size_t count = (size_t)PyBytes_Size(slots) / sizeof(Slot);
    if (plan->slots || count > MAX_ARGUMENTS)
        return PyErr_Format(PyExc_ValueError, "a plan is prepared once, for at most %d arguments", MAX_ARGUMENTS);
    if (!(plan->slots = PyMem_Malloc(count * sizeof(Slot))))
        return PyErr_NoMemory();
    memcpy(plan->slots, PyBytes_AsString(slots), count * sizeof(Slot));
    plan->count = count;
    cl_int code = clRetainKernel((cl_kernel)kernel);
    if (code == CL_SUCCESS)
        plan->kernel = (cl_kernel)kernel;
    return PyLong_FromLong(code);
}

static PyObject *plan_own_kernel(PyObject *self, PyObject *unused)
{
    (void)unused;
    Plan *plan = (Plan *)self;
    if (plan->slots && !plan->held && !(plan->held = PyMem_Calloc(plan->count, sizeof(Held))))
        return PyErr_NoMemory();
    Py_RETURN_NONE;
}

static PyObject *plan_close(PyObject *self, PyObject *unused)
{
    (void)unused;
    Plan *plan = (Plan *)self;
    clReleaseKernel(plan->kernel);
    plan->kernel = NULL;
    plan->queue = 0;
    Py_RETURN_NONE;
}

static void plan_dealloc(PyObject *self)
{
    clReleaseKernel(((Plan *)self)->kernel);
    PyMem_Free(((Plan *)self)->slots);
    PyMem_Free(((Plan *)self)->held);
    free_object(self);
}

// (queue, global size, local size, arguments, waits, [global offset])
static PyObject *plan_send(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    const Plan *plan = (Plan *)self;
    Launch launch;
    start_launch(&launch, plan);
    if (count < 5 || !read_geometry(&launch.geometry, args[1], args[2], 0, count > 5 ? args[5] : Py_None))
        return PyErr_Format(PyExc_TypeError, "enqueue needs a queue, two valid sizes, arguments and waits");
    if (!read_arguments(&launch, args[3], 0, plan->context))
        return PyErr_Format(PyExc_TypeError, "%R do not suit %R", args[3], self);
    cl_int code = read_queue(&launch, plan, args[0]);
    return finish_launch(&launch, code ? code : read_waits(&launch, args[4], plan->context), 1, self);
}

static PyObject *plan_enqueue(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    if (!is_hooked() || count < 5)
        return plan_send(self, args, count);
    return PyObject_CallMethod(self, "_to_hook", "OOOOOO", args[0], args[1], args[2], args[3], args[4],
                               count > 5 ? args[5] : Py_None);
}

static PyObject *plan_set_arguments(PyObject *self, PyObject *args)
{
    Launch launch;
    start_launch(&launch, (Plan *)self);
    if (!read_arguments(&launch, args, 0, ((Plan *)self)->context))
        return PyErr_Format(PyExc_TypeError, "%R do not suit %R", args, self);
    return finish_launch(&launch, CL_SUCCESS, 0, self);
}

static PyObject *bound_aim(PyObject *self, PyObject *args)
{
    Plan *plan = (Plan *)self;
    unsigned long long queue;
    PyObject *global, *local, *offset;
    if (!PyArg_ParseTuple(args, "KOOO", &queue, &global, &local, &offset))
        return NULL;
    if (!read_geometry(&plan->geometry, global, local, 1, offset))
        return PyErr_Format(PyExc_TypeError, "the sizes are not valid");
    plan->queue = queue;
    Py_RETURN_NONE;
}

static PyObject *bound_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    const Plan *plan = (Plan *)self;
    Launch launch;
    start_launch(&launch, plan);
    if (keywords || is_hooked() || !read_arguments(&launch, args, 0, plan->context) || !plan->queue)
        return call_in_python(self, args, keywords);
    launch.queue = (cl_command_queue)plan->queue;
    launch.geometry = plan->geometry;
    return finish_launch(&launch, CL_SUCCESS, 0, self);
}

static int read_kernel_call(Launch *launch, const Plan *plan, PyObject *args, PyObject *keywords)
{
    PyObject *waits = Py_None;
    if (keywords && PyDict_Size(keywords))
        waits = PyDict_Size(keywords) == 1 ? PyDict_GetItemString(keywords, "wait_for") : NULL;
    start_launch(launch, plan);
    if (waits && read_arguments(launch, args, 3, plan->context) &&
        read_geometry(&launch->geometry, PyTuple_GetItem(args, 1), PyTuple_GetItem(args, 2), 1, Py_None) &&
        read_queue(launch, plan, PyTuple_GetItem(args, 0)) == CL_SUCCESS &&
        read_waits(launch, waits, plan->context) == CL_SUCCESS)
        return 1;
    PyMem_Free(launch->waits);
    return 0;
}

static PyObject *kernel_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *plan = PyObject_GetAttr(self, quick_name);
    if (!plan)
        return NULL;
    Launch launch;
    int quick = PyObject_TypeCheck(plan, plan_type) && !is_hooked() &&
                read_kernel_call(&launch, (Plan *)plan, args, keywords);
    PyObject *result = quick ? finish_launch(&launch, CL_SUCCESS, 1, plan) : call_in_python(self, args, keywords);
    Py_DECREF(plan);
    return result;
}

static PyMemberDef native_members[] = {
    {"_ptr", T_ULONGLONG, offsetof(Native, ptr), 0, NULL},
    {"_plain_in", T_ULONGLONG, offsetof(Native, plain_in), 0, NULL},
    {"_runs_in", T_ULONGLONG, offsetof(Native, runs_in), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};
static PyMethodDef native_methods[] = {
    {"_release_event", release_event, METH_NOARGS, NULL},
    {"_use_for_events", use_for_events, METH_NOARGS | METH_CLASS, NULL},
    {"_watch", watch, METH_VARARGS | METH_CLASS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyMethodDef plan_methods[] = {
    {"_prepare", plan_prepare, METH_VARARGS, NULL},
    {"_own_kernel", plan_own_kernel, METH_NOARGS, NULL},
    {"_close", plan_close, METH_NOARGS, NULL},
    {"_set_arguments", plan_set_arguments, METH_VARARGS, NULL},
    {"_enqueue", (PyCFunction)(void (*)(void))plan_enqueue, METH_FASTCALL, NULL},
    {"_send", (PyCFunction)(void (*)(void))plan_send, METH_FASTCALL, NULL},
    {"_aim", bound_aim, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyTypeObject *add_type(PyObject *module, const char *name, int size, PyTypeObject *base, PyType_Slot *slots)
{
    PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *type = PyErr_Occurred() ? NULL : PyType_FromSpecWithBases(&spec, (PyObject *)base);
    if (type)
        PyModule_AddObjectRef(module, strrchr(name, '.') + 1, type);
    return (PyTypeObject *)type;
}

static int add_types(PyObject *module)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    numpy_floating = numpy ? (PyTypeObject *)PyObject_GetAttrString(numpy, "floating") : NULL;
    Py_XDECREF(numpy);
    if (!numpy_floating || !(quick_name = PyUnicode_InternFromString("_quick")))
        return 0;

    PyType_Slot native[] = {
        {Py_tp_dealloc, free_object}, {Py_tp_members, native_members}, {Py_tp_methods, native_methods}, {0, NULL}};
    PyType_Slot plan[] = {{Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, plan_methods}, {0, NULL}};
    PyType_Slot kernel[] = {{Py_tp_call, kernel_call}, {0, NULL}};
    PyType_Slot bound[] = {{Py_tp_call, bound_call}, {0, NULL}};
    native_type = add_type(module, "pycompute._native.Native", sizeof(Native), NULL, native);
    plan_type = add_type(module, "pycompute._native.NativePlan", sizeof(Plan), NULL, plan);
    add_type(module, "pycompute._native.NativeKernel", sizeof(Native), native_type, kernel);
    add_type(module, "pycompute._native.NativeBound", sizeof(Plan), plan_type, bound);
    return !PyErr_Occurred();
}
