// Finds the replay of an algorithm's call; pycompute/algorithms/replay.py says what that is.
//
// A call's key holds all that its commands can depend on, other than which memory its vectors are in. Whatever
// is not plainly understood here gets no key.

#define EACH_NAME(X)                                                                                        \
    X(_args) X(_code) X(_leaves) X(_length) X(_library) X(_only) X(queue) X(root) X(storage) X(on)          \
    X(wait_for) X(run) X(handle) X(record) X(_last) X(written) X(context) X(pool) X(_idle) X(_allocate)     \
    X(_in_use) X(_peak) X(_settled)

// The first type that an attribute is read from, and where that keeps it if it is one of its `__slots__`.
typedef struct {
    PyObject *text, *type;
    Py_ssize_t offset;
} Name;

static struct {
#define X(name) Name name;
    EACH_NAME(X)
#undef X
} names;

static int intern_names(void)
{
#define X(name) names.name.text = PyUnicode_InternFromString(#name);
    EACH_NAME(X)
#undef X
    return !PyErr_Occurred();
}

static Py_ssize_t slot_offset(PyTypeObject *type, PyObject *name)
{
    for (; type; type = PyType_GetSlot(type, Py_tp_base))
        for (const PyMemberDef *member = PyType_GetSlot(type, Py_tp_members); member && member->name; member++)
            if (member->type == T_OBJECT_EX && !PyUnicode_CompareWithASCIIString(name, member->name))
                return member->offset;
    return 0;
}

// An attribute that `owner` itself keeps alive, and so needs no reference while no Python code runs.
// Looking each up by name would be half the cost of a key.
static PyObject *field(PyObject *owner, Name *name)
{
    if (!owner)
        return NULL;
    if (!name->type) {
        name->type = Py_NewRef((PyObject *)Py_TYPE(owner));
        name->offset = slot_offset(Py_TYPE(owner), name->text);
    }
    int is_placed = name->offset && name->type == (PyObject *)Py_TYPE(owner);
    PyObject *value = is_placed ? *(PyObject **)((char *)owner + name->offset) : NULL;
    if (!value) {
        value = PyObject_GetAttr(owner, name->text);
        Py_XDECREF(value);
    }
    return value;
}

static PyObject *vector_type, *storage_type, *survey, *forced_strategy, *recording_type;

static PyObject *prepare_recall(PyObject *module, PyObject *args)
{
    (void)module;
    if (!PyArg_ParseTuple(args, "OOOOO", &vector_type, &storage_type, &survey, &forced_strategy, &recording_type))
        return NULL;
    Py_INCREF(args);
    Py_RETURN_NONE;
}

#define MAX_WORDS 256
#define MAX_VECTORS 32

enum { IS_VECTOR, IS_SINGLETON, IS_INTEGER, IS_FLOAT, IS_TUPLE, IS_TEXT, IS_KEYWORD, IS_OTHER };

typedef struct {
    PyObject *queue;
    PyObject *facts;    // the part of the key that is compared as objects
    PyObject *vectors;  // one for each mention
    PyObject *storages; // each once
    PyObject *others;   // the values that need a survey
    uint64_t handles[MAX_VECTORS];
    size_t count;
    uint64_t words[MAX_WORDS]; // the rest of the key
} Description;

// These return 0 for a call that gets no key, and may then leave an error set.

static int add_words(Description *call, uint64_t first, uint64_t second)
{
    if (call->count + 2 > MAX_WORDS)
        return 0;
    call->words[call->count++] = first;
    call->words[call->count++] = second;
    return 1;
}

// The key holds the object, so its address stays its own.
static int add_identity(Description *call, uint64_t kind, PyObject *value)
{
    return add_words(call, kind, (uintptr_t)value) && PyList_Append(call->facts, value) == 0;
}

// The storage's place among the call's, or -1. Equal places are all the sharing of memory that there can be.
static Py_ssize_t place_storage(Description *call, PyObject *storage, uint64_t handle)
{
    Py_ssize_t count = PyList_Size(call->storages);
    for (Py_ssize_t i = 0; i < count; i++)
        if (call->handles[i] == handle)
            return PyList_GetItem(call->storages, i) == storage ? i : -1;
    PyObject *root = field(storage, &names.root);
    if ((PyObject *)Py_TYPE(storage) != storage_type || field(storage, &names._only) != call->queue || !root ||
        !handle || PyLong_AsSize_t(root) != handle || PyList_Append(call->storages, storage))
        return -1;
    call->handles[count] = handle;
    return count;
}

