#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>

#include "runtime.hpp"

CASE(sort) { compute::sort(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), queue()); }

CASE(sort_by_key) {
    compute::stable_sort_by_key(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), begin<cl_uint>(call, 1), queue());
}
