#include "runtime.hpp"

// Never destroyed: the driver may be gone by the time that this library is unloaded.
static compute::command_queue *shared_queue;

compute::command_queue &queue() { return *shared_queue; }

void finish() { queue().finish(); }

const char *peer_open(void *opencl_queue, const char *) {
    return guarded([&] { shared_queue = new compute::command_queue(static_cast<cl_command_queue>(opencl_queue)); });
}
