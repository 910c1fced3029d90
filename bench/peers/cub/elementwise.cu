#include <cub/device/device_transform.cuh>

#include "runtime.cuh"

struct TwicePlusOne {
    __device__ float operator()(float x) const { return x * 2 + 1; }
};

CASE(copy) {
    size_t bytes = call.lengths[0] * sizeof(uint32_t);
    check(cudaMemcpyAsync(call.ranges[1], call.ranges[0], bytes, cudaMemcpyDeviceToDevice));
}

CASE(transform) {
    check(cub::DeviceTransform::Transform(range<float>(call, 0), range<float>(call, 1), length(call),
                                          TwicePlusOne{}));
}
