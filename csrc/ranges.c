// Reads and makes the package's ranges through their `__slots__`. By name that would be half the cost of a call.

#define RANGE_SLOTS(X) X(_args) X(_code) X(_regions) X(_length) X(_owner)
#define REGION_SLOTS(X) X(storage) X(queue) X(offset) X(root) X(start) X(stride) X(length) X(itemsize)
#define ZIP_SLOTS(X) X(_depth) X(_members)
#define HAZARD_SLOTS(X) X(call) X(causes) X(error) X(events) X(is_settled) X(sites) X(spare_words) X(unseen) X(word)

static struct {
#define X(name) Py_ssize_t name;
    RANGE_SLOTS(X) REGION_SLOTS(X) ZIP_SLOTS(X) HAZARD_SLOTS(X) X(_cause) // an event's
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
    Py_FatalError("an object has lost a slot that csrc/ranges.c reads");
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

// (vector, start, length). A slice of a contiguous vector; None for another vector, or if a value is symbolic.
static PyObject *make_slice(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    if (count != 3 || !knows_ranges() || !IS_INSTANCE(args[0], python.vector_type))
        return PyErr_Format(PyExc_TypeError, "make_slice needs a vector, a start and a length");
    PyObject *regions = SLOT(args[0], _regions), *region = regions ? PyTuple_GetItem(regions, 0) : NULL;
    if (!region || !HAS_TYPE(region, python.region_type) || !IS_INSTANCE(SLOT(region, storage), storage_type) ||
        PyTuple_Size(SLOT(args[0], _args)) != 2 || !PyLong_CheckExact(SLOT(region, offset)) ||
        !PyLong_CheckExact(SLOT(region, stride)) || !PyLong_CheckExact(args[1]) || !PyLong_CheckExact(args[2]))
        Py_RETURN_NONE;
    PyObject *stride = SLOT(region, stride), *shift = PyNumber_Multiply(args[1], stride);
    PyObject *offset = shift ? PyNumber_Add(SLOT(region, offset), shift) : NULL;
    PyObject *fields[] = {
        SLOT(region, storage), SLOT(region, queue), SLOT(args[0], _code), offset, stride, args[2], stride, Py_False, Py_False};
    PyObject *slice = offset ? make_vector(module, fields, 9) : NULL;
    Py_XDECREF(shift);
    Py_XDECREF(offset);
    return slice;
}

// A vector with the elements of another, which does not own them and so keeps its length.
static PyObject *whole_slice(PyObject *vector)
{
    PyObject *slice = PyType_GenericAlloc((PyTypeObject *)python.vector_type, 0);
    if (slice) {
        SLOT(slice, _code) = Py_NewRef(SLOT(vector, _code));
        SLOT(slice, _args) = Py_NewRef(SLOT(vector, _args));
        SLOT(slice, _regions) = Py_NewRef(SLOT(vector, _regions));
        SLOT(slice, _length) = Py_NewRef(SLOT(vector, _length));
    }
    return slice;
}

// The `Zipped` view of a tuple of plain vectors of one length; None for any other members.
static PyObject *make_zip(PyObject *module, PyObject *vectors)
{
    (void)module;
    Py_ssize_t count = PyTuple_Size(vectors);
    if (count < 1 || !knows_ranges())
        return count < 0 ? NULL : Py_NewRef(Py_None);
#define X(name) offsets.name = slot_offset(python.zip_type, #name);
    if (!offsets._members) {
        ZIP_SLOTS(X)
    }
#undef X
    PyObject *view = PyType_GenericAlloc((PyTypeObject *)python.zip_type, 0), *codes = PyTuple_New(count);
    int done = view && codes && (SLOT(view, _members) = PyTuple_New(count)) && (SLOT(view, _args) = PyTuple_New(0)) &&
               (SLOT(view, _regions) = PyTuple_New(0)) && (SLOT(view, _depth) = PyLong_FromLong(1));
    for (Py_ssize_t i = 0; done && i < count; i++) {
        PyObject *vector = PyTuple_GetItem(vectors, i);
        PyObject *member = HAS_TYPE(vector, python.vector_type) && SLOT(vector, _regions) ? whole_slice(vector) : NULL;
        if (!(done = member && !PyTuple_SetItem(SLOT(view, _members), i, member)))
            break;
        if (!i)
            SLOT(view, _length) = Py_NewRef(SLOT(member, _length));
        PyTuple_SetItem(codes, i, Py_NewRef(SLOT(member, _code)));
        replace(&SLOT(view, _args), PySequence_Concat(SLOT(view, _args), SLOT(member, _args)));
        replace(&SLOT(view, _regions), PySequence_Concat(SLOT(view, _regions), SLOT(member, _regions)));
        done = !PyErr_Occurred() && PyObject_RichCompareBool(SLOT(view, _length), SLOT(member, _length), Py_EQ) > 0;
    }
    done = done && (SLOT(view, _code) = PyObject_Call(python.zip_layout, codes, NULL));
    Py_XDECREF(codes);
    if (!done)
        replace(&view, PyErr_Occurred() ? NULL : Py_NewRef(Py_None));
    return view;
}
