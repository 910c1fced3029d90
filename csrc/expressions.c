// The two loops of pycompute/array/values/fusion.py that a long formula spends its host time in.

#define EXPRESSION_SLOTS(X)                                                                                 \
    X(arrays) X(dtype) X(is_consumed) X(node) X(queue) X(recording) X(repeats) X(result) X(rows) X(shape)   \
    X(size) X(twin) X(weight)
#define PLACEMENT_SLOTS(X) X(queue) X(shape) X(size) X(storage)

// MAX_SIZE in fusion.py. A step joins up to three expressions of that size.
#define MAX_EXPRESSION 160
#define MAX_NODES (4 * MAX_EXPRESSION)

#define X(name) Py_ssize_t name;
static struct {
    EXPRESSION_SLOTS(X)
} in_expression;
static struct {
    PLACEMENT_SLOTS(X)
} in_placement;
#undef X

#define OF_EXPRESSION(object, name) (*(PyObject **)((char *)(object) + in_expression.name))
#define OF_PLACEMENT(object, name) (*(PyObject **)((char *)(object) + in_placement.name))

static int knows_expressions(void)
{
    if (!in_expression.node && python.expression_type) {
#define X(name) in_expression.name = slot_offset(python.expression_type, #name);
        EXPRESSION_SLOTS(X)
#undef X
#define X(name) in_placement.name = slot_offset(python.placement_type, #name);
        PLACEMENT_SLOTS(X)
#undef X
    }
    return in_expression.node != 0;
}

// The operands of a step so far. All are borrowed.
typedef struct {
    PyObject *shape, *size, *queue, *arrays[MAX_EXPRESSION];
    PyObject *largest;        // the Placement with the most elements
    PyObject *rows, *per_row; // the shape that folds reduce, and an operand with a value for each row
    Py_ssize_t count, weight;
    int repeats;
} Operands;

static int are_equal(PyObject *a, PyObject *b)
{
    return PyObject_RichCompareBool(a, b, Py_EQ) == 1;
}

static int agrees(Operands *all, PyObject *shape, PyObject *size, PyObject *queue)
{
    if (all->shape)
        return queue == all->queue && are_equal(shape, all->shape);
    all->shape = shape;
    all->size = size;
    all->queue = queue;
    return 1;
}

static int expression_agrees(Operands *all, PyObject *operand)
{
    PyObject *rows = OF_EXPRESSION(operand, rows), *shape = OF_EXPRESSION(operand, shape);
    if (rows != Py_None) {
        if (all->rows && !are_equal(rows, all->rows))
            return 0;
        all->rows = rows;
        if (!are_equal(rows, shape)) {
            PyObject *other = all->per_row;
            all->per_row = operand;
            return !other || (OF_EXPRESSION(other, queue) == OF_EXPRESSION(operand, queue) &&
                              are_equal(shape, OF_EXPRESSION(other, shape)));
        }
    }
    return agrees(all, shape, OF_EXPRESSION(operand, size), OF_EXPRESSION(operand, queue));
}

static int broadcasts_to(PyObject *own, PyObject *shape)
{
    const Py_ssize_t lead = PyTuple_Size(shape) - PyTuple_Size(own);
    for (Py_ssize_t axis = 0; lead >= 0 && axis < PyTuple_Size(own); axis++) {
        PyObject *extent = PyTuple_GetItem(own, axis);
        if (PyLong_AsSsize_t(extent) != 1 && !are_equal(extent, PyTuple_GetItem(shape, lead + axis)))
            return 0;
    }
    return lead >= 0;
}

