#include <cub/device/device_reduce.cuh>

#include "runtime.cuh"

template <class T, class Total>
void sum(Call &call) {
    call.give(with_value<Total>([&](void *temporary, size_t &bytes, Total *total) {
        return cub::DeviceReduce::Sum(temporary, bytes, range<T>(call, 0), total, length(call));
    }));
}

CASE(reduce) { sum<float, float>(call); }
CASE(reduce_uint32) { sum<uint32_t, uint64_t>(call); }

CASE(reduce_by_key) {
    call.give<int64_t>(with_value<int>([&](void *temporary, size_t &bytes, int *runs) {
        return cub::DeviceReduce::ReduceByKey(temporary, bytes, range<uint32_t>(call, 0),
                                              range<uint32_t>(call, 2), range<float>(call, 1),
                                              range<float>(call, 3), runs, cuda::std::plus<>{}, length(call));
    }));
}
