// Passes a call's hazard on to the storages that it writes, and retires those of calls that have ended well.
// pycompute/memory/hazards.py explains the scheme, and settles a hazard that has an error.

// The first items of a `FaultWord`.
enum { WORD_HANDLE, WORD_ADDRESS, WORD_COPY };
#define SPARE_WORDS_KEPT 1024
#define WORD_ITEM(word, item) PyLong_AsVoidPtr(PyTuple_GetItem(word, item))

static PyObject *take_fault_word(PyObject *module, PyObject *queue)
{
    (void)module;
    PyObject *spare = PyObject_GetAttr(queue, names._fault_words);
    if (!spare)
        return NULL;
    Py_ssize_t count = PyList_Size(spare);
    PyObject *word = count ? Py_NewRef(PyList_GetItem(spare, count - 1)) : NULL;
    if (word && PySequence_DelItem(spare, count - 1))
        Py_CLEAR(word);
    Py_DECREF(spare);
    return count ? word : PyObject_CallFunctionObjArgs(python.new_fault_word, queue, NULL);
}

static int is_settled(PyObject *hazard)
{
    return SLOT(hazard, is_settled) == Py_True;
}

static int is_harmless(PyObject *hazard)
{
    return !hazard || hazard == Py_None || (is_settled(hazard) && SLOT(hazard, error) == Py_None);
}

// Intel's driver gives a command that it has skipped the status CL_COMPLETE, and only a wait shows the failure.
static cl_int outcome_of(PyObject *event)
{
    cl_int status = pc_event_status(HANDLE_OF(event));
    return status == CL_COMPLETE ? pc_wait(HANDLE_OF(event)) : status;
}

// The word serves another call if it `is_unused`: still zero, with its read at an end.
static int close_hazard(PyObject *hazard, int is_unused)
{
    PyObject *spare = SLOT(hazard, spare_words), *word = SLOT(hazard, word);
    replace(&SLOT(hazard, is_settled), Py_NewRef(Py_True));
    int failed = is_unused && word != Py_None && PyList_Size(spare) < SPARE_WORDS_KEPT && PyList_Append(spare, word);
    replace(&SLOT(hazard, word), Py_NewRef(Py_None));
    replace(&SLOT(hazard, spare_words), Py_NewRef(Py_None));
    replace(&SLOT(hazard, events), PyTuple_New(0));
    replace(&SLOT(hazard, causes), PyTuple_New(0));
    return !failed;
}

// Gives 1 if the hazard is settled, 0 if its call is pending, and -1 for an exception.
static int settle_if_ended(PyObject *hazard)
{
    if (is_settled(hazard))
        return 1;
    PyObject *events = SLOT(hazard, events), *causes = SLOT(hazard, causes), *word = SLOT(hazard, word);
    int is_clean = 1;
    for (Py_ssize_t i = PyList_Size(events) - 1; i >= 0; i--) {
        uintptr_t event = HANDLE_OF(PyList_GetItem(events, i));
        if (!pc_event_ended(event))
            return 0;
        is_clean &= pc_wait(event) == CL_SUCCESS;
    }
    for (Py_ssize_t i = 0; i < PyList_Size(causes); i++)
        is_clean &= is_harmless(PyList_GetItem(causes, i));
    if (!is_clean || (word != Py_None && *(cl_uint *)WORD_ITEM(word, WORD_ADDRESS)))
        return dropped(PyObject_CallMethodObjArgs(hazard, names.settle, NULL)) ? 1 : -1;
    return close_hazard(hazard, 1) ? 1 : -1;
}

// Settling a queue's older hazards keeps the chain behind a new one as short as the pending work.
static int retire(PyObject *pending, Py_ssize_t kept)
{
    int settled = 1;
    while (settled > 0 && PySequence_Size(pending) > kept) {
        PyObject *first = PySequence_GetItem(pending, 0);
        settled = !first ? -1 : is_settled(first) ? 1 | PySequence_DelItem(pending, 0) : settle_if_ended(first);
        Py_XDECREF(first);
    }
    return settled >= 0;
}

