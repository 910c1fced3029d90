#include <cub/device/device_scan.cuh>

#include "runtime.cuh"

template <class T>
void running_sum(Call &call) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(temporary, bytes, range<T>(call, 0), range<T>(call, 1), length(call));
    });
}

CASE(inclusive_scan) { running_sum<uint32_t>(call); }
// CUB's fastest form, whose rounding may differ from run to run.
CASE(inclusive_scan_float32) { running_sum<float>(call); }
