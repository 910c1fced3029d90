#include <boost/compute/algorithm.hpp>
#include <boost/compute/lambda.hpp>

#include "runtime.hpp"

using compute::_1;

CASE(copy) { compute::copy(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), begin<cl_uint>(call, 1), queue()); }

CASE(transform) {
    compute::transform(begin<float>(call, 0), end<float>(call, 0), begin<float>(call, 1), _1 * 2.0f + 1.0f,
                       queue());
}

template <class T, class Total>
void sum(Call &call) {
    Total total;
    compute::reduce(begin<T>(call, 0), end<T>(call, 0), &total, compute::plus<Total>(), queue());
    call.give(total);
}

CASE(reduce) { sum<float, float>(call); }
CASE(reduce_uint32) { sum<cl_uint, cl_ulong>(call); }

template <class T>
void running_sum(Call &call) {
    compute::inclusive_scan(begin<T>(call, 0), end<T>(call, 0), begin<T>(call, 1), queue());
}

CASE(inclusive_scan) { running_sum<cl_uint>(call); }
CASE(inclusive_scan_float32) { running_sum<float>(call); }

CASE(copy_if) {
    auto out = begin<cl_uint>(call, 1);
    auto last = compute::copy_if(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), out, _1 < 0x80000000u, queue());
    call.give<int64_t>(last - out);
}

CASE(reduce_by_key) {
    auto keys = begin<cl_uint>(call, 2);
    auto last = compute::reduce_by_key(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), begin<float>(call, 1),
                                       keys, begin<float>(call, 3), queue());
    call.give<int64_t>(last.first - keys);
}
