// Runs a plan: its guards, allocations, commands and the form of its result. pycompute/opencl/enqueue/plan.py has the format.

enum { COMMANDS, USES, FAULT_WORD, FAULT_SITES, PROGRAM, CONVERSIONS, ALLOCATIONS, RESULTS, RECORDED, PLAN_FIELDS };
enum { LAUNCHER, GLOBAL_SIZE, LOCAL_SIZE, GLOBAL_OFFSET, ARGUMENTS, LAUNCH_FIELDS };
enum { IN_REGISTER, IN_OBJECTS, IN_STORAGES, HANDLE_IN_STORAGES, PLACE_KINDS };
enum { CONSTANT, UNBOX, REQUIRE, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, SHIFT_LEFT, SHIFT_RIGHT, AND, OR, LESS, EQUAL, BIT_LENGTH };

#define MAX_REGISTERS 2048

// The values of one call. Its parameters come first in each list, and the plan appends what it computes.
typedef struct {
    PyObject *queue, *objects, *storages;
    size_t count;
    int64_t registers[MAX_REGISTERS];
} Frame;

#define FIELD(tuple, name) PyTuple_GetItem(tuple, name)

// A new reference to a constant, or to the value at a `Place`.
static PyObject *resolve(const Frame *frame, PyObject *operand)
{
    if (!HAS_TYPE(operand, python.place_type))
        return Py_NewRef(operand);
    Py_ssize_t place = PyLong_AsSsize_t(operand), index = place / PLACE_KINDS;
    if (place % PLACE_KINDS == IN_REGISTER)
        return PyLong_FromLongLong(frame->registers[index]);
    PyObject *item = PyList_GetItem(place % PLACE_KINDS == IN_OBJECTS ? frame->objects : frame->storages, index);
    if (item && place % PLACE_KINDS == HANDLE_IN_STORAGES)
        return PyLong_FromUnsignedLongLong(((Storage *)item)->handle);
    return Py_XNewRef(item);
}

// As Python computes. False if the result might not fit, or Python would raise.
static int compute(int64_t operation, int64_t a, int64_t b, int64_t *result)
{
    const double most = 0x1.fp62;
    int64_t bits = 0;
    switch (operation) {
    case ADD:
        return fabs((double)a + (double)b) < most && (*result = a + b, 1);
    case SUBTRACT:
        return fabs((double)a - (double)b) < most && (*result = a - b, 1);
    case MULTIPLY:
        return fabs((double)a * (double)b) < most && (*result = a * b, 1);
    case DIVIDE:
        return b && a != INT64_MIN && (*result = a / b - (a % b && (a < 0) != (b < 0)), 1);
    case REMAINDER:
        return b && a != INT64_MIN && (*result = a % b + (a % b && (a < 0) != (b < 0) ? b : 0), 1);
    case SHIFT_LEFT:
        return b >= 0 && b < 63 && compute(MULTIPLY, a, (int64_t)1 << b, result);
    case SHIFT_RIGHT:
        return b >= 0 && b < 63 && compute(DIVIDE, a, (int64_t)1 << b, result);
    case AND:
        return *result = a & b, 1;
    case OR:
        return *result = a | b, 1;
    case LESS:
        return *result = a < b, 1;
    case EQUAL:
        return *result = a == b, 1;
    case BIT_LENGTH:
        for (uint64_t rest = a < 0 ? -(uint64_t)a : (uint64_t)a; rest; rest >>= 1)
            bits++;
        return *result = bits, 1;
    default:
        return 0;
    }
}

// Each instruction is three words, and fills the next register. False if a guard fails.
static int run_program(Frame *frame, PyObject *program)
{
    const char *text = PyBytes_AsString(program);
    int64_t words[3], *registers = frame->registers;
    size_t length = (size_t)PyBytes_Size(program) / sizeof words;
    if (frame->count + length > MAX_REGISTERS)
        return 0;
    for (int64_t *next = registers + frame->count; length--; next++, text += sizeof words) {
        memcpy(words, text, sizeof words);
        int failed = 0;
        if (words[0] == CONSTANT)
            *next = words[1];
        else if (words[0] == UNBOX)
            *next = PyLong_AsLongLongAndOverflow(PyList_GetItem(frame->objects, words[1]), &failed);
        else if (words[0] == REQUIRE)
            failed = registers[words[1]] != words[2];
        else
            failed = !compute(words[0], registers[words[1]], registers[words[2]], next);
        if (failed)
            return 0;
    }
    return 1;
}

