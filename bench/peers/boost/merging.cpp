#include <boost/compute/algorithm/includes.hpp>
#include <boost/compute/algorithm/inplace_merge.hpp>
#include <boost/compute/algorithm/is_permutation.hpp>
#include <boost/compute/algorithm/merge.hpp>
#include <boost/compute/algorithm/set_difference.hpp>
#include <boost/compute/algorithm/set_intersection.hpp>
#include <boost/compute/algorithm/set_symmetric_difference.hpp>
#include <boost/compute/algorithm/set_union.hpp>
#include <boost/compute/algorithm/stable_sort.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/function.hpp>

#include "runtime.hpp"

namespace {

auto first(Call &call, int index = 0) { return begin<cl_uint>(call, index); }
auto middle(Call &call) { return first(call) + call.lengths[0] / 2; }
auto last(Call &call, int index = 0) { return end<cl_uint>(call, index); }

}  // namespace

CASE(stable_sort) { compute::stable_sort(first(call), last(call), queue()); }

// Given compute::greater or compute::less, these two would sort by radix on a GPU.
CASE(sort_less) {
    BOOST_COMPUTE_FUNCTION(bool, descending, (cl_uint a, cl_uint b), { return a > b; });
    compute::stable_sort(first(call), last(call), descending, queue());
}

CASE(stable_sort_by_key_less) {
    BOOST_COMPUTE_FUNCTION(bool, ascending, (cl_uint a, cl_uint b), { return a < b; });
    compute::stable_sort_by_key(first(call), last(call), first(call, 1), ascending, queue());
}

CASE(merge) { compute::merge(first(call), middle(call), middle(call), last(call), first(call, 1), queue()); }

CASE(inplace_merge) { compute::inplace_merge(first(call), middle(call), last(call), queue()); }

#define SET_CASE(name)                                                                                     \
    CASE(name) {                                                                                           \
        auto out = first(call, 1);                                                                         \
        auto stop = compute::name(first(call), middle(call), middle(call), last(call), out, queue());      \
        call.give<int64_t>(stop - out);                                                                    \
    }

SET_CASE(set_union)
SET_CASE(set_intersection)
SET_CASE(set_difference)
SET_CASE(set_symmetric_difference)

CASE(includes) { call.give(compute::includes(first(call), last(call), first(call, 1), last(call, 1), queue())); }

CASE(is_permutation) {
    call.give(compute::is_permutation(first(call), last(call), first(call, 1), last(call, 1), queue()));
}
