// Finds the plan of an algorithm's call, and runs it.
//
// The key holds all that shapes the plan: the algorithm, types, layouts, functions' code, options, and which
// ranges share memory. Lengths, offsets, numbers and buffers go into the frame as parameters, in the order in which
// pycompute/runtime/plans/parameters.py takes them. Whatever is not plainly understood here gets no key.

#define MAX_WORDS 512
#define MAX_REGIONS 128

// The first objects of a frame.
enum { QUEUE, HOME, FIRST_PARAMETER };
enum { IS_RANGE, IS_REGION, IS_SINGLETON, IS_NUMBER, IS_TUPLE, IS_FACT, IS_KEYWORD };

typedef struct {
    Frame frame;
    PyObject *facts; // the part of the key that is compared as objects
    PyObject *home;  // the queue of every region; borrowed
    PyObject *regions[MAX_REGIONS];
    size_t region_count, word_count;
    uint64_t words[MAX_WORDS]; // the rest of the key
} Description;

// These return 0 for a call that gets no key, and may then leave an error set.

static int add_words(Description *call, uint64_t first, uint64_t second)
{
    if (call->word_count + 2 > MAX_WORDS)
        return 0;
    call->words[call->word_count++] = first;
    call->words[call->word_count++] = second;
    return 1;
}

static int add_fact(Description *call, PyObject *fact)
{
    return !PyList_Append(call->facts, fact);
}

static int add_register(Description *call, int64_t value)
{
    return call->frame.count < MAX_REGISTERS / 2 && (call->frame.registers[call->frame.count++] = value, 1);
}

static int add_integer(Description *call, PyObject *value)
{
    int overflow = 0;
    return value && PyLong_CheckExact(value) && add_register(call, PyLong_AsLongLongAndOverflow(value, &overflow)) &&
           !overflow;
}

static int describe_region(Description *call, PyObject *region)
{
    if (!HAS_TYPE(region, python.region_type) || call->region_count == MAX_REGIONS)
        return 0;
    const Storage *storage = (Storage *)SLOT(region, storage);
    if (!IS_INSTANCE((PyObject *)storage, storage_type) || (call->home && call->home != SLOT(region, queue)))
        return 0;
    call->home = SLOT(region, queue);

    uint64_t same_region = 0, same_storage = 0, same_root = 0;
    call->regions[call->region_count++] = region;
    while (call->regions[same_region] != region)
        same_region++;
    PyObject *storages = call->frame.storages;
    while ((Py_ssize_t)same_storage < PyList_Size(storages) && STORAGE_AT(storages, same_storage) != storage)
        same_storage++;
    if ((Py_ssize_t)same_storage == PyList_Size(storages) && PyList_Append(storages, (PyObject *)storage))
        return 0;
    while (STORAGE_AT(storages, same_root)->root != storage->root)
        same_root++;
    int is_sub_buffer = storage->root && storage->root != storage->handle;
    uint64_t traits = (uint64_t)((storage->root == 0) | storage->svm << 1 | storage->readonly << 2 | is_sub_buffer << 3);
    return add_words(call, IS_REGION, ((same_region << 8 | same_storage) << 8 | same_root) << 8 | traits) &&
           add_register(call, (int64_t)storage->origin) && add_register(call, (int64_t)storage->nbytes) &&
           add_integer(call, SLOT(region, offset)) && add_integer(call, SLOT(region, stride)) &&
           add_integer(call, SLOT(region, length));
}

// `given` is the range itself, or the pyopencl array that it stands for.
static int describe_range(Description *call, PyObject *range, PyObject *given)
{
    PyObject *args = SLOT(range, _args), *regions = SLOT(range, _regions), *objects = call->frame.objects;
    if (!args || !regions || !SLOT(range, _code))
        return 0;
    int owns = IS_INSTANCE(range, python.vector_type) && SLOT(range, _owner);
    int understood = add_words(call, IS_RANGE, (uint64_t)(owns | (range != given) << 1)) &&
                     add_fact(call, SLOT(range, _code)) && !PyList_Append(objects, given) &&
                     !PyList_Append(objects, range) && add_integer(call, SLOT(range, _length));
    for (Py_ssize_t i = 0; understood && i < PyTuple_Size(args); i++) {
        PyObject *arg = PyTuple_GetItem(args, i);
        understood = PyBytes_Check(arg) ? !PyList_Append(objects, arg) : add_integer(call, arg);
    }
    for (Py_ssize_t i = 0; understood && i < PyTuple_Size(regions); i++)
        understood = describe_region(call, PyTuple_GetItem(regions, i));
    return understood;
}

