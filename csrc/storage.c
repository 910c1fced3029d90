// The order of commands on one piece of memory: a read follows the last write, and a write every earlier use.

// How a command uses a storage, as in pycompute/opencl/enqueue/plan.py.
enum { READS = 1, WRITES = 2, OVERWRITES = 4, NEW = 8, ORDERS_ONLY = 16 };

typedef struct {
    PyObject *home;   // the queue of the last write
    PyObject *last;   // the last use there; that write, if the queue is out of order
    PyObject *others; // a list of (queue, event): the reads since then that `last` does not cover
} Order;

typedef struct {
    PyObject_HEAD
    Order order;
    PyObject *written; // the event of the last write
    PyObject *memory, *owner, *context, *pool, *hazard;
    PyObject *waiting;        // a set, for pycompute/memory/waiting.py
    PyObject *foreign_events; // the `events` of pyopencl's arrays over this memory
    PyObject *shared_event;   // our latest entry there
    unsigned long long shared_on; // its queue
    unsigned long long handle, root, origin, nbytes, block_bytes, context_ptr;
    unsigned long long unwatched_on; // a queue on which `watched` does not hold
    char svm, readonly, watched, reports_once;
} Storage;

static PyTypeObject *storage_type;

static void clear_order(Order *order)
{
    Py_CLEAR(order->home);
    Py_CLEAR(order->last);
    Py_CLEAR(order->others);
}

// The collector must not see `last`: it would release that event along with a storage in a cycle, and the block
// would take the dead event into the pool.
static int visit_order(const Order *order, visitproc visit, void *arg)
{
    Py_VISIT(order->home);
    Py_VISIT(order->others);
    return 0;
}

// Whether the order of `queue` alone puts its next command after those of `earlier`.
static int follows(PyObject *queue, PyObject *earlier)
{
    return ((Native *)queue)->in_order && HANDLE_OF(queue) == HANDLE_OF(earlier);
}

static Py_ssize_t count_others(const Order *order)
{
    return order->others ? PyList_Size(order->others) : 0;
}

#define OTHER_QUEUE(order, i) PyTuple_GetItem(PyList_GetItem((order)->others, i), 0)
#define OTHER_EVENT(order, i) PyTuple_GetItem(PyList_GetItem((order)->others, i), 1)

static int is_watched(const Storage *storage, PyObject *queue)
{
    return storage->watched && storage->unwatched_on != HANDLE_OF(queue);
}

static int has_waiting_set(const Storage *storage)
{
    return storage->waiting && storage->waiting != Py_None;
}

static int is_on(uintptr_t event, PyObject *queue)
{
    cl_command_queue own = NULL;
    clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_QUEUE, sizeof own, &own, NULL);
    return (uintptr_t)own == HANDLE_OF(queue);
}

static int follow_foreign_events(const Storage *storage, PyObject *queue, PyObject **waits)
{
    for (Py_ssize_t i = 0; i < PyList_Size(storage->foreign_events); i++) {
        PyObject *theirs = PyList_GetItem(storage->foreign_events, i);
        if (theirs == storage->shared_event)
            continue;
        uintptr_t event = integer_attribute(theirs, names.int_ptr);
        if (PyErr_Occurred())
            return 0;
        if (pc_event_status(event) == CL_COMPLETE || (((Native *)queue)->in_order && is_on(event, queue)))
            continue;
        if (!append_new(waits, PyObject_CallMethod(python.event_type, "_from_pyopencl", "O", theirs)))
            return 0;
    }
    return 1;
}

// Adds the events that a use on `queue` must wait for to a list, which is made if it is needed.
static int order_use(Storage *storage, PyObject *queue, int writes, PyObject **waits)
{
    PyObject *self = (PyObject *)storage, *flag = writes ? Py_True : Py_False;
    if (storage->context_ptr != ((Native *)queue)->runs_in || (writes && storage->readonly))
        return dropped(PyObject_CallMethod(self, "_refuse", "O", queue));
    if (writes && has_waiting_set(storage) && PySet_Size(storage->waiting) &&
        !dropped(PyObject_CallMethod(self, "_evaluate_waiting", NULL)))
        return 0;
    if (is_watched(storage, queue)) {
        if (!*waits && !(*waits = PyList_New(0)))
            return 0;
        if (!dropped(PyObject_CallMethod(self, "_before_use", "OOO", queue, flag, *waits)))
            return 0;
    }
    const Order *order = &storage->order;
    PyObject *latest = writes ? order->last : storage->written;
    if (latest && order->home && !follows(queue, order->home) && !append_new(waits, Py_NewRef(latest)))
        return 0;
    for (Py_ssize_t i = 0; writes && i < count_others(order); i++)
        if (!follows(queue, OTHER_QUEUE(order, i)) && !append_new(waits, Py_NewRef(OTHER_EVENT(order, i))))
            return 0;
    return !storage->foreign_events || follow_foreign_events(storage, queue, waits);
}