// Enqueues the word's copy to the host. A graph's word has no copy of its own, so it uses that of a spare
// `host_word`, and is cleared for the next run.
static int read_fault_word(PyObject *hazard, PyObject *queue, PyObject *event, PyObject *word)
{
    static const cl_uint zero;
    int is_graphs = !WORD_ITEM(word, WORD_ADDRESS);
    PyObject *host_word = is_graphs ? take_fault_word(NULL, queue) : Py_NewRef(word);
    if (!host_word)
        return 0;
    cl_command_queue handle = (cl_command_queue)HANDLE_OF(queue);
    cl_event after = (cl_event)HANDLE_OF(event), read = NULL, cleared = NULL;
    cl_mem memory = WORD_ITEM(word, WORD_HANDLE);
    void *host = WORD_ITEM(host_word, WORD_ADDRESS);
    cl_uint waits = !((Native *)queue)->in_order;
    PyThreadState *thread = may_wait_for_a_thread() ? PyEval_SaveThread() : NULL;
    cl_int code = clEnqueueReadBuffer(handle, memory, CL_FALSE, 0, sizeof zero, host, waits, waits ? &after : NULL, &read);
    if (code == CL_SUCCESS && is_graphs)
        code = clEnqueueWriteBuffer(handle, memory, CL_FALSE, 0, sizeof zero, &zero, 1, &read, &cleared);
    if (thread)
        PyEval_RestoreThread(thread);
    replace(&SLOT(hazard, word), host_word);
    if (read)
        keep_until((uintptr_t)read, PyTuple_GetItem(host_word, WORD_COPY));
    int done = (!read || append_new(&SLOT(hazard, events), wrap_event(read))) &&
               (!cleared || append_new(&SLOT(hazard, events), wrap_event(cleared)));
    if (done && code != CL_SUCCESS)
        return dropped(PyObject_CallMethod(hazard, "fail", "is", code, read ? "clEnqueueWriteBuffer" : "clEnqueueReadBuffer"));
    return done;
}

// Takes over the reference to `causes`.
static PyObject *new_hazard(PyObject *queue, PyObject *event, PyObject *causes)
{
    PyObject *hazard = causes ? PyType_GenericAlloc((PyTypeObject *)python.hazard_type, 0) : NULL;
    if (!hazard) {
        Py_XDECREF(causes);
        return NULL;
    }
    SLOT(hazard, causes) = causes;
    SLOT(hazard, word) = Py_NewRef(Py_None);
    SLOT(hazard, error) = Py_NewRef(Py_None);
    SLOT(hazard, is_settled) = Py_NewRef(Py_False);
    if (!append_new(&SLOT(hazard, events), own_event(event)) ||
        !(SLOT(hazard, spare_words) = PyObject_GetAttr(queue, names._fault_words)))
        Py_CLEAR(hazard);
    return hazard;
}

static int add_cause(PyObject *causes, PyObject *cause)
{
    return is_harmless(cause) || PySequence_Contains(causes, cause) || !PyList_Append(causes, cause);
}

// A new reference to the hazard of a call, or to None. Only a call that adds a risk gets one of its own.
static PyObject *hazard_of_call(const Outcome *call, PyObject *pending)
{
    PyObject *causes = PyList_New(0);
    for (Py_ssize_t i = 0; causes && i < PyList_Size(call->storages); i++)
        if (call->uses[i] & READS && !add_cause(causes, STORAGE_AT(call->storages, i)->hazard))
            Py_CLEAR(causes);
    Py_ssize_t wait_count = call->given ? PyList_Size(call->given) : 0, ended = 0;
    for (Py_ssize_t i = 0; causes && i < wait_count; i++) {
        PyObject *event = PyList_GetItem(call->given, i);
        if (HAS_TYPE(event, python.event_type) && !add_cause(causes, SLOT(event, _cause)))
            Py_CLEAR(causes);
    }
    while (ended < wait_count && outcome_of(PyList_GetItem(call->given, ended)) == CL_COMPLETE)
        ended++;
    if (causes && !call->word && ended == wait_count && PyList_Size(causes) < 2) {
        replace(&causes, Py_NewRef(PyList_Size(causes) ? PyList_GetItem(causes, 0) : Py_None));
        return causes;
    }
    PyObject *hazard = new_hazard(call->queue, call->event, causes);
    int done = hazard != NULL;
    // A driver need not fail a command for an event that had failed before.
    for (Py_ssize_t i = ended; done && i < wait_count; i++)
        if (outcome_of(PyList_GetItem(call->given, i)) < 0)
            done = append_new(&SLOT(hazard, events), own_event(PyList_GetItem(call->given, i)));
    if (done && call->word) {
        SLOT(hazard, sites) = Py_NewRef(call->sites);
        done = (SLOT(hazard, call) = PyObject_CallNoArgs(python.outermost_algorithm)) &&
               (SLOT(hazard, unseen) = PyObject_GetAttr(call->queue, names._unseen_faults)) &&
               read_fault_word(hazard, call->queue, call->event, call->word);
    }
    if (!done || !dropped(PyObject_CallMethodObjArgs(pending, names.append, hazard, NULL)))
        Py_CLEAR(hazard);
    return hazard;
}