// A function, a dtype or one of NumPy's numbers, which Python walks as it does to skip a trace.
static int describe_captures(Description *call, PyObject *value)
{
    PyObject *variables = PyList_New(0);
    PyObject *proved = variables ? PyObject_CallFunctionObjArgs(python.collect_captures, value, call->facts, variables, NULL) : NULL;
    int understood = proved == Py_True && add_words(call, IS_FACT, (uint64_t)PyList_Size(call->facts));
    for (Py_ssize_t i = 0; understood && i < PyList_Size(variables); i++) {
        PyObject *variable = PyList_GetItem(variables, i);
        understood = IS_INSTANCE(variable, python.range_type) ? describe_range(call, variable, variable)
                                                               : !PyList_Append(call->frame.objects, variable);
    }
    Py_XDECREF(proved);
    Py_XDECREF(variables);
    return understood;
}

static int describe_value(Description *call, PyObject *value)
{
    if (HAS_TYPE(value, python.vector_type))
        return describe_range(call, value, value);
    if (value == Py_None || PyBool_Check(value))
        return add_words(call, IS_SINGLETON, (uintptr_t)value);
    if (PyLong_CheckExact(value) || PyFloat_CheckExact(value))
        return add_words(call, IS_NUMBER, (uintptr_t)Py_TYPE(value)) && !PyList_Append(call->frame.objects, value);
    if (HAS_TYPE(value, python.numpy_ufunc) || PyUnicode_CheckExact(value))
        return add_fact(call, value) && add_words(call, IS_FACT, (uint64_t)PyList_Size(call->facts));
    if (HAS_TYPE(value, python.function_type))
        return describe_captures(call, value);
    if (PyTuple_CheckExact(value)) {
        int understood = add_words(call, IS_TUPLE, (uint64_t)PyTuple_Size(value));
        for (Py_ssize_t i = 0; understood && i < PyTuple_Size(value); i++)
            understood = describe_value(call, PyTuple_GetItem(value, i));
        return understood;
    }
    if (IS_INSTANCE(value, python.range_type))
        return describe_range(call, value, value);
    if (PyList_Check(value) || IS_INSTANCE(value, python.numpy_array) || IS_INSTANCE(value, python.array_type))
        return 0;
    PyObject *vector = PyObject_CallFunctionObjArgs(python.adopt_range, value, NULL);
    int understood = vector && (vector == Py_None ? describe_captures(call, value) : describe_range(call, vector, value));
    Py_XDECREF(vector);
    return understood;
}

static int is_named(PyObject *keyword, PyObject *name)
{
    return keyword == name || !PyUnicode_Compare(keyword, name);
}

// Sets the frame's queue, which the frame's objects keep alive.
static int describe_call(Description *call, PyObject *function, PyObject *args, PyObject *keywords)
{
    PyObject *name, *value, *on = Py_None;
    if (!add_fact(call, function) || !describe_value(call, args))
        return 0;
    for (Py_ssize_t place = 0; PyDict_Next(keywords, &place, &name, &value);) {
        if (is_named(name, names.on))
            on = value;
        else if (!is_named(name, names.wait_for) &&
                 !(add_words(call, IS_KEYWORD, 0) && add_fact(call, name) && describe_value(call, value)))
            return 0;
    }
    on = on == Py_None && call->home ? call->home : on;
    PyObject *queue = IS_INSTANCE(on, python.queue_type) ? Py_NewRef(on) : PyObject_CallFunctionObjArgs(python.queue_of, on, NULL);
    if (!queue || PyList_SetItem(call->frame.objects, QUEUE, queue) || queue == Py_None || !HANDLE_OF(queue))
        return 0;
    call->frame.queue = queue;
    return !PyList_SetItem(call->frame.objects, HOME, Py_NewRef(call->home ? call->home : queue)) &&
           add_words(call, (uint64_t)((Native *)queue)->in_order, !call->home || call->home == queue);
}

