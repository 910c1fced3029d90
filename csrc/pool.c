// A context's idle buffers. The GIL guards them: a block leaves the array before any Python can run.

#define MAX_IDLE_BLOCKS 1024
#define SMALLEST_BLOCK 512
// The pool grows only while all that it holds is within this multiple of its recent peak, or this slack.
#define HELD_PER_PEAK 3
#define SLACK_BYTES (16 << 20)
// "Recent" is this window of allocations and the one before it.
#define WINDOW 4096

typedef struct {
    PyObject *buffer;
    uint64_t size;
    Order order;
} Block;

typedef struct {
    PyObject_HEAD
    Block *idle; // the longest idle first
    Py_ssize_t count;
    unsigned long long idle_bytes, in_use, peak, limit, largest;
    uint64_t window_peak, earlier_peak, allocations;
} Pool;

static PyTypeObject *pool_type;

static Block remove_block(Pool *pool, Py_ssize_t place)
{
    Block block = pool->idle[place];
    memmove(pool->idle + place, pool->idle + place + 1, (size_t)(--pool->count - place) * sizeof block);
    pool->idle_bytes -= block.size;
    return block;
}

static void free_block(Block block)
{
    clear_order(&block.order);
    Py_XDECREF(block.buffer);
}

static void shrink(Pool *pool, uint64_t bytes, Py_ssize_t blocks)
{
    while (pool->count && (pool->idle_bytes > bytes || pool->count > blocks))
        free_block(remove_block(pool, 0));
}

// The idle bytes that the pool may keep once `added` more are in use.
static uint64_t allowance(const Pool *pool, uint64_t added)
{
    uint64_t now = pool->in_use + added;
    uint64_t peak = pool->window_peak > pool->earlier_peak ? pool->window_peak : pool->earlier_peak;
    return HELD_PER_PEAK * (peak > now ? peak : now) + SLACK_BYTES - now;
}

// Whether a use on `queue` needs no wait on another queue's work.
static int is_free_for(const Order *order, PyObject *queue)
{
    for (Py_ssize_t i = 0; i < count_others(order); i++)
        if (!pc_event_ended(HANDLE_OF(OTHER_EVENT(order, i))))
            return 0;
    return !order->last || follows(queue, order->home) || pc_event_ended(HANDLE_OF(order->last));
}

// The place of the latest free block of `least` to `most` bytes, or -1.
static Py_ssize_t find_block(const Pool *pool, PyObject *queue, uint64_t least, uint64_t most)
{
    Py_ssize_t place = pool->count - 1;
    for (; place >= 0; place--) {
        const Block *block = &pool->idle[place];
        if (block->size >= least && block->size <= most && is_free_for(&block->order, queue))
            break;
    }
    return place;
}

// 64 sizes for each power of two waste at most 1.6%.
static uint64_t block_size(const Pool *pool, uint64_t nbytes)
{
    uint64_t step = SMALLEST_BLOCK;
    while (step * 128 <= nbytes && step < (uint64_t)1 << 56)
        step *= 2;
    uint64_t size = (nbytes + step - 1) & ~(step - 1);
    return size > pool->largest || size < nbytes ? nbytes : size;
}

// Leaves `buffer` NULL if it fails.
static Block take_block(Pool *pool, PyObject *queue, uint64_t size)
{
    Py_ssize_t place = find_block(pool, queue, size, size);
    // Before it frees a block to make another, it takes one that is somewhat too large.
    if (place < 0 && pool->idle_bytes > allowance(pool, size))
        place = find_block(pool, queue, size, size + size / 2);
    if (place >= 0) {
        Block block = remove_block(pool, place);
        Order old = block.order;
        block.order = (Order){Py_NewRef(queue), old.last && follows(queue, old.home) ? Py_NewRef(old.last) : NULL, NULL};
        clear_order(&old);
        return block;
    }
    shrink(pool, allowance(pool, size), MAX_IDLE_BLOCKS);
    Block block = {NULL, size, {NULL, NULL, NULL}};
    PyObject *made = PyObject_CallMethod((PyObject *)pool, "_new_block", "OK", queue, (unsigned long long)size);
    if (made) {
        PyObject *first_use = PyTuple_GetItem(made, 1);
        block.buffer = Py_NewRef(PyTuple_GetItem(made, 0));
        block.order = (Order){Py_NewRef(queue), first_use == Py_None ? NULL : Py_NewRef(first_use), NULL};
        Py_DECREF(made);
    }
    return block;
}

static void count_allocation(Pool *pool, uint64_t size)
{
    pool->in_use += size;
    pool->peak = pool->in_use > pool->peak ? pool->in_use : pool->peak;
    pool->window_peak = pool->in_use > pool->window_peak ? pool->in_use : pool->window_peak;
    if (++pool->allocations % WINDOW)
        return;
    pool->earlier_peak = pool->window_peak;
    pool->window_peak = pool->in_use;
    shrink(pool, allowance(pool, 0), MAX_IDLE_BLOCKS);
}

