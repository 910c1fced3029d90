#include "runtime.cuh"

#if HAS_NEWER_ALGORITHMS

#include <cub/device/device_find.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#include <cuda/iterator>

// As in families/searching.py.
constexpr uint32_t MARK = UINT32_MAX;
constexpr int TOP = 1000;

struct IsMark {
    __device__ bool operator()(uint32_t x) const { return x == MARK; }
};

// With a result as wide as its offsets, CUB would run its atomics on that memory, which here is the host's.
CASE(find) {
    call.give(with_value<int64_t>([&](void *temporary, size_t &bytes, int64_t *place) {
        return cub::DeviceFind::FindIf(temporary, bytes, range<uint32_t>(call, 0), place, IsMark{}, length(call));
    }));
}

CASE(lower_bound_batched) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceFind::LowerBound(temporary, bytes, range<uint32_t>(call, 0), length(call),
                                           range<uint32_t>(call, 1), length(call, 1), range<int64_t>(call, 2),
                                           cuda::std::less<>{});
    });
}

// CUB's only form leaves its results in no order, and takes any of the ties for the last place.
CASE(top_k) {
    namespace execution = cuda::execution;
    const auto any_order =
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceTopK::MaxPairs(temporary, bytes, range<uint32_t>(call, 0), range<uint32_t>(call, 1),
                                         cuda::counting_iterator<uint32_t>(0), range<uint32_t>(call, 2),
                                         length(call), TOP, any_order);
    });
    call.give<int64_t>(TOP);
}

#endif
