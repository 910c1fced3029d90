#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

#include "runtime.cuh"

struct Ascending {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

struct Descending {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a > b; }
};

struct ByBothColumns {
    __device__ bool operator()(thrust::tuple<int32_t, float> a, thrust::tuple<int32_t, float> b) const {
        return a < b;
    }
};

struct ByLowThenHighHalf {
    __device__ bool operator()(uint64_t a, uint64_t b) const {
        const uint32_t low_a = a, low_b = b;
        return low_a != low_b ? low_a < low_b : a >> 32 < b >> 32;
    }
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

CASE(sort_zip) {
    auto rows = thrust::make_zip_iterator(range<int32_t>(call, 0), range<float>(call, 1));
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortKeys(temporary, bytes, rows, length(call), ByBothColumns{});
    });
}

CASE(sort_tuple_key) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortKeys(temporary, bytes, range<uint64_t>(call, 0), length(call),
                                                    ByLowThenHighHalf{});
    });
}
