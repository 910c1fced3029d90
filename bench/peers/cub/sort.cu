#include <cub/device/device_radix_sort.cuh>

#include "runtime.cuh"

template <class T>
void sort_keys(Call &call) {
    auto keys = double_buffer<T>(call, 0);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(temporary, bytes, keys, length(call));
    });
    keep_current(call, 0, keys);
}

CASE(sort) { sort_keys<uint32_t>(call); }
CASE(sort_float32) { sort_keys<float>(call); }
CASE(sort_uint64) { sort_keys<uint64_t>(call); }

CASE(sort_by_key) {
    auto keys = double_buffer<uint32_t>(call, 0);
    auto values = double_buffer<uint32_t>(call, 1);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(temporary, bytes, keys, values, length(call));
    });
    keep_current(call, 0, keys);
    keep_current(call, 1, values);
}
