// Reads and makes the package's ranges through their `__slots__`. By name that would be half the cost of a call.

#define RANGE_SLOTS(X) X(_args) X(_code) X(_regions) X(_length) X(_owner)
#define REGION_SLOTS(X) X(storage) X(queue) X(offset) X(root) X(start) X(stride) X(length) X(itemsize)

static struct {
#define X(name) Py_ssize_t name;
    RANGE_SLOTS(X) REGION_SLOTS(X)
#undef X
} offsets;

// Borrowed, and NULL if the slot is empty. `_owner` is a vector's alone.
#define SLOT(object, name) (*(PyObject **)((char *)(object) + offsets.name))

static Py_ssize_t slot_offset(PyObject *kind, const char *name)
{
    for (PyTypeObject *type = (PyTypeObject *)kind; type; type = PyType_GetSlot(type, Py_tp_base))
        for (const PyMemberDef *member = PyType_GetSlot(type, Py_tp_members); member && member->name; member++)
            if (member->type == T_OBJECT_EX && !strcmp(name, member->name))
                return member->offset;
    Py_FatalError("a range has lost a slot that csrc/ranges.c reads");
}

// False until the package has imported its ranges.
static int knows_ranges(void)
{
    if (!offsets._args && python.vector_type) {
#define X(name) offsets.name = slot_offset(python.vector_type, #name);
        RANGE_SLOTS(X)
#undef X
#define X(name) offsets.name = slot_offset(python.region_type, #name);
        REGION_SLOTS(X)
#undef X
    }
    return offsets._args != 0;
}

// (storage, queue, layout, offset, stride, length, itemsize, whether the layout takes the stride, whether it owns)
static PyObject *make_vector(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 9 || !IS_INSTANCE(args[0], storage_type) || !knows_ranges())
        return PyErr_Format(PyExc_TypeError, "make_vector needs a storage and eight more arguments");
    const Storage *storage = (Storage *)args[0];
    PyObject *region = PyType_GenericAlloc((PyTypeObject *)python.region_type, 0);
    PyObject *vector = region ? PyType_GenericAlloc((PyTypeObject *)python.vector_type, 0) : NULL;
    PyObject *handle = vector ? PyLong_FromUnsignedLongLong(storage->handle) : NULL;
    if (handle) {
        SLOT(region, storage) = Py_NewRef(args[0]);
        SLOT(region, queue) = Py_NewRef(args[1]);
        SLOT(region, offset) = Py_NewRef(args[3]);
        SLOT(region, stride) = Py_NewRef(args[4]);
        SLOT(region, length) = Py_NewRef(args[5]);
        SLOT(region, itemsize) = Py_NewRef(args[6]);
        SLOT(region, root) = PyLong_FromUnsignedLongLong(storage->root);
        SLOT(region, start) = PyLong_FromUnsignedLongLong(storage->origin + (uint64_t)PyLong_AsLongLong(args[3]));
        SLOT(vector, _code) = Py_NewRef(args[2]);
        SLOT(vector, _length) = Py_NewRef(args[5]);
        SLOT(vector, _regions) = PyTuple_Pack(1, region);
        SLOT(vector, _args) = PyTuple_Pack(args[7] == Py_True ? 3 : 2, handle, args[3], args[4]);
        SLOT(vector, _owner) = args[8] == Py_True ? Py_NewRef(Py_True) : NULL;
    }
    Py_XDECREF(handle);
    Py_XDECREF(region);
    if (PyErr_Occurred())
        Py_CLEAR(vector);
    return vector;
}
