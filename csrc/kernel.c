// Calls of a user's kernel and of a bound launch, with no Python code on the way.

// The values in `foreign_kinds`, which has pyopencl's classes as keys.
enum { FOREIGN_QUEUE = 1, FOREIGN_BUFFER, FOREIGN_POOLED, FOREIGN_ARRAY, FOREIGN_LOCAL };

typedef struct {
    Launch launch;
    const Launcher *launcher;
    PyObject *queue;             // owned, as the lists are
    PyObject *storages, *owners; // lists, or NULL for none
    long long local_bytes;
    char uses[MAX_ARGUMENTS];
} KernelCall;

static long foreign_kind(PyObject *value)
{
    PyObject *kind = python.foreign_kinds ? PyDict_GetItem(python.foreign_kinds, (PyObject *)Py_TYPE(value)) : NULL;
    return kind ? PyLong_AsLong(kind) : 0;
}

// Our wrapper of the queue, borrowed; or NULL.
static PyObject *own_queue(PyObject *queue)
{
    if (IS_INSTANCE(queue, native_type))
        return queue;
    PyObject *handle = foreign_kind(queue) == FOREIGN_QUEUE ? PyObject_GetAttr(queue, names.int_ptr) : NULL;
    PyObject *ours = handle && python.adopted_queues ? PyDict_GetItem(python.adopted_queues, handle) : NULL;
    Py_XDECREF(handle);
    return ours;
}

// Python has noted the layouts that suit each pointer. A vector with an offset needs a sub-buffer.
static int read_vector(KernelCall *call, size_t index, PyObject *vector)
{
    PyObject *regions = SLOT(vector, _regions), *region = regions ? PyTuple_GetItem(regions, 0) : NULL;
    if (!region || PyLong_AsLongLong(SLOT(region, offset)) ||
        PySet_Contains(PyTuple_GetItem(call->launcher->layouts, (Py_ssize_t)index), SLOT(vector, _code)) != 1)
        return 0;
    call->launch.words[index] = ((Storage *)SLOT(region, storage))->handle;
    call->uses[call->storages ? PyList_Size(call->storages) : 0] = PyBytes_AsString(call->launcher->uses)[index];
    return append_new(&call->storages, Py_NewRef(SLOT(region, storage)));
}

// The driver keeps a plain buffer alive. A host array or a pooled block is its Python object's to keep.
static int read_foreign_buffer(KernelCall *call, size_t index, PyObject *buffer, int is_pooled)
{
    cl_mem handle = (cl_mem)(call->launch.words[index] = integer_attribute(buffer, names.int_ptr));
    cl_context context = NULL;
    cl_mem_flags flags = CL_MEM_USE_HOST_PTR;
    clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    if (!is_pooled)
        clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return (uintptr_t)context == call->launcher->context &&
           (!(flags & CL_MEM_USE_HOST_PTR) || append_new(&call->owners, Py_NewRef(buffer)));
}

static int read_pointer(KernelCall *call, size_t index, PyObject *value)
{
    if (IS_INSTANCE(value, native_type)) {
        const Native *buffer = (Native *)value;
        call->launch.words[index] = buffer->ptr;
        return buffer->buffer_in == call->launcher->context &&
               (!buffer->has_owner || append_new(&call->owners, PyObject_GetAttr(value, names._owner)));
    }
    if (knows_ranges() && IS_INSTANCE(value, python.vector_type))
        return read_vector(call, index, value);
    long kind = foreign_kind(value);
    if (kind == FOREIGN_BUFFER || kind == FOREIGN_POOLED)
        return read_foreign_buffer(call, index, value, kind == FOREIGN_POOLED);
    if (kind != FOREIGN_ARRAY || !python.adopt_memory || !knows_ranges())
        return call->launch.words[index] = 0, value == Py_None;
    PyObject *vector = PyObject_CallFunctionObjArgs(python.adopt_memory, value, NULL);
    int is_read = vector && vector != Py_None && read_vector(call, index, vector);
    Py_XDECREF(vector);
    return is_read;
}

static int read_local(KernelCall *call, size_t index, PyObject *value)
{
    int is_ours = HAS_TYPE(value, python.local_memory_type);
    if (!is_ours && foreign_kind(value) != FOREIGN_LOCAL)
        return 0;
    uint64_t nbytes = call->launch.words[index] = integer_attribute(value, is_ours ? names.nbytes : names.size);
    return nbytes && nbytes <= UINT32_MAX && (call->local_bytes += (long long)nbytes) <= call->launcher->local_room;
}

