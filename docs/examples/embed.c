// A C program that embeds CPython and calls pycompute in "code" mode, so that failures arrive as OpenCL codes.
//
//     cc embed.c $(python3-config --includes --ldflags --embed) -o embed
//     ./embed "$(which python3)"
//
// The argument is the Python that has pycompute installed, which may be that of a virtual environment.

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdio.h>

static PyObject *pc;

// In "code" mode a failed pycompute call returns an object too, so NULL means a fault of Python's own.
static PyObject *must(PyObject *object)
{
    if (!object) {
        PyErr_Print();
        exit(1);
    }
    return object;
}

#define CALL(object, ...) must(PyObject_CallMethod(object, __VA_ARGS__))

// Prints a result's status, and the error if there is one. Takes over the reference.
static long report(const char *step, PyObject *result)
{
    PyObject *status = CALL(pc, "status", "(O)", result);
    long code = PyLong_AsLong(status);
    printf("%s: %ld\n", step, code);
    if (code) {
        PyObject *error = must(PyObject_GetAttrString(result, "error"));
        PyObject_Print(error, stdout, Py_PRINT_RAW);
        putchar('\n');
        Py_DECREF(error);
    }
    Py_DECREF(status);
    Py_DECREF(result);
    return code;
}

// Runs the kernel "scale" over floats, in place. A failure passes down the chain, so only the end is checked.
static PyObject *run(const char *source, float *values, Py_ssize_t count)
{
    Py_ssize_t nbytes = count * sizeof *values;
    PyObject *host = must(PyMemoryView_FromMemory((char *)values, nbytes, PyBUF_WRITE));
    PyObject *context = CALL(pc, "default_context", NULL);
    PyObject *queue = CALL(pc, "default_queue", NULL);
    PyObject *buffer = CALL(pc, "Buffer", "On", context, nbytes);
    PyObject *program = CALL(pc, "Program", "Os", context, source);
    PyObject *built = CALL(program, "build", NULL);
    PyObject *kernel = CALL(built, "kernel", "s", "scale");

    // A failure reaches the next command through wait_for.
    PyObject *event = CALL(queue, "write", "OO", buffer, host);
    PyObject *read = must(PyObject_GetAttrString(queue, "read"));
    PyObject *commands[] = {kernel, read};
    PyObject *arguments[] = {must(Py_BuildValue("OnOO", queue, count, Py_None, buffer)),
                             must(Py_BuildValue("OO", buffer, host))};
    for (int i = 0; i < 2; i++) {
        PyObject *keywords = must(Py_BuildValue("{sN}", "wait_for", event));
        event = must(PyObject_Call(commands[i], arguments[i], keywords));
        Py_DECREF(keywords);
    }

    PyObject *used[] = {host, context, queue, buffer, program, built, kernel, read, arguments[0], arguments[1]};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        Py_DECREF(used[i]);
    return event;
}

static void start_python(const char *executable)
{
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    PyStatus status = PyConfig_SetBytesString(&config, &config.program_name, executable);
    if (!PyStatus_Exception(status))
        status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
}

int main(int argc, char **argv)
{
    start_python(argc > 1 ? argv[1] : "python3");
    pc = must(PyImport_ImportModule("pycompute"));
    Py_DECREF(CALL(pc, "set_error_policy", "s", "code"));

    const char *bad = "kernel void scale(global float *x) { x[get_global_id(0)] *= misspelt; }";
    const char *good = "kernel void scale(global float *x) { x[get_global_id(0)] *= 2; }";
    float values[] = {1, 2, 3};
    report("bad kernel", run(bad, values, 3));
    report("four petabytes", CALL(pc, "empty", "Ls", 1LL << 50, "float32"));
    long code = report("good kernel", run(good, values, 3));
    printf("values: %g %g %g\n", values[0], values[1], values[2]);

    Py_DECREF(pc);
    return Py_FinalizeEx() < 0 || code != 0;
}
