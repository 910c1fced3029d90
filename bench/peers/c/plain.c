/* The floor for the overhead benchmarks: the same OpenCL calls with no Python between them. */
#include <CL/cl.h>

/* These launch the kernel of launches.py. Its scalar `a` grows by one from each launch to the next. */

cl_int set_arguments(const cl_kernel *kernels, int count, const cl_mem *x_and_y, cl_uint a, cl_uint b) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < count && !code; i++, a++) {
        code = clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &x_and_y[0]);
        if (!code) code = clSetKernelArg(kernels[i], 1, sizeof(cl_mem), &x_and_y[1]);
        if (!code) code = clSetKernelArg(kernels[i], 2, sizeof a, &a);
        if (!code) code = clSetKernelArg(kernels[i], 3, sizeof b, &b);
    }
    return code;
}

/* Sets every argument and takes an event, as a call from Python does. */
cl_int launch(cl_command_queue queue, const cl_kernel *kernel, size_t size, const cl_mem *x_and_y, cl_uint a,
              cl_uint b, int count) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < count && !code; i++, a++) {
        cl_event event;
        code = set_arguments(kernel, 1, x_and_y, a, b);
        if (!code) code = clEnqueueNDRangeKernel(queue, *kernel, 1, NULL, &size, NULL, 0, NULL, &event);
        if (!code) code = clReleaseEvent(event);
    }
    return code;
}

/* Sets only `a`, and takes no event. */
cl_int launch_bound(cl_command_queue queue, const cl_kernel *kernel, size_t size, cl_uint a, int count) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < count && !code; i++, a++) {
        code = clSetKernelArg(*kernel, 2, sizeof a, &a);
        if (!code) code = clEnqueueNDRangeKernel(queue, *kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
    }
    return code;
}

/* The floor for a graph: each launch has its own kernel object, whose arguments are already set. */
cl_int launch_each(cl_command_queue queue, const cl_kernel *kernels, size_t size, int count) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < count && !code; i++)
        code = clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &size, NULL, 0, NULL, NULL);
    return code;
}

cl_int upload(cl_command_queue queue, cl_mem memory, const void *host, size_t bytes) {
    return clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
}

cl_int download(cl_command_queue queue, cl_mem memory, void *host, size_t bytes) {
    return clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
}
