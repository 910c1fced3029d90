// A C program that embeds CPython and calls pycompute in "code" mode, so that failures arrive as OpenCL codes.
// It hands in a queue and a buffer of its own, and takes a result's cl_mem back.
//
//     cc embed.c $(python3-config --includes --ldflags --embed) -lOpenCL -o embed
//     ./embed "$(which python3)"
//
// The argument is the Python that has pycompute installed, which may be that of a virtual environment.

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdio.h>

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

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

// Reads a property under the error policy, and passes a failure on. Takes over the reference.
static PyObject *get_info(PyObject *object, const char *name)
{
    PyObject *value = CALL(object, "get_info", "s", name);
    Py_DECREF(object);
    return value;
}

// Wraps a handle of this program's as a pycompute.Queue or the like, which takes a reference of its own.
static PyObject *wrap(const char *class_name, void *handle)
{
    PyObject *class = must(PyObject_GetAttrString(pc, class_name));
    PyObject *wrapper = CALL(class, "from_int_ptr", "N", must(PyLong_FromVoidPtr(handle)));
    Py_DECREF(class);
    return wrapper;
}

// Runs Python on this program's queue and buffer. Returns a vector, or a failure.
static PyObject *enqueue_lookups(cl_command_queue queue, cl_mem indices)
{
    const char *script = "table = pc.asvector([10, 20, 30], 'int32', on=queue)\n"
                         "found = pc.transform(pc.asvector(indices, 'int32', on=queue), lambda i: table[i])\n";
    PyObject *names = must(Py_BuildValue("{sOsNsN}", "pc", pc, "queue", wrap("Queue", queue), "indices",
                                         wrap("Buffer", indices)));
    Py_DECREF(must(PyRun_String(script, Py_file_input, names, names)));
    PyObject *found = must(PyMapping_GetItemString(names, "found"));
    Py_DECREF(names);
    return found;
}

// Looks three indices up in a table, and reads the result with OpenCL's own calls.
static long look_up(const char *step, cl_command_queue queue, cl_mem buffer, const cl_int indices[3])
{
    cl_int values[3];
    cl_int code = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof values, indices, 0, NULL, NULL);
    if (code != CL_SUCCESS)
        return code;

    // A bad index is found on the device, after transform has returned. pc.wait turns it into a failure.
    PyObject *found = CALL(pc, "wait", "(N)", enqueue_lookups(queue, buffer));
    PyObject *offset = CALL(found, "get_info", "s", "offset");
    Py_INCREF(found);
    PyObject *handle = get_info(get_info(found, "buffer"), "int_ptr");
    Py_INCREF(handle);
    code = report(step, handle);
    cl_mem result = code == CL_SUCCESS ? PyLong_AsVoidPtr(handle) : NULL;
    size_t start = result ? PyLong_AsSize_t(offset) : 0;
    if (result)
        clRetainMemObject(result); // the handle is the vector's until now
    Py_DECREF(handle);
    Py_DECREF(offset);
    Py_DECREF(found);
    if (!result)
        return code;

    code = clEnqueueReadBuffer(queue, result, CL_TRUE, start, sizeof values, values, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        printf("found: %d %d %d\n", values[0], values[1], values[2]);
    clReleaseMemObject(result);
    return code;
}

static long share_own_objects(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int code;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        puts("the system's loader lists no device to share");
        return 0;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    if (!context)
        return code;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    cl_mem buffer = queue ? clCreateBuffer(context, CL_MEM_READ_WRITE, 3 * sizeof(cl_int), NULL, &code) : NULL;
    if (buffer) {
        look_up("bad index", queue, buffer, (cl_int[]){0, 7, 1});
        code = look_up("good indices", queue, buffer, (cl_int[]){2, 0, 1});
        clReleaseMemObject(buffer);
    }
    if (queue)
        clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return code;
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
    code |= share_own_objects();

    Py_DECREF(pc);
    return Py_FinalizeEx() < 0 || code != 0;
}
