// Enqueues a replay's launches on new memory, and does the bookkeeping of core/pool.py and core/storage.py
// for the one case that replays have: all the memory is in the order of one in-order queue.

#define MAX_BUFFERS 128

// The members of replay.Commands.
enum { LAUNCHES, WRITES, SCRATCH, HAS_EVENT, COMMAND_FIELDS };
// The members of each launch, and of a pool's block.
enum { LAUNCHER, GLOBAL_SIZE, LOCAL_SIZE, ARGUMENTS };
enum { BLOCK_BUFFER, BLOCK_HOME, BLOCK_LAST, BLOCK_OTHERS };

typedef struct {
    PyObject *queue, *pool;
    PyObject *storages;            // those of the call, and then of scratch memory that was not at hand
    PyObject *blocks[MAX_BUFFERS]; // for each scratch buffer, its block if that was at hand
    Py_ssize_t taken;              // scratch buffers so far
    uint64_t handles[MAX_BUFFERS]; // by the number that stands for each in the launches' arguments
    size_t count;
} Memory;

static int add_handle(Memory *memory, PyObject *storage)
{
    PyObject *handle = field(storage, &names.handle);
    if (handle)
        memory->handles[memory->count++] = PyLong_AsSize_t(handle);
    return handle != NULL;
}

// The pool's next block of this size, if the queue's own order makes it safe. It still counts as idle.
static PyObject *pop_block(const Memory *memory, PyObject *size)
{
    PyObject *blocks = PyDict_GetItem(field(memory->pool, &names._idle), size);
    Py_ssize_t count = blocks ? PyList_Size(blocks) : 0;
    PyObject *block = count ? PyList_GetItem(blocks, count - 1) : NULL;
    if (!block || PyTuple_GetItem(block, BLOCK_HOME) != memory->queue ||
        PyTuple_Size(PyTuple_GetItem(block, BLOCK_OTHERS)))
        return NULL;
    Py_INCREF(block);
    PySequence_DelItem(blocks, count - 1);
    return block;
}

// Takes over the reference to `block`. If this fails, the memory stays out of use.
static void push_block(const Memory *memory, PyObject *size, PyObject *block, PyObject *event)
{
    PyObject *used = event ? PyTuple_Pack(4, PyTuple_GetItem(block, BLOCK_BUFFER), memory->queue, event,
                                          PyTuple_GetItem(block, BLOCK_OTHERS))
                           : Py_NewRef(block);
    PyObject *idle = field(memory->pool, &names._idle);
    PyObject *blocks = Py_XNewRef(PyDict_GetItem(idle, size));
    if (!blocks) // the pool was trimmed meanwhile
        blocks = PyObject_CallMethod(idle, "setdefault", "O[]", size);
    if (!used || !blocks || PyList_Append(blocks, used))
        PyErr_Clear();
    Py_XDECREF(blocks);
    Py_XDECREF(used);
    Py_DECREF(block);
}

static int note_peak(PyObject *pool, size_t borrowed)
{
    Py_ssize_t now = PyLong_AsSsize_t(field(pool, &names._in_use)) + (Py_ssize_t)borrowed;
    if (now <= PyLong_AsSsize_t(field(pool, &names._peak)))
        return 1;
    PyObject *peak = PyLong_FromSsize_t(now);
    int noted = peak && !PyObject_SetAttr(pool, names._peak.text, peak);
    Py_XDECREF(peak);
    return noted;
}

static int take_scratch(Memory *memory, PyObject *sizes)
{
    if (!PyTuple_Size(sizes))
        return 1;
    if (!(memory->pool = Py_XNewRef(field(field(memory->queue, &names.context), &names.pool))))
        return 0;
    size_t borrowed = 0;
    while (memory->taken < PyTuple_Size(sizes)) {
        PyObject *size = PyTuple_GetItem(sizes, memory->taken), *block = pop_block(memory, size);
        memory->blocks[memory->taken++] = block;
        if (block) {
            memory->handles[memory->count++] = ((Native *)PyTuple_GetItem(block, BLOCK_BUFFER))->ptr;
            borrowed += PyLong_AsSize_t(size);
            continue;
        }
        PyObject *storage = PyObject_CallMethodObjArgs(memory->pool, names._allocate.text, memory->queue, size, NULL);
        int added = add_handle(memory, storage) && !PyList_Append(memory->storages, storage);
        Py_XDECREF(storage);
        if (!added)
            return 0;
    }
    return note_peak(memory->pool, borrowed);
}

