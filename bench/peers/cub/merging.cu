#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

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

// There is no case for one huge segment, which CUB would leave to a single block.
CASE(segmented_sort) {
    void *&spare = scratch.spares[0];
    if (!spare) spare = allocate(call.lengths[0] * sizeof(uint32_t));
    cub::DoubleBuffer<uint32_t> keys(range<uint32_t>(call, 0), static_cast<uint32_t *>(spare));
    const int *offsets = range<int>(call, 1);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceSegmentedSort::StableSortKeys(temporary, bytes, keys, length(call),
                                                        length(call, 1) - 1, offsets, offsets + 1);
    });
    call.ranges[0] = keys.Current();
    spare = keys.Alternate();
}

CASE(segmented_sort_tiny) { run_segmented_sort(call); }