// The step has the shape of its expressions, or else of its largest array, and only arrays are broadcast to it.
// Per-row operands may meet each other. One that kept its last axis may also meet operands of the rows' shape.
static int find_shape(Operands *all, PyObject *operands)
{
    PyObject *largest = all->largest, *per_row = all->per_row;
    if (!all->shape && largest)
        agrees(all, OF_PLACEMENT(largest, shape), OF_PLACEMENT(largest, size), OF_PLACEMENT(largest, queue));
    if (per_row) {
        PyObject *shape = OF_EXPRESSION(per_row, shape), *queue = OF_EXPRESSION(per_row, queue);
        if (!all->shape)
            return agrees(all, shape, OF_EXPRESSION(per_row, size), queue);
        if (PyTuple_Size(shape) != PyTuple_Size(all->rows) || !agrees(all, all->rows, all->size, queue))
            return 0;
    }
    for (Py_ssize_t i = 0; largest && i < PyTuple_Size(operands); i++) {
        PyObject *each = PyTuple_GetItem(operands, i);
        if (HAS_TYPE(each, python.placement_type) &&
            !(OF_PLACEMENT(each, queue) == all->queue && broadcasts_to(OF_PLACEMENT(each, shape), all->shape)))
            return 0;
    }
    return all->shape != NULL;
}

// False unless other expressions have waited on its memory, and still may.
static int add_array(Operands *all, PyObject *array)
{
    for (Py_ssize_t i = 0; i < all->count; i++)
        if (all->arrays[i] == array)
            return 1;
    const Storage *storage = (Storage *)OF_PLACEMENT(array, storage);
    int may_wait = HAS_TYPE((PyObject *)storage, python.storage_type) && has_waiting_set(storage) &&
                   storage->pool && storage->pool != Py_None;
    return may_wait && all->count < MAX_EXPRESSION && (all->arrays[all->count++] = array, 1);
}

// What stands for the operand in a node; or NULL if it needs Python.
static PyObject *add_operand(Operands *all, PyObject *operand)
{
    if (HAS_TYPE(operand, python.placement_type)) {
        if (!all->largest ||
            PyObject_RichCompareBool(OF_PLACEMENT(operand, size), OF_PLACEMENT(all->largest, size), Py_GT) == 1)
            all->largest = operand;
        return add_array(all, operand) ? operand : NULL;
    }
    if (!HAS_TYPE(operand, python.expression_type)) {
        all->weight += 2;
        return operand;
    }
    const int is_consumed = OF_EXPRESSION(operand, is_consumed) == Py_True;
    const int repeats = OF_EXPRESSION(operand, repeats) == Py_True;
    if (OF_EXPRESSION(operand, result) != Py_None || OF_EXPRESSION(operand, recording) != Py_None ||
        (is_consumed && repeats) || !expression_agrees(all, operand))
        return NULL;
    PyObject *arrays = OF_EXPRESSION(operand, arrays);
    for (Py_ssize_t i = 0; i < PyTuple_Size(arrays); i++)
        if (!add_array(all, PyTuple_GetItem(arrays, i)))
            return NULL;
    all->weight += PyLong_AsSsize_t(OF_EXPRESSION(operand, weight));
    all->repeats |= is_consumed || repeats;
    return OF_EXPRESSION(operand, node);
}

static int wait_on(PyObject *array, PyObject *expression)
{
    PyObject *waiting = ((Storage *)OF_PLACEMENT(array, storage))->waiting;
    PyObject *discard = PyObject_GetAttr(waiting, names.discard);
    PyObject *link = discard ? PyWeakref_NewRef(expression, discard) : NULL;
    int waits = link && !PySet_Add(waiting, link);
    Py_XDECREF(discard);
    Py_XDECREF(link);
    return waits;
}

