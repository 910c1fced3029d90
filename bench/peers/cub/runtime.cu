#include "runtime.cuh"

#include <vector>

Scratch scratch;
void *host_value;
static std::vector<void *> blocks;

void finish() { check(cudaStreamSynchronize(0)); }

void *allocate(size_t bytes) {
    void *memory;
    check(cudaMalloc(&memory, bytes ? bytes : 1));
    blocks.push_back(memory);
    return memory;
}

static void select_device(const std::string &name) {
    int count;
    check(cudaGetDeviceCount(&count));
    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;
        check(cudaGetDeviceProperties(&properties, device));
        if (name == properties.name) return check(cudaSetDevice(device));
    }
    throw std::runtime_error("CUDA lists no " + name);
}

const char *peer_open(void *, const char *device_name) {
    return guarded([&] {
        select_device(device_name);
        check(cudaMallocHost(&host_value, sizeof(Call::result)));
    });
}

extern "C" int peer_version() { return CUB_VERSION; }

// CUDA cannot use OpenCL's memory, so this peer has its own. All of these block.
extern "C" {

const char *peer_allocate_pinned(void **memory, size_t bytes) {
    return guarded([&] { check(cudaMallocHost(memory, bytes)); });
}

const char *peer_allocate(void **memory, size_t bytes) {
    return guarded([&] { *memory = allocate(bytes); });
}

const char *peer_free_all() {
    return guarded([] {
        for (void *memory : blocks) check(cudaFree(memory));
        blocks.clear();
        scratch = {};
    });
}

const char *peer_copy(void *to, void *from, size_t bytes) {
    return guarded([&] {
        check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
        finish();
    });
}

const char *peer_fill(void *memory, size_t byte, size_t bytes) {
    return guarded([&] {
        check(cudaMemset(memory, static_cast<int>(byte), bytes));
        finish();
    });
}

}  // extern "C"
