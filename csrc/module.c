// The extension's entry point, which adds what cffi does not make.

static PyMethodDef functions[] = {
    {"prepare_recall", prepare_recall, METH_VARARGS, NULL},
    {"recall", (PyCFunction)(void (*)(void))recall, METH_FASTCALL, NULL},
    {"resend", (PyCFunction)(void (*)(void))resend, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static int add_functions(PyObject *module)
{
    return intern_names() && PyModule_AddFunctions(module, functions) == 0;
}

// cffi has no hook at the start of a module, so the entry point that it writes below is renamed, and wrapped.
PyMODINIT_FUNC pc_start_cffi(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = pc_start_cffi();
    if (module && !(add_types(module) && add_functions(module)))
        Py_CLEAR(module);
    return module;
}

#define PyInit__native pc_start_cffi
