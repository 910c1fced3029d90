#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

#include "runtime.cuh"

struct Ascending {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

struct Descending {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a > b; }
};

CASE(merge) {
    const int half = length(call) / 2;
    uint32_t *keys = range<uint32_t>(call, 0);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceMerge::MergeKeys(temporary, bytes, keys, half, keys + half, length(call) - half,
                                           range<uint32_t>(call, 1), Ascending{});
    });
}

CASE(sort_less) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortKeys(temporary, bytes, range<uint32_t>(call, 0), length(call),
                                                    Descending{});
    });
}

CASE(stable_sort_by_key_less) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortPairs(temporary, bytes, range<uint32_t>(call, 0),
                                                     range<uint32_t>(call, 1), length(call), Ascending{});
    });
}