static PyObject *send_launch(const Memory *memory, PyObject *recorded, int wants_event)
{
    PyObject *launcher = PyTuple_GetItem(recorded, LAUNCHER);
    const Plan *plan = (Plan *)launcher;
    Launch launch;
    start_launch(&launch, plan);
    if (!read_geometry(&launch.geometry, PyTuple_GetItem(recorded, GLOBAL_SIZE),
                       PyTuple_GetItem(recorded, LOCAL_SIZE), 0, Py_None) ||
        !read_arguments(&launch, PyTuple_GetItem(recorded, ARGUMENTS), 0, plan->context))
        return PyErr_Format(PyExc_TypeError, "%R is not a launch", recorded);
    for (size_t i = 0; i < launch.count; i++)
        if (launch.slots[i].code == MEMORY_HANDLE)
            launch.words[i] = memory->handles[launch.words[i]];
    return finish_launch(&launch, read_queue(&launch, plan, memory->queue), wants_event, launcher);
}

// The launches before a failed one still use their memory, and have no event. Gives one that covers them, or
// else waits for them.
static PyObject *cover_launches(PyObject *queue)
{
    PyObject *event = PyObject_CallMethod(queue, "_end", NULL);
    if (!event) {
        PyErr_Clear();
        cl_command_queue handle = (cl_command_queue)((Native *)queue)->ptr;
        Py_BEGIN_ALLOW_THREADS
        clFinish(handle);
        Py_END_ALLOW_THREADS
    }
    return event;
}

// After a write that had no event, and was waited for. Another thread may have made a later one meanwhile.
static int settle_write(PyObject *storage)
{
    PyObject *written = field(storage, &names.written);
    if (!written)
        return 0;
    uintptr_t event = written == Py_None ? 0 : ((Native *)written)->ptr;
    if (event && !pc_event_ended(event))
        return 1;
    return !PyObject_SetAttr(storage, names.written.text, Py_None) &&
           !PyObject_SetAttr(storage, names._settled.text, Py_True);
}

// With no event the use has ended.
static int record_use(PyObject *storage, PyObject *queue, PyObject *write, PyObject *event)
{
    int is_only = field(storage, &names._only) == queue;
    if (!event)
        return !is_only || write != Py_True || settle_write(storage);
    if (is_only)
        return !PyObject_SetAttr(storage, names._last.text, event) &&
               (write != Py_True || !PyObject_SetAttr(storage, names.written.text, event));
    // Another thread has used it since.
    PyObject *done = PyObject_CallMethodObjArgs(storage, names.record.text, queue, write, event, NULL);
    Py_XDECREF(done);
    return done != NULL;
}

// `writes` has True, False or None (unused) for the call's own storages. The rest are scratch.
static int record_uses(const Memory *memory, PyObject *writes, PyObject *event)
{
    for (Py_ssize_t i = 0; i < PyList_Size(memory->storages); i++) {
        PyObject *write = i < PyTuple_Size(writes) ? PyTuple_GetItem(writes, i) : Py_True;
        if (write != Py_None && !record_use(PyList_GetItem(memory->storages, i), memory->queue, write, event))
            return 0;
    }
    return 1;
}

static int gather_memory(Memory *memory, PyObject *sizes)
{
    memory->handles[memory->count++] = 0;
    for (Py_ssize_t i = 0; i < PyList_Size(memory->storages); i++)
        if (!add_handle(memory, PyList_GetItem(memory->storages, i)))
            return 0;
    return take_scratch(memory, sizes);
}

