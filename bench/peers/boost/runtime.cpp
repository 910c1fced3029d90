#include "runtime.hpp"

#include <list>

// Never destroyed: the driver may be gone by the time that this library is unloaded.
static compute::command_queue *shared_queue;
static std::list<compute::buffer> buffers;

compute::command_queue &queue() { return *shared_queue; }

void finish() { queue().finish(); }

const char *peer_open(void *opencl_queue, const char *) {
    return guarded([&] { shared_queue = new compute::command_queue(static_cast<cl_command_queue>(opencl_queue)); });
}

const char *peer_allocate(void **memory, size_t bytes) {
    return guarded([&] { *memory = &buffers.emplace_back(queue().get_context(), bytes); });
}

const char *peer_free_all() {
    return guarded([] { buffers.clear(); });
}

const char *peer_upload(void *memory, const void *host, size_t bytes) {
    return guarded([&] {
        queue().enqueue_write_buffer(buffer(memory), 0, bytes, host);
        finish();
    });
}

const char *peer_download(void *host, void *memory, size_t bytes) {
    return guarded([&] { queue().enqueue_read_buffer(buffer(memory), 0, bytes, host); });
}

const char *peer_copy(void *to, void *from, size_t bytes) {
    return guarded([&] { queue().enqueue_copy_buffer(buffer(from), buffer(to), 0, 0, bytes).wait(); });
}

const char *peer_fill(void *memory, size_t byte, size_t bytes) {
    cl_uchar pattern = static_cast<cl_uchar>(byte);
    return guarded([&] { queue().enqueue_fill_buffer(buffer(memory), &pattern, 1, 0, bytes).wait(); });
}