// The arguments are the queue, the two sizes, and then the kernel's own.
static int read_kernel_call(KernelCall *call, PyObject *args)
{
    Launch *launch = &call->launch;
    if (PyTuple_Size(args) != (Py_ssize_t)launch->count + 3 ||
        !read_geometry(&launch->geometry, PyTuple_GetItem(args, 1), PyTuple_GetItem(args, 2), 1, Py_None))
        return 0;
    for (size_t i = 0; i < launch->count; i++) {
        PyObject *value = PyTuple_GetItem(args, (Py_ssize_t)i + 3);
        uint32_t code = launch->slots[i].code;
        if (!(code == BUFFER        ? read_pointer(call, i, value)
              : code == LOCAL_BYTES ? read_local(call, i, value)
                                    : read_argument(&launch->slots[i], value, 0, &launch->words[i])))
            return 0;
    }
    call->queue = Py_XNewRef(own_queue(PyTuple_GetItem(args, 0)));
    return call->queue && read_queue(launch, call->launcher, call->queue) == CL_SUCCESS;
}

// None, an event or a list of them, as a new list or NULL.
static int read_wait_for(PyObject *keywords, PyObject **given)
{
    if (!keywords || !PyDict_Size(keywords))
        return 1;
    PyObject *wait_for = PyDict_Size(keywords) == 1 ? PyDict_GetItem(keywords, names.wait_for) : NULL;
    if (!wait_for || wait_for == Py_None)
        return wait_for != NULL;
    return PyList_Check(wait_for) ? (*given = PySequence_List(wait_for)) != NULL : append_new(given, Py_NewRef(wait_for));
}

static int order_kernel_call(KernelCall *call, PyObject *given)
{
    PyObject *waits = given ? PySequence_List(given) : NULL;
    int is_ordered = (waits || !given) && (!call->storages || order_uses(call->storages, call->uses, call->queue, &waits)) &&
                     read_waits(&call->launch.waits, waits, call->launch.queue, call->launcher->context) == CL_SUCCESS;
    // The handles in the wait list must outlive the launch, whatever another thread records meanwhile.
    return (!waits || append_new(&call->owners, waits)) && is_ordered;
}

static int record_kernel_call(const KernelCall *call, PyObject *event, PyObject *given, int has_owners)
{
    if (has_owners)
        keep_until(HANDLE_OF(event), call->owners);
    if (!call->storages)
        return 1;
    PyObject *ours = own_event(event);
    int done = ours && record_uses(&(Outcome){call->queue, ours, call->storages, call->uses, given, NULL, NULL});
    Py_XDECREF(ours);
    return done;
}

static PyObject *call_in_python(PyObject *self, PyObject *args, PyObject *keywords)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
        return NULL;
    PyErr_Clear();
    PyObject *method = PyObject_GetAttrString(self, "_call");
    PyObject *result = method ? PyObject_Call(method, args, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *kernel_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *launcher = PyObject_GetAttr(self, names._quick), *given = NULL, *result;
    if (!launcher || !IS_INSTANCE(launcher, launcher_type) || is_observed()) {
        Py_XDECREF(launcher);
        return call_in_python(self, args, keywords);
    }
    KernelCall call;
    start_launch(&call.launch, call.launcher = (Launcher *)launcher);
    call.queue = call.storages = call.owners = NULL;
    call.local_bytes = 0;
    int is_read = read_kernel_call(&call, args) && read_wait_for(keywords, &given), has_owners = call.owners != NULL;
    if (is_read && order_kernel_call(&call, given)) {
        result = finish_launch(&call.launch, CL_SUCCESS, 1, launcher, "_fail");
        if (result && HAS_TYPE(result, python.event_type) && !record_kernel_call(&call, result, given, has_owners))
            Py_CLEAR(result);
    } else {
        PyMem_Free(call.launch.waits.events);
        result = call_in_python(self, args, keywords);
    }
    Py_XDECREF(given);
    Py_XDECREF(call.queue);
    Py_XDECREF(call.storages);
    Py_XDECREF(call.owners);
    Py_DECREF(launcher);
    return result;
}

static PyObject *bound_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    const Launcher *launcher = (Launcher *)self;
    Launch launch;
    start_launch(&launch, launcher);
    if (keywords || is_observed() || !read_arguments(&launch, args, launcher->context) || !launcher->queue)
        return call_in_python(self, args, keywords);
    launch.queue = (cl_command_queue)launcher->queue;
    launch.geometry = launcher->geometry;
    return finish_launch(&launch, CL_SUCCESS, 0, self, "_fail");
}

static void add_kernel_types(PyObject *module)
{
    PyType_Slot kernel[] = {{Py_tp_call, kernel_call}, {0, NULL}};
    PyType_Slot bound[] = {{Py_tp_call, bound_call}, {0, NULL}};
    add_type(module, "pycompute._native.NativeKernel", sizeof(Native), 0, native_type, kernel);
    add_type(module, "pycompute._native.NativeBound", sizeof(Launcher), 0, launcher_type, bound);
}
