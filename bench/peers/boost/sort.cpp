#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>

#include "runtime.hpp"

template <class T>
void sort_keys(Call &call) {
    compute::sort(begin<T>(call, 0), end<T>(call, 0), queue());
}

CASE(sort) { sort_keys<cl_uint>(call); }
CASE(sort_float32) { sort_keys<float>(call); }
CASE(sort_uint64) { sort_keys<cl_ulong>(call); }

CASE(sort_by_key) {
    compute::stable_sort_by_key(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), begin<cl_uint>(call, 1), queue());
}