static int describe_vector(Description *call, PyObject *vector)
{
    Py_ssize_t count = PyList_Size(call->vectors), same = 0;
    while (same < count && PyList_GetItem(call->vectors, same) != vector)
        same++;
    PyObject *leaves = field(vector, &names._leaves);
    PyObject *region = leaves ? PyTuple_GetItem(leaves, 0) : NULL;
    PyObject *queue = field(region, &names.queue);
    if (!queue || count == MAX_VECTORS)
        return 0;
    if (!call->queue)
        call->queue = Py_NewRef(queue);
    PyObject *storage = field(region, &names.storage), *code = field(vector, &names._code);
    PyObject *args = field(vector, &names._args), *length = field(vector, &names._length);
    if (queue != call->queue || !storage || !code || !args || !length)
        return 0;
    uint64_t handle_offset_stride[3] = {0};
    for (Py_ssize_t i = 0; i < 3 && i < PyTuple_Size(args); i++)
        handle_offset_stride[i] = (uint64_t)PyLong_AsSsize_t(PyTuple_GetItem(args, i));
    uint64_t elements = PyLong_AsSize_t(length);
    Py_ssize_t place = PyErr_Occurred() ? -1 : place_storage(call, storage, handle_offset_stride[0]);
    return place >= 0 && add_identity(call, IS_VECTOR, code) &&
           add_words(call, (uint64_t)(place * MAX_VECTORS + same), elements) &&
           add_words(call, handle_offset_stride[1], handle_offset_stride[2]) &&
           PyList_Append(call->vectors, vector) == 0;
}

// Numbers go by type and bits, since 1 == 1.0 and 0.0 == -0.0.
static int describe_value(Description *call, PyObject *value, int is_captured)
{
    if ((PyObject *)Py_TYPE(value) == vector_type)
        return describe_vector(call, value);
    if (value == Py_None || PyBool_Check(value))
        return add_words(call, IS_SINGLETON, (uintptr_t)value);
    if (PyLong_CheckExact(value)) {
        int overflow;
        long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
        return !overflow && add_words(call, IS_INTEGER, (uint64_t)number);
    }
    if (PyFloat_CheckExact(value)) {
        double number = PyFloat_AsDouble(value);
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        return add_words(call, IS_FLOAT, bits);
    }
    if (PyTuple_CheckExact(value)) {
        int understood = add_words(call, IS_TUPLE, (uint64_t)PyTuple_Size(value));
        for (Py_ssize_t i = 0; understood && i < PyTuple_Size(value); i++)
            understood = describe_value(call, PyTuple_GetItem(value, i), is_captured);
        return understood;
    }
    if (PyUnicode_CheckExact(value))
        return add_words(call, IS_TEXT, 0) && PyList_Append(call->facts, value) == 0;
    if (!is_captured)
        return add_words(call, IS_OTHER, 0) && PyList_Append(call->others, value) == 0;

    // One of NumPy's numbers, whose type the survey has noted, unless it is a range or Python's complex.
    PyObject *bits = PyObject_CheckBuffer(value) ? PyBytes_FromObject(value) : NULL;
    int understood = bits && add_words(call, IS_OTHER, 0) && PyList_Append(call->facts, bits) == 0;
    Py_XDECREF(bits);
    return understood;
}

static int describe_arguments(Description *call, PyObject *function, PyObject *args, PyObject *keywords)
{
    if (!add_identity(call, IS_OTHER, function) || !describe_value(call, args, 0))
        return 0;
    PyObject *name, *value;
    for (Py_ssize_t place = 0; PyDict_Next(keywords, &place, &name, &value);) {
        int is_policy = !PyUnicode_Compare(name, names.on.text) || !PyUnicode_Compare(name, names.wait_for.text);
        if (is_policy && value != Py_None)
            return 0;
        if (!add_words(call, IS_KEYWORD, 0) || PyList_Append(call->facts, name) || !describe_value(call, value, 0))
            return 0;
    }
    return 1;
}