static int give_hazard(const Outcome *call, Storage *storage, char use, PyObject *hazard, PyObject *pending)
{
    PyObject *old = is_harmless(storage->hazard) ? NULL : storage->hazard;
    if (use & OVERWRITES && (use & NEW || !(use & READS))) {
        storage->reports_once = 0;
    } else if (!(use & WRITES) || use & ORDERS_ONLY || hazard == Py_None) {
        hazard = old;
    } else if (!old) {
        storage->reports_once = 1;
    } else if (!(use & READS) && old != hazard) {
        PyObject *both = new_hazard(call->queue, call->event, Py_BuildValue("[OO]", old, hazard));
        if (both)
            replace(&storage->hazard, both);
        return both && dropped(PyObject_CallMethodObjArgs(pending, names.append, both, NULL));
    }
    replace(&storage->hazard, hazard == Py_None ? NULL : Py_XNewRef(hazard));
    return 1;
}

// No Python of ours runs until every storage has the hazard, so Ctrl-C cannot lose it.
static int pass_on_hazards(const Outcome *call)
{
#define X(name) offsets.name = slot_offset(python.hazard_type, #name);
    if (!offsets.causes) {
        HAZARD_SLOTS(X)
        offsets._cause = slot_offset(python.event_type, "_cause");
    }
#undef X
    PyObject *pending = PyObject_GetAttr(call->queue, names._hazards);
    PyObject *hazard = pending ? hazard_of_call(call, pending) : NULL;
    int done = hazard && (hazard == Py_None || !PyObject_SetAttr(call->event, names._hazard, hazard));
    for (Py_ssize_t i = 0; done && i < PyList_Size(call->storages); i++)
        done = give_hazard(call, STORAGE_AT(call->storages, i), call->uses[i], hazard, pending);
    done = done && retire(pending, 1);
    // Nothing else would settle an input's hazard if no call follows on the queue that it came from.
    if (done && hazard != Py_None && !call->word)
        done = settle_if_ended(hazard) >= 0;
    Py_XDECREF(hazard);
    Py_XDECREF(pending);
    return done;
}

static PyObject *close_from_python(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *hazard;
    int is_unused;
    if (!PyArg_ParseTuple(args, "O!p", python.hazard_type, &hazard, &is_unused))
        return NULL;
    return close_hazard(hazard, is_unused) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *retire_from_python(PyObject *module, PyObject *pending)
{
    (void)module;
    return retire(pending, 0) ? Py_NewRef(Py_None) : NULL;
}

// (queue, event, storages, uses, waits, word, sites)
static PyObject *pass_on_from_python(PyObject *module, PyObject *args)
{
    (void)module;
    Outcome call;
    PyObject *uses;
    if (!PyArg_ParseTuple(args, "O!O!O!SO!OO", native_type, &call.queue, python.event_type, &call.event, &PyList_Type,
                          &call.storages, &uses, &PyList_Type, &call.given, &call.word, &call.sites))
        return NULL;
    call.uses = PyBytes_AsString(uses);
    call.word = call.word == Py_None ? NULL : call.word;
    return pass_on_hazards(&call) ? Py_NewRef(Py_None) : NULL;
}