// On an in-order queue a read covers that queue's earlier ones. Ended ones are looked for only each time that
// the list has doubled, so that a read costs the same however many are pending.
static int add_other_read(Order *order, PyObject *queue, PyObject *event)
{
    Py_ssize_t count = count_others(order);
    int prunes = !(count & (count - 1));
    for (Py_ssize_t i = count - 1; i >= 0 && (prunes || ((Native *)queue)->in_order); i--)
        if (i < count_others(order) &&
            (follows(queue, OTHER_QUEUE(order, i)) || (prunes && pc_event_ended(HANDLE_OF(OTHER_EVENT(order, i))))))
            PySequence_DelItem(order->others, i);
    return append_new(&order->others, PyTuple_Pack(2, queue, event));
}

// Our latest entry gives way to one that covers it. pyopencl's `add_event` would block once the list is long.
static int share_event(Storage *storage, PyObject *queue, int writes, PyObject *event)
{
    PyObject *events = storage->foreign_events, *kind = PyObject_GetAttr((PyObject *)storage, names._foreign_event_type);
    PyObject *handle = kind ? PyLong_FromUnsignedLongLong(HANDLE_OF(event)) : NULL;
    PyObject *theirs = handle ? PyObject_CallMethodObjArgs(kind, names.from_int_ptr, handle, NULL) : NULL;
    Py_XDECREF(kind);
    Py_XDECREF(handle);
    if (!theirs)
        return 0;
    int covers = writes || (((Native *)queue)->in_order && storage->shared_on == HANDLE_OF(queue));
    for (Py_ssize_t i = PyList_Size(events) - 1; covers && i >= 0; i--)
        if (PyList_GetItem(events, i) == storage->shared_event) {
            PySequence_DelItem(events, i);
            break;
        }
    while (PyList_Size(events) &&
           pc_event_status(integer_attribute(PyList_GetItem(events, 0), names.int_ptr)) == CL_COMPLETE)
        PySequence_DelItem(events, 0);
    replace(&storage->shared_event, theirs);
    storage->shared_on = HANDLE_OF(queue);
    clFlush((cl_command_queue)HANDLE_OF(queue)); // pyopencl may wait for it from another queue
    return !PyErr_Occurred() && !PyList_Append(events, theirs);
}

// Notes a use that was ordered with `order_use`. Nobody else may release `event`. It runs no Python of ours.
static int record_use(Storage *storage, PyObject *queue, int writes, PyObject *event)
{
    Order *order = &storage->order;
    if (writes || (order->home ? follows(queue, order->home) : ((Native *)queue)->in_order)) {
        Order old = *order;
        *order = (Order){Py_NewRef(queue), Py_NewRef(event), writes ? NULL : Py_XNewRef(old.others)};
        if (writes)
            replace(&storage->written, Py_NewRef(event));
        clear_order(&old);
    } else if (!add_other_read(order, queue, event)) {
        return 0;
    }
    if (storage->owner && storage->owner != Py_None)
        keep_until(HANDLE_OF(event), storage->owner);
    return !storage->foreign_events || share_event(storage, queue, writes, event);
}

static int tell_watcher(Storage *storage, PyObject *queue, PyObject *event)
{
    return !is_watched(storage, queue) || dropped(PyObject_CallMethod((PyObject *)storage, "_after_use", "OO", queue, event));
}

#define STORAGE_AT(list, i) ((Storage *)PyList_GetItem(list, i))

static int order_uses(PyObject *storages, const char *uses, PyObject *queue, PyObject **waits)
{
    for (Py_ssize_t i = 0; i < PyList_Size(storages); i++)
        if (uses[i] && !order_use(STORAGE_AT(storages, i), queue, uses[i] & WRITES, waits))
            return 0;
    return 1;
}

// A call whose commands are enqueued. All are borrowed.
typedef struct {
    PyObject *queue, *event, *storages;
    const char *uses;
    PyObject *given;        // the events that the user named, or NULL
    PyObject *word, *sites; // NULL unless a work-item can fault
} Outcome;

static int pass_on_hazards(const Outcome *call);

static int record_uses(const Outcome *call)
{
    Py_ssize_t count = PyList_Size(call->storages);
    int is_at_risk = (count && call->given && PyList_Size(call->given)) || call->word;
    for (Py_ssize_t i = 0; i < count; i++) {
        Storage *storage = STORAGE_AT(call->storages, i);
        is_at_risk |= storage->hazard && storage->hazard != Py_None;
        if (call->uses[i] && !record_use(storage, call->queue, call->uses[i] & WRITES, call->event))
            return 0;
    }
    if (is_at_risk && !pass_on_hazards(call))
        return 0;
    for (Py_ssize_t i = 0; i < count; i++)
        if (call->uses[i] && !tell_watcher(STORAGE_AT(call->storages, i), call->queue, call->event))
            return 0;
    return 1;
}

