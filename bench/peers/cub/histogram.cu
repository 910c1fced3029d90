#include <cub/device/device_histogram.cuh>

#include "runtime.cuh"

// As in families/searching.py.
constexpr int BINS = 256;

CASE(histogram) {
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(temporary, bytes, range<float>(call, 0),
                                                   range<uint32_t>(call, 1), BINS + 1, 0.0f, 1.0f, length(call));
    });
    call.give<int64_t>(BINS);
}
