/* The floor for the overhead benchmarks: the same OpenCL calls with no Python between them. */
#include <CL/cl.h>

/* Launches the kernel of test_overhead.py `times` times, setting every argument and taking an event. */
cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t size, cl_mem x, cl_mem y, float a, float b,
              int times) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < times && !code; i++) {
        cl_event event;
        code = clSetKernelArg(kernel, 0, sizeof x, &x);
        if (!code) code = clSetKernelArg(kernel, 1, sizeof y, &y);
        if (!code) code = clSetKernelArg(kernel, 2, sizeof a, &a);
        if (!code) code = clSetKernelArg(kernel, 3, sizeof b, &b);
        if (!code) code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &event);
        if (!code) code = clReleaseEvent(event);
    }
    return code;
}

/* The same after `launch`, with no event, setting only the last argument: to 0, 1, 2 and so on. */
cl_int launch_bound(cl_command_queue queue, cl_kernel kernel, size_t size, int times) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < times && !code; i++) {
        float b = (float)i;
        code = clSetKernelArg(kernel, 3, sizeof b, &b);
        if (!code) code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
    }
    return code;
}

cl_int upload(cl_command_queue queue, cl_mem memory, const void *host, size_t bytes) {
    return clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
}

cl_int download(cl_command_queue queue, cl_mem memory, void *host, size_t bytes) {
    return clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
}