// Each step is a function and its operands, and appends what it returns to the objects.
static int run_steps(Frame *frame, PyObject *steps)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(steps); i++) {
        PyObject *step = PyTuple_GetItem(steps, i), *args = PyTuple_New(PyTuple_Size(step) - 1);
        for (Py_ssize_t k = 1; args && k < PyTuple_Size(step); k++) {
            PyObject *value = resolve(frame, PyTuple_GetItem(step, k));
            if (!value || PyTuple_SetItem(args, k - 1, value))
                Py_CLEAR(args);
        }
        int done = args && append_new(&frame->objects, PyObject_Call(PyTuple_GetItem(step, 0), args, NULL));
        Py_XDECREF(args);
        if (!done)
            return 0;
    }
    return 1;
}

// 1 if the plan suits the call, 0 if not, and -1 for an interrupt. A conversion that raises is a failed guard.
static int check_guards(Frame *frame, PyObject *plan)
{
    if (!run_program(frame, FIELD(plan, PROGRAM)))
        return 0;
    Py_ssize_t parameters = PyList_Size(frame->objects);
    if (run_steps(frame, FIELD(plan, CONVERSIONS)))
        return 1;
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return -1;
    PyErr_Clear();
    return PyList_SetSlice(frame->objects, parameters, PY_SSIZE_T_MAX, NULL);
}

static int read_launch(Launch *launch, const Frame *frame, PyObject *command, uint64_t context)
{
    PyObject *args = FIELD(command, ARGUMENTS);
    PyObject *global = resolve(frame, FIELD(command, GLOBAL_SIZE)), *local = resolve(frame, FIELD(command, LOCAL_SIZE));
    int is_read = global && local && PyTuple_Size(args) == (Py_ssize_t)launch->count &&
                  read_geometry(&launch->geometry, global, local, 0, FIELD(command, GLOBAL_OFFSET));
    Py_XDECREF(global);
    Py_XDECREF(local);
    for (size_t i = 0; is_read && i < launch->count; i++) {
        PyObject *value = resolve(frame, PyTuple_GetItem(args, (Py_ssize_t)i)); // raw bytes outlive it
        is_read = value && read_argument(&launch->slots[i], value, context, &launch->words[i]);
        Py_XDECREF(value);
    }
    return is_read;
}

// A graph's commands set no arguments, so all are enqueued with one release of the GIL.
static PyObject *send_recorded(PyObject *queue, PyObject *plan, PyObject *waits, Py_ssize_t *sent)
{
    PyObject *commands = FIELD(plan, COMMANDS);
    Py_ssize_t total = PyTuple_Size(commands), done = 0;
    cl_command_queue handle = (cl_command_queue)HANDLE_OF(queue);
    int in_order = ((Native *)queue)->in_order;
    Waits events = {0, NULL};
    const Recorded *all = (const Recorded *)PyBytes_AsString(FIELD(plan, RECORDED));
    cl_int code = read_waits(&events, waits, handle, ((Native *)queue)->runs_in);
    cl_event last = NULL, *list = events.events ? events.events : &last;
    Py_BEGIN_ALLOW_THREADS
    while (code == CL_SUCCESS && done < total) {
        cl_event event = NULL;
        cl_uint count = events.count + (last != NULL);
        if (last)
            list[events.count] = last;
        code = enqueue_recorded(handle, &all[done], count, count ? list : NULL, in_order && done + 1 < total ? NULL : &event);
        done += code == CL_SUCCESS;
        if (last)
            clReleaseEvent(last);
        last = event;
    }
    Py_END_ALLOW_THREADS
    PyMem_Free(events.events);
    *sent = done;
    return code == CL_SUCCESS ? wrap_event(last) : PyObject_CallMethod(PyTuple_GetItem(commands, done), "fail", "i", code);
}

static PyObject *send_launch(const Frame *frame, PyObject *command, PyObject *waits, int wants_event)
{
    PyObject *owner = FIELD(command, LAUNCHER);
    const Launcher *launcher = (Launcher *)owner;
    Launch launch;
    start_launch(&launch, launcher);
    if (!read_launch(&launch, frame, command, launcher->context))
        return PyErr_Format(PyExc_TypeError, "the sizes or arguments of %R do not suit it", command);
    cl_int code = read_queue(&launch, launcher, frame->queue);
    code = code ? code : read_waits(&launch.waits, waits, launch.queue, launcher->context);
    return finish_launch(&launch, code, wants_event, owner, "_raise");
}

