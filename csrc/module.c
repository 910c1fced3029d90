// The extension's entry point, which adds what cffi does not make.

static PyMethodDef functions[] = {
    {"register", (PyCFunction)(void (*)(void))register_objects, METH_VARARGS | METH_KEYWORDS, NULL},
    {"keep_until", keep_until_from_python, METH_VARARGS, NULL},
    {"own_event", own_event_from_python, METH_O, NULL},
    {"sweep", sweep_from_python, METH_O, NULL},
    {"block", FAST_METHOD(block)},
    {"expect_long_wait", expect_long_wait, METH_NOARGS, NULL},
    {"has_open_user_event", has_open_user_event_from_python, METH_NOARGS, NULL},
    {"read_small", FAST_METHOD(read_small)},
    {"allocate", FAST_METHOD(allocate_from_python)},
    {"make_vector", FAST_METHOD(make_vector)},
    {"make_slice", FAST_METHOD(make_slice)},
    {"make_zip", make_zip, METH_O, NULL},
    {"add_step", FAST_METHOD(add_step)},
    {"flatten", flatten, METH_O, NULL},
    {"take_fault_word", take_fault_word, METH_O, NULL},
    {"pass_on_hazards", pass_on_from_python, METH_VARARGS, NULL},
    {"close_hazard", close_from_python, METH_VARARGS, NULL},
    {"retire_hazards", retire_from_python, METH_O, NULL},
    {"run_plan", FAST_METHOD(run_plan)},
    {"launch_plan", FAST_METHOD(launch_plan)},
    {NULL, NULL, 0, NULL},
};

static int add_members(PyObject *module)
{
    add_native_type(module);
    add_launcher_type(module);
    add_kernel_types(module);
    add_storage_type(module);
    add_pool_type(module);
    return !PyErr_Occurred() && PyModule_AddFunctions(module, functions) == 0;
}

// cffi has no hook at the start of a module, so the entry point that it writes below is renamed, and wrapped.
PyMODINIT_FUNC pc_start_cffi(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = pc_start_cffi();
    if (module && !(prepare_objects() && add_members(module)))
        Py_CLEAR(module);
    return module;
}

#define PyInit__native pc_start_cffi
