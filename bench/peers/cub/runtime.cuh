#pragma once

#include <cuda_runtime.h>

#include <climits>
#include <cub/util_type.cuh>
#include <cub/version.cuh>
#include <stdexcept>

#include "../call.h"

// Top-k, segmented scan, find and bounds. A toolkit's older CUB runs the other cases.
#define HAS_NEWER_ALGORITHMS (CUB_VERSION >= 300600)

inline void check(cudaError_t code) {
    if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

// Memory that a case allocates in its warm-up run and keeps, so that no timed run allocates.
struct Scratch {
    void *temporary;
    size_t temporary_bytes;
    void *spares[8];
};
extern Scratch scratch;

// Pinned host memory, which is the quickest way for a kernel to return a value.
extern void *host_value;

void *allocate(size_t bytes);

template <class T>
T *range(Call &call, int index) {
    return static_cast<T *>(call.ranges[index]);
}

// A 32-bit length selects CUB's fastest kernels.
inline int length(Call &call, int index = 0) {
    if (call.lengths[index] > INT_MAX) throw std::length_error("the CUB cases take under 2^31 elements");
    return static_cast<int>(call.lengths[index]);
}

// Runs `algorithm(temporary, bytes)`, first asking it for the size if this is the warm-up.
template <class Algorithm>
void with_temporary(Algorithm algorithm) {
    if (!scratch.temporary) {
        check(algorithm(nullptr, scratch.temporary_bytes));
        scratch.temporary = allocate(scratch.temporary_bytes);
    }
    check(algorithm(scratch.temporary, scratch.temporary_bytes));
}

// The same for `algorithm(temporary, bytes, value)`, whose value it waits for and returns.
template <class T, class Algorithm>
T with_value(Algorithm algorithm) {
    T *value = static_cast<T *>(host_value);
    with_temporary([&](void *temporary, size_t &bytes) { return algorithm(temporary, bytes, value); });
    finish();
    return *value;
}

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
