#include <cub/device/device_radix_sort.cuh>

#include "runtime.cuh"

// The double-buffer form is CUB's fastest. It is stable, and takes one copy of the data as ours does.
template <class T>
cub::DoubleBuffer<T> double_buffer(Call &call, int index) {
    void *&spare = scratch.spares[index];
    if (!spare) spare = allocate(call.lengths[index] * sizeof(T));
    return {range<T>(call, index), static_cast<T *>(spare)};
}

// The result may end in either half, and CUB's users just go on with that one.
template <class T>
void keep_current(Call &call, int index, cub::DoubleBuffer<T> &buffer) {
    call.ranges[index] = buffer.Current();
    scratch.spares[index] = buffer.Alternate();
}

CASE(sort) {
    auto keys = double_buffer<uint32_t>(call, 0);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(temporary, bytes, keys, length(call));
    });
    keep_current(call, 0, keys);
}

CASE(sort_by_key) {
    auto keys = double_buffer<uint32_t>(call, 0);
    auto values = double_buffer<uint32_t>(call, 1);
    with_temporary([&](void *temporary, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(temporary, bytes, keys, values, length(call));
    });
    keep_current(call, 0, keys);
    keep_current(call, 1, values);
}
