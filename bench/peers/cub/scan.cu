#include <cub/device/device_scan.cuh>

#include "runtime.cuh"

CASE(inclusive_scan) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(temporary, bytes, range<uint32_t>(call, 0),
                                             range<uint32_t>(call, 1), length(call));
    });
}
