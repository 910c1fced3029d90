// Reads a launch's sizes, arguments and wait list from Python objects.
// Each function returns 0 for an object that does not suit, and leaves no Python error set.

static int succeeded(void)
{
    if (!PyErr_Occurred())
        return 1;
    PyErr_Clear();
    return 0;
}

static int read_integer(PyObject *value, int is_signed, uint32_t size, uint64_t *word)
{
    PyObject *number = PyLong_CheckExact(value) ? Py_NewRef(value) : PyNumber_Index(value);
    if (!number)
        return succeeded();
    *word = is_signed ? (uint64_t)PyLong_AsSsize_t(number) : PyLong_AsSize_t(number);
    Py_DECREF(number);
    if (*word == UINT64_MAX && !succeeded())
        return 0;
    if (size == 8)
        return 1;
    uint64_t values = (uint64_t)1 << 8 * size;
    return *word + (is_signed ? values / 2 : 0) < values;
}

static int read_float(PyObject *value, uint32_t size, uint64_t *word)
{
    // Arrays and complex numbers convert to float too, by dropping something.
    if (!PyFloat_Check(value) && !PyLong_Check(value) && !IS_INSTANCE(value, python.numpy_floating))
        return 0;
    double wide = PyFloat_AsDouble(value);
    if (wide == -1 && !succeeded())
        return 0;
    float narrow = (float)wide;
    memcpy(word, size == sizeof narrow ? (void *)&narrow : (void *)&wide, size);
    return size == sizeof wide || !isinf(narrow) || isinf(wide);
}

static int read_argument(const Slot *slot, PyObject *value, uint64_t context, uint64_t *word)
{
    switch (slot->code) {
    case BUFFER:
        if (!IS_INSTANCE(value, native_type) || ((Native *)value)->buffer_in != context || ((Native *)value)->has_owner)
            return 0;
        *word = ((Native *)value)->ptr;
        return 1;
    case RAW_BYTES:
        if (!PyBytes_Check(value) || PyBytes_Size(value) != (Py_ssize_t)slot->size)
            return 0;
        *word = (uintptr_t)PyBytes_AsString(value);
        return 1;
    case 'f':
    case 'd':
        return read_float(value, slot->size, word);
    case 'b':
    case 'h':
    case 'i':
    case 'q':
        return read_integer(value, 1, slot->size, word);
    default:
        return read_integer(value, 0, slot->size, word);
    }
}

static int read_arguments(Launch *launch, PyObject *args, uint64_t context)
{
    if (PyTuple_Size(args) != (Py_ssize_t)launch->count)
        return 0;
    for (size_t i = 0; i < launch->count; i++)
        if (!read_argument(&launch->slots[i], PyTuple_GetItem(args, (Py_ssize_t)i), context, &launch->words[i]))
            return 0;
    return 1;
}

// One size or a tuple of up to three, each at least `least`. Returns how many.
static cl_uint read_sizes(PyObject *value, int64_t least, size_t sizes[3])
{
    int is_tuple = !PyLong_CheckExact(value) && PyTuple_Check(value);
    Py_ssize_t count = is_tuple ? PyTuple_Size(value) : 1;
    for (Py_ssize_t i = 0; i < count; i++) {
        uint64_t size = 0;
        if (i == 3 || !read_integer(is_tuple ? PyTuple_GetItem(value, i) : value, 1, 8, &size) ||
            (int64_t)size < least)
            return 0;
        sizes[i] = size;
    }
    return (cl_uint)count;
}

static int read_geometry(Geometry *shape, PyObject *global, PyObject *local, int64_t least_local, PyObject *offset)
{
    memset(shape, 0, sizeof *shape);
    cl_uint rank = shape->dimensions = read_sizes(global, 0, shape->global);
    return rank && (local == Py_None || read_sizes(local, least_local, shape->local) == rank) &&
           (offset == Py_None || read_sizes(offset, 0, shape->offset) == rank);
}

// A list of events, or NULL. Unlike the others this returns a code. The caller frees `waits->events`,
// which has room for one more.
static cl_int read_waits(Waits *waits, PyObject *list, cl_command_queue queue, uint64_t context)
{
    Py_ssize_t count = list ? PyList_Size(list) : 0;
    if (count && !(waits->events = PyMem_Malloc((size_t)(count + 1) * sizeof(cl_event))))
        return CL_OUT_OF_HOST_MEMORY;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *event = PyList_GetItem(list, i);
        if (!IS_INSTANCE(event, python.event_type) || !HANDLE_OF(event))
            return CL_INVALID_EVENT_WAIT_LIST;
        // An event of another driver would crash this one.
        uintptr_t its_context = pc_event_context(HANDLE_OF(event));
        if (its_context && its_context != context)
            return CL_INVALID_CONTEXT;
        flush_unless_on(HANDLE_OF(event), queue);
        waits->events[waits->count++] = (cl_event)HANDLE_OF(event);
    }
    return CL_SUCCESS;
}