static PyObject *storage_order(PyObject *self, PyObject *args)
{
    PyObject *queue, *waits;
    int writes;
    if (!PyArg_ParseTuple(args, "O!pO!", native_type, &queue, &writes, &PyList_Type, &waits))
        return NULL;
    return order_use((Storage *)self, queue, writes, &waits) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *storage_record(PyObject *self, PyObject *args)
{
    PyObject *queue, *given;
    int writes;
    if (!PyArg_ParseTuple(args, "O!pO!", native_type, &queue, &writes, python.event_type, &given))
        return NULL;
    PyObject *event = own_event(given);
    int done = event && record_use((Storage *)self, queue, writes, event) && tell_watcher((Storage *)self, queue, event);
    Py_XDECREF(event);
    return done ? Py_NewRef(Py_None) : NULL;
}

// Hands the memory, its order and its pool to a storage that has none.
static PyObject *storage_move_to(PyObject *self, PyObject *other)
{
    Storage *from = (Storage *)self, *to = (Storage *)other;
    if (!IS_INSTANCE(other, storage_type) || to->order.home || to->handle)
        return PyErr_Format(PyExc_TypeError, "memory moves only to a blank storage");
    to->order = from->order;
    from->order = (Order){NULL, NULL, NULL};
    to->handle = to->root = from->handle;
    to->nbytes = from->nbytes;
    to->block_bytes = from->block_bytes;
    replace(&to->memory, Py_XNewRef(from->memory));
    replace(&to->pool, from->pool);
    from->pool = NULL;
    Py_RETURN_NONE;
}

static void return_to_pool(Storage *storage);

// It runs before the collector clears a cycle, while the order is still known.
static void storage_finalize(PyObject *self)
{
    PyObject *kind, *error, *trace;
    PyErr_Fetch(&kind, &error, &trace);
    return_to_pool((Storage *)self);
    PyErr_Restore(kind, error, trace);
}

// The collector must not see `memory`: it would finalise the buffer along with a storage in a cycle, though the
// buffer lives on in the pool.
static int storage_traverse(PyObject *self, visitproc visit, void *arg)
{
    Storage *storage = (Storage *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(storage->written);
    Py_VISIT(storage->owner);
    Py_VISIT(storage->context);
    Py_VISIT(storage->pool);
    Py_VISIT(storage->hazard);
    Py_VISIT(storage->waiting);
    Py_VISIT(storage->foreign_events);
    return visit_order(&storage->order, visit, arg);
}

static int storage_clear(PyObject *self)
{
    Storage *storage = (Storage *)self;
    clear_order(&storage->order);
    Py_CLEAR(storage->written);
    Py_CLEAR(storage->memory);
    Py_CLEAR(storage->owner);
    Py_CLEAR(storage->context);
    Py_CLEAR(storage->pool);
    Py_CLEAR(storage->hazard);
    Py_CLEAR(storage->waiting);
    Py_CLEAR(storage->foreign_events);
    Py_CLEAR(storage->shared_event);
    return 0;
}

static void storage_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    storage_clear(self);
    free_object(self);
}

static void add_storage_type(PyObject *module)
{
#define MEMBER(name, kind, field) {name, kind, offsetof(Storage, field), 0, NULL}
    static PyMemberDef members[] = {
        MEMBER("_home", T_OBJECT, order.home),
        MEMBER("_last", T_OBJECT, order.last),
        MEMBER("_others", T_OBJECT, order.others),
        MEMBER("written", T_OBJECT, written),
        MEMBER("_memory", T_OBJECT, memory),
        MEMBER("_owner", T_OBJECT, owner),
        MEMBER("context", T_OBJECT, context),
        MEMBER("_pool", T_OBJECT, pool),
        MEMBER("waiting", T_OBJECT, waiting),
        MEMBER("hazard", T_OBJECT, hazard),
        MEMBER("_foreign_events", T_OBJECT, foreign_events),
        MEMBER("handle", T_ULONGLONG, handle),
        MEMBER("root", T_ULONGLONG, root),
        MEMBER("origin", T_ULONGLONG, origin),
        MEMBER("nbytes", T_ULONGLONG, nbytes),
        MEMBER("_block_bytes", T_ULONGLONG, block_bytes),
        MEMBER("_context_ptr", T_ULONGLONG, context_ptr),
        MEMBER("_unwatched_on", T_ULONGLONG, unwatched_on),
        MEMBER("svm", T_BOOL, svm),
        MEMBER("readonly", T_BOOL, readonly),
        MEMBER("reports_once", T_BOOL, reports_once),
        MEMBER("_watched", T_BOOL, watched),
        {NULL, 0, 0, 0, NULL},
    };
#undef MEMBER
    static PyMethodDef methods[] = {
        {"order", storage_order, METH_VARARGS, NULL},
        {"_record", storage_record, METH_VARARGS, NULL},
        {"_move_to", storage_move_to, METH_O, NULL},
        {NULL, NULL, 0, NULL},
    };
    PyType_Slot slots[] = {
        {Py_tp_dealloc, storage_dealloc}, {Py_tp_finalize, storage_finalize}, {Py_tp_traverse, storage_traverse},
        {Py_tp_clear, storage_clear},     {Py_tp_members, members},           {Py_tp_methods, methods},
        {0, NULL}};
    storage_type = add_type(module, "pycompute._native.NativeStorage", sizeof(Storage), Py_TPFLAGS_HAVE_GC, NULL, slots);
}
