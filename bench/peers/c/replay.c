/* The floor for a graph: its launches, whose arguments are already set, from plain C. */
#include <CL/cl.h>

cl_int launch_each(cl_command_queue queue, const cl_kernel *kernels, const size_t *const *sizes,
                   const size_t *const *groups, int count) {
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < count && !code; i++)
        code = clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, sizes[i], groups[i], 0, NULL, NULL);
    return code;
}
