// What the extension knows of the package's Python objects. pycompute/_native.pyi describes its own.
//
// The C code handles what is plainly right. All else goes to Python, to be done or explained there.

#include <structmember.h>

// Each module registers its own when it is imported. pycompute/_native.pyi says what they are.
#define EACH_REGISTERED(X)                                                                                  \
    X(event_type) X(observers) X(open_user_events) X(storage_type) X(hazard_type) X(local_memory_type)      \
    X(new_fault_word) X(outermost_algorithm) X(wait_interruptibly) X(raise_for_wait) X(take_slot) X(slot_bytes) \
    X(zip_type) X(zip_layout) X(array_type) X(placement_type) X(expression_type) X(queue_type)              \
    X(adopted_queues) X(foreign_kinds) X(adopt_range) X(adopt_memory) X(range_type) X(vector_type)          \
    X(region_type) X(place_type) X(collect_captures) X(compile_plan) X(queue_of) X(wait_list) X(forced_strategy)

#define EACH_NAME(X)                                                                                        \
    X(_quick) X(_owner) X(_plans) X(context) X(pool) X(int_ptr) X(nbytes) X(size) X(on) X(wait_for) X(last) \
    X(queue) X(dtype) X(discard) X(from_int_ptr) X(_foreign_event_type) X(_fault_words) X(_hazard) X(_hazards) X(append)        \
    X(_unseen_faults) X(settle) X(device) X(_is_cpu) X(_host_slots) X(pop)

#define X(name) PyObject *name;
static struct {
    EACH_REGISTERED(X)
    PyObject *numpy_floating, *numpy_array, *numpy_ufunc, *function_type;
} python;
static struct {
    EACH_NAME(X)
} names;
#undef X

#define HAS_TYPE(object, type) ((PyObject *)Py_TYPE(object) == (PyObject *)(type))
#define IS_INSTANCE(object, type) ((type) && PyObject_TypeCheck(object, (PyTypeObject *)(type)))
#define FAST_METHOD(function) (PyCFunction)(void (*)(void)) function, METH_FASTCALL, NULL

static PyObject *register_objects(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    (void)args;
    PyObject *key, *value;
    for (Py_ssize_t place = 0; keywords && PyDict_Next(keywords, &place, &key, &value);) {
#define X(name)                                        \
    if (!PyUnicode_CompareWithASCIIString(key, #name)) \
        python.name = Py_NewRef(value);                \
    else
        EACH_REGISTERED(X)
#undef X
        return PyErr_Format(PyExc_TypeError, "the extension has no use for %R", key);
    }
    Py_RETURN_NONE;
}

static PyObject *import_name(const char *module_name, const char *name)
{
    PyObject *module = PyErr_Occurred() ? NULL : PyImport_ImportModule(module_name);
    PyObject *value = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return value;
}

static int prepare_objects(void)
{
#define X(name) names.name = PyUnicode_InternFromString(#name);
    EACH_NAME(X)
#undef X
    python.numpy_floating = import_name("numpy", "floating");
    python.numpy_array = import_name("numpy", "ndarray");
    python.numpy_ufunc = import_name("numpy", "ufunc");
    python.function_type = import_name("types", "FunctionType");
    return !PyErr_Occurred();
}

static PyTypeObject *add_type(PyObject *module, const char *name, int size, unsigned flags, PyTypeObject *base,
                              PyType_Slot *slots)
{
    PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | flags, slots};
    PyObject *type = PyErr_Occurred() ? NULL : PyType_FromSpecWithBases(&spec, (PyObject *)base);
    if (type)
        PyModule_AddObjectRef(module, strrchr(name, '.') + 1, type);
    return (PyTypeObject *)type;
}

static void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

// Takes over the reference to `value`. The old one goes last, since its finaliser may look at the field.
static void replace(PyObject **field, PyObject *value)
{
    PyObject *old = *field;
    *field = value;
    Py_XDECREF(old);
}

// Whether a call that returns a new reference succeeded.
static int dropped(PyObject *result)
{
    Py_XDECREF(result);
    return result != NULL;
}

// Appends to a list that is made at its first use, and takes over the reference to `item`.
static int append_new(PyObject **list, PyObject *item)
{
    int appended = item && (*list || (*list = PyList_New(0))) && !PyList_Append(*list, item);
    Py_XDECREF(item);
    return appended;
}

// Gives 0 with an error set, or for a value of 0.
static uint64_t integer_attribute(PyObject *owner, PyObject *name)
{
    PyObject *value = PyObject_GetAttr(owner, name);
    uint64_t number = value ? PyLong_AsUnsignedLongLong(value) : 0;
    Py_XDECREF(value);
    return PyErr_Occurred() ? 0 : number;
}

// Whether a graph is recording or a profile is open, in any thread.
static int is_observed(void)
{
    return python.observers && PyList_Size(python.observers);
}