static PyObject *make_key(Description *call)
{
    Py_ssize_t size = (Py_ssize_t)(call->word_count * sizeof(uint64_t));
    int whole = append_new(&call->facts, PyBytes_FromStringAndSize((char *)call->words, size)) &&
                append_new(&call->facts, PyObject_CallNoArgs(python.forced_strategy));
    return whole ? PyList_AsTuple(call->facts) : NULL;
}

// These give a new reference to a plan whose guards hold, or None.

static PyObject *first_suited(Frame *frame, PyObject *plans)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(plans); i++) {
        int suits = check_guards(frame, PyTuple_GetItem(plans, i));
        if (suits)
            return suits < 0 ? NULL : Py_NewRef(PyTuple_GetItem(plans, i));
    }
    Py_RETURN_NONE;
}

static PyObject *compiled(Frame *frame, PyObject *key, PyObject *const *args)
{
    PyObject *registers = PyBytes_FromStringAndSize((char *)frame->registers, (Py_ssize_t)(frame->count * sizeof(int64_t)));
    PyObject *plans = PyObject_CallFunction(python.compile_plan, "OOOONOO", key, args[0], args[1], args[2], registers,
                                            frame->objects, frame->storages);
    PyObject *plan = plans ? first_suited(frame, plans) : NULL;
    Py_XDECREF(plans);
    return plan;
}

// A device's table has a tuple of plans for each key, or None for calls that can have none.
static PyObject *find_plan(Frame *frame, PyObject *key, PyObject *const *args)
{
    PyObject *table = PyObject_GetAttr(frame->queue, names._plans);
    PyObject *plans = table ? Py_XNewRef(PyDict_GetItemWithError(table, key)) : NULL;
    Py_XDECREF(table);
    if (PyErr_Occurred() || plans == Py_None)
        return plans;
    PyObject *plan = plans ? first_suited(frame, plans) : Py_NewRef(Py_None);
    Py_XDECREF(plans);
    if (plan == Py_None)
        replace(&plan, compiled(frame, key, args));
    return plan;
}

static PyObject *run_found(Frame *frame, PyObject *plan, PyObject *keywords, PyObject *context)
{
    PyObject *wait_for = PyDict_GetItem(keywords, names.wait_for), *given = NULL;
    if (wait_for && wait_for != Py_None && !(given = PyObject_CallFunctionObjArgs(python.wait_list, wait_for, NULL)))
        return NULL;
    PyObject *event = execute(frame, plan, given);
    Py_XDECREF(given);
    int done = event && (context == Py_None || (!PyObject_SetAttr(context, names.queue, frame->queue) &&
                                                !PyObject_SetAttr(context, names.last, event)));
    Py_XDECREF(event);
    if (!done || !run_steps(frame, FIELD(plan, RESULTS)))
        return NULL;
    return Py_NewRef(PyList_GetItem(frame->objects, PyList_Size(frame->objects) - 1));
}

// (function, arguments, keywords, context). Gives the call's result, or None if it has no plan.
static PyObject *launch_plan(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 4 || !PyTuple_CheckExact(args[1]) || !PyDict_Check(args[2]) || !python.compile_plan || !knows_ranges())
        return PyErr_Format(PyExc_TypeError, "launch_plan needs a function, a tuple, a dict and a context");
    if (is_observed())
        Py_RETURN_NONE;
    Description call;
    Frame *frame = &call.frame;
    call.home = NULL;
    call.region_count = call.word_count = frame->count = 0;
    call.facts = PyList_New(0);
    frame->storages = PyList_New(0);
    frame->objects = Py_BuildValue("[OO]", Py_None, Py_None);

    PyObject *key = !PyErr_Occurred() && describe_call(&call, args[0], args[1], args[2]) ? make_key(&call) : NULL;
    // Python gives the error of a bad argument better, when it meets it in its turn.
    if (!key && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    PyObject *result = key ? find_plan(frame, key, args) : PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    if (result && result != Py_None)
        replace(&result, run_found(frame, result, args[2], args[3]));
    Py_XDECREF(key);
    Py_XDECREF(call.facts);
    Py_XDECREF(frame->objects);
    Py_XDECREF(frame->storages);
    return result;
}
