#include <cub/device/device_select.cuh>

#include "runtime.cuh"

struct InLowerHalf {
    __device__ bool operator()(uint32_t x) const { return x < 0x80000000u; }
};

CASE(copy_if) {
    call.give<int64_t>(with_value<int>([&](void *temporary, size_t &bytes, int *kept) {
        return cub::DeviceSelect::If(temporary, bytes, range<uint32_t>(call, 0), range<uint32_t>(call, 1),
                                     kept, length(call), InLowerHalf{});
    }));
}

// CUB's Unique does not work in place.
CASE(unique_copy) {
    call.give<int64_t>(with_value<int>([&](void *temporary, size_t &bytes, int *kept) {
        return cub::DeviceSelect::Unique(temporary, bytes, range<uint32_t>(call, 0), range<uint32_t>(call, 1),
                                         kept, length(call));
    }));
}