// Gives the last command's event. In-order commands before it get none, since each costs NVIDIA's driver 2 us.
//
// Every command names all the waits. If one fails, Intel's driver skips only the commands that name it, and would
// run the rest on scratch memory that nothing has written.
static PyObject *send_commands(const Frame *frame, PyObject *plan, PyObject **waits, Py_ssize_t *sent)
{
    if (PyBytes_Size(FIELD(plan, RECORDED)))
        return send_recorded(frame->queue, plan, *waits, sent);
    PyObject *commands = FIELD(plan, COMMANDS);
    int in_order = ((Native *)frame->queue)->in_order;
    for (Py_ssize_t total = PyTuple_Size(commands);;) {
        int is_last = *sent + 1 == total;
        PyObject *event = send_launch(frame, PyTuple_GetItem(commands, *sent), *waits, is_last || !in_order);
        *sent += event != NULL;
        if (!event || is_last)
            return event;
        if (in_order)
            Py_DECREF(event);
        else if (*sent > 1 ? PyList_SetItem(*waits, PyList_Size(*waits) - 1, event) : !append_new(waits, event))
            return NULL;
    }
}

// The commands before a failed one still use their memory. A marker stands for them, or else they are waited for.
static void cover_commands(const Frame *frame, const char *uses)
{
    PyObject *kind, *error, *trace;
    PyErr_Fetch(&kind, &error, &trace);
    PyObject *marker = PyObject_CallMethod(frame->queue, "_end", NULL);
    if (!marker || !record_uses(&(Outcome){frame->queue, marker, frame->storages, uses, NULL, NULL, NULL})) {
        cl_command_queue handle = (cl_command_queue)HANDLE_OF(frame->queue);
        Py_BEGIN_ALLOW_THREADS
        clFinish(handle);
        Py_END_ALLOW_THREADS
    }
    Py_XDECREF(marker);
    PyErr_Restore(kind, error, trace);
}

// Takes the plan's memory and enqueues its commands. No Python runs between those, so Ctrl-C cannot part them.
// `given` is a list of events or NULL. Gives the last event, or None if there is no command.
static PyObject *execute(Frame *frame, PyObject *plan, PyObject *given)
{
    PyObject *sizes = FIELD(plan, ALLOCATIONS), *commands = FIELD(plan, COMMANDS);
    for (Py_ssize_t i = 0; i < PyTuple_Size(sizes); i++) {
        PyObject *size = resolve(frame, PyTuple_GetItem(sizes, i));
        int done = size && append_new(&frame->storages, allocate(frame->queue, PyLong_AsUnsignedLongLong(size)));
        Py_XDECREF(size);
        if (!done)
            return NULL;
    }
    const char *uses = PyBytes_AsString(FIELD(plan, USES));
    if (PyBytes_Size(FIELD(plan, USES)) != PyList_Size(frame->storages))
        return PyErr_Format(PyExc_TypeError, "a plan needs a use for each storage");

    PyObject *waits = given ? PySequence_List(given) : NULL, *event = NULL;
    Py_ssize_t sent = 0;
    if ((waits || !given) && order_uses(frame->storages, uses, frame->queue, &waits))
        event = PyTuple_Size(commands) ? send_commands(frame, plan, &waits, &sent) : Py_NewRef(Py_None);
    Py_XDECREF(waits);
    PyObject *word = event ? resolve(frame, FIELD(plan, FAULT_WORD)) : NULL;
    Outcome call = {frame->queue, event, frame->storages, uses, given, word == Py_None ? NULL : word, FIELD(plan, FAULT_SITES)};
    if (sent && !event)
        cover_commands(frame, uses);
    else if (sent && !(word && record_uses(&call)))
        Py_CLEAR(event);
    Py_XDECREF(word);
    return event;
}

// (plan, queue, storages, waits), for a plan whose operands are all constants.
static PyObject *run_plan(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 4 || !PyTuple_Check(args[0]) || PyTuple_Size(args[0]) != PLAN_FIELDS ||
        !IS_INSTANCE(args[1], native_type) || !PyList_Check(args[2]) || !PyList_Check(args[3]))
        return PyErr_Format(PyExc_TypeError, "run_plan needs a plan, a queue, and lists of storages and events");
    for (Py_ssize_t i = 0; i < PyList_Size(args[2]); i++)
        if (!IS_INSTANCE(PyList_GetItem(args[2], i), storage_type))
            return PyErr_Format(PyExc_TypeError, "%R is not a storage", PyList_GetItem(args[2], i));
    Frame frame;
    frame.queue = args[1];
    frame.objects = NULL;
    frame.storages = args[2];
    return execute(&frame, args[0], PyList_Size(args[3]) ? args[3] : NULL);
}