// (code, a tuple of operands). Gives an expression that waits; or None for a broadcast expression, a large
// one, and whatever else is not plain.
static PyObject *add_step(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 2 || !PyTuple_CheckExact(args[1]) || !knows_expressions())
        return PyErr_Format(PyExc_TypeError, "add_step needs a Code and a tuple");
    if (is_observed())
        Py_RETURN_NONE;
    Operands all;
    all.shape = all.size = all.queue = all.largest = all.rows = all.per_row = NULL;
    all.count = all.repeats = 0;
    all.weight = 1;
    PyObject *node = PyTuple_New(PyTuple_Size(args[1]) + 1), *part = args[0];
    for (Py_ssize_t i = 0; node && part; i++) {
        PyTuple_SetItem(node, i, Py_NewRef(part));
        if (i == PyTuple_Size(args[1]))
            break;
        part = add_operand(&all, PyTuple_GetItem(args[1], i));
    }
    if (!node || !part || !find_shape(&all, args[1]) ||
        all.weight + all.count * (3 + 5 * PyTuple_Size(all.rows ? all.rows : all.shape)) > MAX_EXPRESSION) {
        Py_XDECREF(node);
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }
    PyObject *made = PyType_GenericAlloc((PyTypeObject *)python.expression_type, 0);
    if (!made) {
        Py_DECREF(node);
        return NULL;
    }
    OF_EXPRESSION(made, node) = node;
    OF_EXPRESSION(made, shape) = Py_NewRef(all.shape);
    OF_EXPRESSION(made, size) = Py_NewRef(all.size);
    OF_EXPRESSION(made, queue) = Py_NewRef(all.queue);
    OF_EXPRESSION(made, repeats) = PyBool_FromLong(all.repeats);
    OF_EXPRESSION(made, is_consumed) = Py_NewRef(Py_False);
    OF_EXPRESSION(made, recording) = Py_NewRef(Py_None);
    OF_EXPRESSION(made, result) = Py_NewRef(Py_None);
    OF_EXPRESSION(made, rows) = Py_NewRef(all.rows ? all.rows : Py_None);
    OF_EXPRESSION(made, twin) = Py_NewRef(Py_None);
    int is_whole = (OF_EXPRESSION(made, dtype) = PyObject_GetAttr(args[0], names.dtype)) &&
                   (OF_EXPRESSION(made, weight) = PyLong_FromSsize_t(all.weight)) &&
                   (OF_EXPRESSION(made, arrays) = PyTuple_New(all.count));
    for (Py_ssize_t i = 0; is_whole && i < all.count; i++)
        PyTuple_SetItem(OF_EXPRESSION(made, arrays), i, Py_NewRef(all.arrays[i]));
    for (Py_ssize_t i = 0; is_whole && i < all.count; i++)
        is_whole = wait_on(all.arrays[i], made);
    if (!is_whole)
        Py_CLEAR(made);
    return made;
}

typedef struct {
    PyObject *steps, *inputs;
    PyObject *seen[MAX_NODES]; // borrowed
    Py_ssize_t places[MAX_NODES], count;
} Flattening;

// Sets `place` to k for step k, and to ~k for input k. Either is appended if it is new.
static int flatten_part(Flattening *all, PyObject *part, Py_ssize_t *place)
{
    for (Py_ssize_t i = all->count - 1; i >= 0; i--)
        if (all->seen[i] == part)
            return *place = all->places[i], 1;
    if (PyTuple_CheckExact(part)) {
        PyObject *reads = PyTuple_New(PyTuple_Size(part) - 1);
        for (Py_ssize_t i = 1, own; reads && i < PyTuple_Size(part); i++) {
            PyObject *read = flatten_part(all, PyTuple_GetItem(part, i), &own) ? PyLong_FromSsize_t(own) : NULL;
            if (!read || PyTuple_SetItem(reads, i - 1, read))
                Py_CLEAR(reads);
        }
        *place = PyList_Size(all->steps);
        if (!reads || !append_new(&all->steps, Py_BuildValue("(ON)", PyTuple_GetItem(part, 0), reads)))
            return 0;
    } else {
        *place = ~PyList_Size(all->inputs);
        if (PyList_Append(all->inputs, part))
            return 0;
    }
    if (all->count == MAX_NODES)
        return PyErr_Format(PyExc_ValueError, "an expression is past its limit"), 0;
    all->seen[all->count] = part;
    all->places[all->count++] = *place;
    return 1;
}

// A node's steps as a tuple, each after all that it reads, and a list of its inputs.
static PyObject *flatten(PyObject *module, PyObject *node)
{
    (void)module;
    Flattening all;
    Py_ssize_t place;
    all.count = 0;
    all.steps = PyList_New(0);
    all.inputs = PyList_New(0);
    int is_whole = all.steps && all.inputs && flatten_part(&all, node, &place);
    PyObject *result = is_whole ? Py_BuildValue("(NO)", PyList_AsTuple(all.steps), all.inputs) : NULL;
    Py_XDECREF(all.steps);
    Py_XDECREF(all.inputs);
    return result;
}