// A storage whose first use is ordered after the last command on its memory.
static PyObject *allocate(PyObject *queue, uint64_t nbytes)
{
    Storage *storage = (Storage *)PyType_GenericAlloc((PyTypeObject *)python.storage_type, 0);
    if (!storage)
        return NULL;
    storage->context_ptr = ((Native *)queue)->runs_in;
    PyObject *pool = (storage->context = PyObject_GetAttr(queue, names.context))
                         ? PyObject_GetAttr(storage->context, names.pool) : NULL;
    if (pool && nbytes) {
        Block block = take_block((Pool *)pool, queue, block_size((Pool *)pool, nbytes));
        if (block.buffer) {
            storage->memory = block.buffer;
            storage->order = block.order;
            storage->handle = storage->root = HANDLE_OF(block.buffer);
            storage->nbytes = nbytes;
            storage->block_bytes = block.size;
            storage->pool = Py_NewRef(pool);
            count_allocation((Pool *)pool, block.size);
        }
    }
    Py_XDECREF(pool);
    if (PyErr_Occurred()) {
        Py_DECREF(storage);
        return NULL;
    }
    return (PyObject *)storage;
}

// A graph that is being recorded takes the pool's place for its own temporaries.
static void return_to_pool(Storage *storage)
{
    if (!storage->pool || storage->pool == Py_None || state != OPEN)
        return;
    if (!IS_INSTANCE(storage->pool, pool_type)) {
        dropped(PyObject_CallMethod(storage->pool, "_take_back", "O", storage));
        return;
    }
    Pool *pool = (Pool *)storage->pool;
    Block block = {storage->memory, storage->block_bytes, storage->order};
    storage->pool = storage->memory = NULL;
    storage->order = (Order){NULL, NULL, NULL};
    pool->in_use -= block.size;
    if (block.size <= pool->limit)
        shrink(pool, pool->limit - block.size, MAX_IDLE_BLOCKS - 1);
    if (!pool->idle)
        pool->idle = PyMem_Malloc(MAX_IDLE_BLOCKS * sizeof(Block));
    if (block.size > pool->limit || !pool->idle) {
        free_block(block);
    } else {
        pool->idle[pool->count++] = block;
        pool->idle_bytes += block.size;
    }
    Py_DECREF(pool);
}

static PyObject *allocate_from_python(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 2 || !IS_INSTANCE(args[0], native_type))
        return PyErr_Format(PyExc_TypeError, "allocate needs a queue and a size");
    uint64_t nbytes = PyLong_AsUnsignedLongLong(args[1]);
    return PyErr_Occurred() ? NULL : allocate(args[0], nbytes);
}

static int pool_clear(PyObject *self)
{
    shrink((Pool *)self, 0, 0);
    return 0;
}

static PyObject *pool_trim(PyObject *self, PyObject *unused)
{
    (void)unused;
    pool_clear(self);
    Py_RETURN_NONE;
}

static int pool_traverse(PyObject *self, visitproc visit, void *arg)
{
    const Pool *pool = (Pool *)self;
    Py_VISIT(Py_TYPE(self));
    int result = 0;
    for (Py_ssize_t i = 0; !result && i < pool->count; i++)
        result = visit_order(&pool->idle[i].order, visit, arg);
    return result;
}

static void pool_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    pool_clear(self);
    PyMem_Free(((Pool *)self)->idle);
    free_object(self);
}

static void add_pool_type(PyObject *module)
{
    static PyMemberDef members[] = {
        {"_idle_blocks", T_PYSSIZET, offsetof(Pool, count), READONLY, NULL},
        {"_idle_bytes", T_ULONGLONG, offsetof(Pool, idle_bytes), READONLY, NULL},
        {"_in_use", T_ULONGLONG, offsetof(Pool, in_use), 0, NULL},
        {"_peak", T_ULONGLONG, offsetof(Pool, peak), 0, NULL},
        {"_limit", T_ULONGLONG, offsetof(Pool, limit), 0, NULL},
        {"_largest", T_ULONGLONG, offsetof(Pool, largest), 0, NULL},
        {NULL, 0, 0, 0, NULL},
    };
    static PyMethodDef methods[] = {{"_trim", pool_trim, METH_NOARGS, NULL}, {NULL, NULL, 0, NULL}};
    PyType_Slot slots[] = {{Py_tp_dealloc, pool_dealloc}, {Py_tp_traverse, pool_traverse}, {Py_tp_clear, pool_clear},
                           {Py_tp_members, members},      {Py_tp_methods, methods},        {0, NULL}};
    pool_type = add_type(module, "pycompute._native.NativePool", sizeof(Pool), Py_TPFLAGS_HAVE_GC, NULL, slots);
}
