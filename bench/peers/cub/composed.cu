#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "runtime.cuh"

// CUB's Unique does not work in place.
CASE(unique_copy) {
    call.give<int64_t>(with_value<int>([&](void *temporary, size_t &bytes, int *kept) {
        return cub::DeviceSelect::Unique(temporary, bytes, range<uint32_t>(call, 0), range<uint32_t>(call, 1),
                                         kept, length(call));
    }));
}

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