// The user may ask such a queue's events for their times.
static int has_profiling(uintptr_t queue)
{
    cl_command_queue_properties properties = 0;
    clGetCommandQueueInfo((cl_command_queue)queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    return (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
}

// (queue, commands, storages, read). Buffers are numbered from 1: the storages, then the scratch.
//
// With a `read`, this gives `read(the last buffer's handle, the last launch's event)`, which blocks. No launch then
// needs an event, each of which costs NVIDIA's driver two microseconds.
static PyObject *resend(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 4 || !PyObject_TypeCheck(args[0], native_type) || !PyTuple_Check(args[1]) ||
        PyTuple_Size(args[1]) != COMMAND_FIELDS || !PyList_Check(args[2]))
        return PyErr_Format(PyExc_TypeError, "resend needs a queue, commands, a list of storages and a read");
    PyObject *launches = PyTuple_GetItem(args[1], LAUNCHES), *sizes = PyTuple_GetItem(args[1], SCRATCH);
    PyObject *writes = PyTuple_GetItem(args[1], WRITES), *read = args[3] == Py_None ? NULL : args[3];
    if (PyList_Size(args[2]) + PyTuple_Size(sizes) >= MAX_BUFFERS)
        return PyErr_Format(PyExc_ValueError, "a replay has fewer than %d buffers", MAX_BUFFERS);

    Memory memory;
    memory.queue = args[0];
    memory.pool = NULL;
    memory.storages = args[2];
    memory.taken = 0;
    memory.count = 0;
    int has_event = PyTuple_GetItem(args[1], HAS_EVENT) == Py_True || has_profiling(((Native *)memory.queue)->ptr);
    PyObject *last = gather_memory(&memory, sizes) ? Py_NewRef(Py_None) : NULL;
    Py_ssize_t sent = 0, total = PyTuple_Size(launches);
    while (last && sent < total) {
        Py_DECREF(last);
        last = send_launch(&memory, PyTuple_GetItem(launches, sent), has_event && sent + 1 == total);
        sent += last != NULL;
    }
    // After the read, this event would take the place of those that other threads record during it.
    int is_recorded = last && has_event;
    if (is_recorded && !record_uses(&memory, writes, last))
        Py_CLEAR(last);
    unsigned long long handle = memory.handles[memory.count - 1];
    PyObject *result = last && read ? PyObject_CallFunction(read, "KO", handle, last) : Py_XNewRef(last);

    PyObject *kind, *error, *trace;
    PyErr_Fetch(&kind, &error, &trace);
    PyObject *event = last && has_event ? Py_NewRef(last) : !result && sent ? cover_launches(memory.queue) : NULL;
    Py_XDECREF(last);
    for (Py_ssize_t i = memory.taken - 1; i >= 0; i--)
        if (memory.blocks[i])
            push_block(&memory, PyTuple_GetItem(sizes, i), memory.blocks[i], event);
    if (sent && !is_recorded && !record_uses(&memory, writes, event))
        Py_CLEAR(result);
    Py_XDECREF(event);
    Py_XDECREF(memory.pool);
    if (kind)
        PyErr_Restore(kind, error, trace);
    return result;
}

// The blocking read that ends every reduction. Unless it is `checked`, a driver may not say that it failed.
cl_int pc_read_small(uintptr_t queue, uintptr_t buffer, size_t offset, size_t size, void *host, int checked)
{
    cl_event event = NULL;
    cl_int code = clEnqueueReadBuffer((cl_command_queue)queue, (cl_mem)buffer, CL_TRUE, offset, size, host, 0, NULL,
                                      checked ? &event : NULL);
    if (code == CL_SUCCESS && checked)
        code = pc_wait((uintptr_t)event);
    clReleaseEvent(event);
    return code;
}

// A wait for the event that ends early if `word` changes from `blank`. It may never, so the watch lasts about a
// millisecond. Only an ended command has its times, so a queue with profiling gets no watch.
cl_int pc_wait_for_word(uintptr_t queue, uintptr_t event, const uint64_t *word, uint64_t blank)
{
    clFlush((cl_command_queue)queue);
    for (long looks = has_profiling(queue) ? 0 : 1 << 21; looks; looks--)
        if (*(const volatile uint64_t *)word != blank)
            return CL_SUCCESS;
    return pc_wait(event);
}