// Functions, dtypes and the like, which Python walks as it does to skip a trace.
static int describe_others(Description *call)
{
    int understood = 1;
    for (Py_ssize_t i = 0; understood && i < PyList_Size(call->others); i++) {
        PyObject *captured = PyList_New(0), *value = PyList_GetItem(call->others, i);
        PyObject *proved = captured ? PyObject_CallFunctionObjArgs(survey, value, call->facts, captured, NULL) : NULL;
        understood = proved == Py_True && add_words(call, IS_OTHER, (uint64_t)PyList_Size(call->facts));
        for (Py_ssize_t k = 0; understood && k < PyList_Size(captured); k++)
            understood = describe_value(call, PyList_GetItem(captured, k), 1);
        Py_XDECREF(proved);
        Py_XDECREF(captured);
    }
    return understood;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 5 | hash >> 59) ^ word) * 0x9E3779B97F4A7C15u;
}

// A Bloom filter of recent hashes, so that a call which never comes again costs little. A mistake costs only time.
static int was_seen(uint64_t hash)
{
    static uint8_t marks[1 << 15];
    static size_t marked;
    uint8_t *first = &marks[hash >> 49], *second = &marks[(hash >> 34) % sizeof marks];
    if (*first && *second)
        return 1;
    if (++marked > sizeof marks / 32) {
        memset(marks, 0, sizeof marks);
        marked = 1;
    }
    *first = *second = 1;
    return 0;
}

static int were_words_seen(const Description *call)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < call->count; i++)
        hash = mix(hash, call->words[i]);
    return was_seen(hash);
}

static PyObject *make_key(Description *call)
{
    PyObject *words = PyBytes_FromStringAndSize((char *)call->words, (Py_ssize_t)(call->count * sizeof(uint64_t)));
    PyObject *strategy = words ? PyObject_CallNoArgs(forced_strategy) : NULL;
    int whole = strategy && !PyList_Append(call->facts, words) && !PyList_Append(call->facts, strategy);
    Py_XDECREF(words);
    Py_XDECREF(strategy);
    return whole ? PyList_AsTuple(call->facts) : NULL;
}

// The queue's library has the replays under `recording_type`. None stands for a call that cannot be replayed.
static PyObject *act_on_key(const Description *call, PyObject *key)
{
    PyObject *library = field(call->queue, &names._library);
    if (!library)
        return NULL;
    // Comparing keys can run Python, and with that another thread.
    PyObject *replays = Py_XNewRef(PyDict_GetItem(library, recording_type));
    PyObject *replay = replays ? Py_XNewRef(PyDict_GetItem(replays, key)) : NULL;
    Py_XDECREF(replays);
    PyObject *result;
    if (replay && replay != Py_None)
        result = PyObject_CallMethodObjArgs(replay, names.run.text, call->queue, call->vectors, call->storages, NULL);
    else if (!replay && was_seen(mix(0, (uint64_t)PyObject_Hash(key))))
        result = PyObject_CallFunctionObjArgs(recording_type, key, call->queue, call->vectors, call->storages, NULL);
    else
        result = Py_NewRef(Py_None);
    Py_XDECREF(replay);
    return result;
}

// (function, arguments, keywords). The first argument is a vector.
static PyObject *recall(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 3 || !PyTuple_CheckExact(args[1]) || !PyDict_Check(args[2]) || !recording_type)
        return PyErr_Format(PyExc_TypeError, "recall needs a function, a tuple and a dict, once it is prepared");
    if (is_hooked())
        Py_RETURN_NONE;
    Description call;
    call.queue = NULL;
    call.count = 0;
    PyObject **lists[] = {&call.facts, &call.vectors, &call.storages, &call.others};
    for (int i = 0; i < 4; i++)
        *lists[i] = PyList_New(0);
    int has_key = !PyErr_Occurred() && describe_arguments(&call, args[0], args[1], args[2]) && call.queue &&
                  were_words_seen(&call) && describe_others(&call);
    PyObject *key = has_key ? make_key(&call) : NULL;
    PyObject *result = key ? act_on_key(&call, key) : PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    Py_XDECREF(key);
    Py_XDECREF(call.queue);
    for (int i = 0; i < 4; i++)
        Py_XDECREF(*lists[i]);
    return result;
}
