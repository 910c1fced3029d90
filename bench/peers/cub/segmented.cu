#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "runtime.cuh"

CASE(segmented_reduce) {
    const int segments = length(call) - 1, *offsets = range<int>(call, 0);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceSegmentedReduce::Sum(temporary, bytes, range<float>(call, 1), range<float>(call, 2),
                                               segments, offsets, offsets + 1);
    });
    call.give<int64_t>(segments);
}

CASE(segmented_reduce_tiny) { run_segmented_reduce(call); }
CASE(segmented_reduce_huge) { run_segmented_reduce(call); }

template <class Sort>
void sort_segments(Call &call, Sort sort) {
    auto keys = double_buffer<uint32_t>(call, 0);
    const int *offsets = range<int>(call, 1);
    with_temporary([&](void *temporary, size_t &bytes) {
        return sort(temporary, bytes, keys, length(call), length(call, 1) - 1, offsets, offsets + 1);
    });
    keep_current(call, 0, keys);
}

// There is no case for one huge segment, which CUB would leave to a single block.
CASE(segmented_sort) {
    sort_segments(call, [](auto &&...arguments) { return cub::DeviceSegmentedSort::SortKeys(arguments...); });
}

CASE(segmented_sort_second_form) {
    sort_segments(call, [](auto &&...arguments) { return cub::DeviceSegmentedRadixSort::SortKeys(arguments...); });
}

CASE(segmented_sort_tiny) { run_segmented_sort(call); }

#if HAS_NEWER_ALGORITHMS

#include <cub/device/device_segmented_scan.cuh>

CASE(segmented_scan) {
    const int *offsets = range<int>(call, 1);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceSegmentedScan::InclusiveSegmentedSum(temporary, bytes, range<uint32_t>(call, 0),
                                                               range<uint32_t>(call, 2), offsets, offsets + 1,
                                                               length(call, 1) - 1);
    });
}

#endif
