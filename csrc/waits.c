// The blocking calls. pycompute/opencl/base/waiting.py says why most first hand their wait to a helper thread.

// A tight loop is this many waits in a row, each short, with no pause between them.
#define LOOP_WAITS 3
#define SHORT_SECONDS 0.05
#define PAUSE_SECONDS 1.0
// A longer read gains nothing from the quick path.
#define SMALL_READ_BYTES (1 << 16)

// The GIL guards these.
static int short_waits;
static double last_end;

// The member 0 stands for other libraries' user events.
static int has_open_user_event(void)
{
    Py_ssize_t count = PySet_Size(python.open_user_events);
    PyObject *zero = count == 1 ? PyLong_FromLong(0) : NULL;
    int has_one = count > (zero && PySet_Contains(python.open_user_events, zero) > 0);
    Py_XDECREF(zero);
    return has_one;
}

static PyObject *has_open_user_event_from_python(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    return PyBool_FromLong(has_open_user_event());
}

// Outside a tight loop, returns only when the event or queue is done. False for an exception.
static int begin_wait(PyObject *awaited, double *start)
{
    *start = seconds_now();
    if (*start - last_end > PAUSE_SECONDS)
        short_waits = 0;
    return (short_waits >= LOOP_WAITS && !has_open_user_event()) ||
           dropped(PyObject_CallFunctionObjArgs(python.wait_interruptibly, awaited, NULL));
}

// Raises for the `code` of the driver's call.
static int end_wait(PyObject *awaited, double start, const char *name, cl_int code)
{
    last_end = seconds_now();
    short_waits = last_end - start < SHORT_SECONDS ? short_waits + (short_waits < LOOP_WAITS) : 0;
    sweep_kept(SWEEP_PATIENCE);
    return code == CL_SUCCESS || dropped(PyObject_CallFunction(python.raise_for_wait, "Ois", awaited, code, name));
}

static PyObject *expect_long_wait(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    short_waits = 0;
    Py_RETURN_NONE;
}

// (an event or a queue, the name of OpenCL's call, a function that takes the handle and gives a code)
static PyObject *block(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 3 || !IS_INSTANCE(args[0], native_type) || !PyUnicode_Check(args[1]))
        return PyErr_Format(PyExc_TypeError, "block needs an event or a queue, a name and a function");
    double start;
    const char *name = PyUnicode_AsUTF8AndSize(args[1], NULL);
    PyObject *given = name && begin_wait(args[0], &start) ? PyObject_CallFunction(args[2], "K", HANDLE_OF(args[0])) : NULL;
    long code = given ? PyLong_AsLong(given) : 0;
    Py_XDECREF(given);
    return given && !PyErr_Occurred() && end_wait(args[0], start, name, (cl_int)code) ? Py_NewRef(Py_None) : NULL;
}

// Page-locked memory for a read of `size` bytes, or None. NVIDIA's driver takes 5 us longer over a blocking read.
static PyObject *slot_for(PyObject *queue, PyObject *spare, Py_ssize_t size)
{
    PyObject *device = PyObject_GetAttr(queue, names.device);
    PyObject *is_cpu = device ? PyObject_GetAttr(device, names._is_cpu) : NULL;
    int is_wanted = is_cpu == Py_False && size <= PyLong_AsSsize_t(python.slot_bytes);
    Py_XDECREF(device);
    Py_XDECREF(is_cpu);
    if (!is_wanted)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    return PyList_Size(spare) ? PyObject_CallMethodObjArgs(spare, names.pop, NULL)
                              : PyObject_CallFunctionObjArgs(python.take_slot, queue, NULL);
}

// A CPU's driver tells of a failed read only in its event.
static int read_now(const Storage *storage, PyObject *queue, size_t offset, const Py_buffer *host)
{
    double start;
    PyObject *spare = begin_wait(queue, &start) ? PyObject_GetAttr(queue, names._host_slots) : NULL;
    PyObject *slot = spare ? slot_for(queue, spare, host->len) : NULL;
    Py_buffer staged = {0};
    int done = slot && (slot == Py_None || !PyObject_GetBuffer(slot, &staged, PyBUF_WRITABLE));
    if (done) {
        cl_command_queue handle = (cl_command_queue)HANDLE_OF(queue);
        cl_event event = NULL;
        cl_int code;
        Py_BEGIN_ALLOW_THREADS
        code = clEnqueueReadBuffer(handle, (cl_mem)storage->handle, !staged.buf, offset, (size_t)host->len,
                                   staged.buf ? staged.buf : host->buf, 0, NULL, &event);
        code = code ? code : pc_wait((uintptr_t)event);
        Py_END_ALLOW_THREADS
        if (staged.buf && code && event) {
            keep_until((uintptr_t)event, slot); // the read may yet run
        } else if (staged.buf) {
            memcpy(host->buf, staged.buf, (size_t)host->len);
            done = !PyList_Append(spare, slot);
        }
        clReleaseEvent(event);
        PyBuffer_Release(&staged);
        done = done && end_wait(queue, start, "clEnqueueReadBuffer", code);
    }
    Py_XDECREF(slot);
    Py_XDECREF(spare);
    return done;
}

// (storage, queue, array, byte offset). The read that ends every reduction. False if it needs the general path.
static PyObject *read_small(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 4 || !IS_INSTANCE(args[0], storage_type) || !IS_INSTANCE(args[1], native_type))
        return PyErr_Format(PyExc_TypeError, "read_small needs a storage, a queue, an array and an offset");
    Storage *storage = (Storage *)args[0];
    if (!storage->root || is_observed())
        Py_RETURN_FALSE;
    Py_buffer host;
    size_t offset = PyLong_AsSize_t(args[3]);
    if (PyErr_Occurred() || PyObject_GetBuffer(args[2], &host, PyBUF_WRITABLE))
        return NULL;
    PyObject *waits = NULL;
    int is_read = host.len <= SMALL_READ_BYTES && order_use(storage, args[1], 0, &waits) &&
                  !(waits && PyList_Size(waits)) && read_now(storage, args[1], offset, &host);
    Py_XDECREF(waits);
    PyBuffer_Release(&host);
    return PyErr_Occurred() ? NULL : PyBool_FromLong(is_read);
}
