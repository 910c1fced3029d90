#include <boost/compute/algorithm.hpp>
#include <boost/compute/algorithm/nth_element.hpp>
#include <boost/compute/lambda.hpp>

#include "runtime.hpp"

using compute::_1;

// As in families/searching.py.
constexpr cl_uint MARK = 0xFFFFFFFF, RUN = 8, SOUGHT = 1;

#define X begin<cl_uint>(call, 0), end<cl_uint>(call, 0)
#define Y begin<cl_uint>(call, 1), end<cl_uint>(call, 1)

static void give_position(Call &call, compute::buffer_iterator<cl_uint> found) {
    call.give<int64_t>(found.get_index());
}

CASE(find) { give_position(call, compute::find(X, MARK, queue())); }
CASE(find_early) { run_find(call); }
CASE(find_if) { give_position(call, compute::find_if(X, _1 == MARK, queue())); }
CASE(find_if_not) { give_position(call, compute::find_if_not(X, _1 < MARK, queue())); }
CASE(adjacent_find) { give_position(call, compute::adjacent_find(X, queue())); }
CASE(search) { give_position(call, compute::search(X, Y, queue())); }
CASE(find_end) { give_position(call, compute::find_end(X, Y, queue())); }
CASE(search_n) { give_position(call, compute::search_n(X, RUN, MARK, queue())); }

CASE(all_of) { call.give(compute::all_of(X, _1 < MARK, queue())); }
CASE(any_of) { call.give(compute::any_of(X, _1 == MARK, queue())); }
CASE(none_of) { call.give(compute::none_of(X, _1 == MARK, queue())); }
CASE(equal) { call.give(compute::equal(X, Y, queue())); }
CASE(mismatch) { give_position(call, compute::mismatch(X, Y, queue()).first); }
CASE(lexicographical_compare) { call.give(compute::lexicographical_compare(X, Y, queue())); }
CASE(is_sorted) { call.give(compute::is_sorted(X, queue())); }
CASE(is_partitioned) { call.give(compute::is_partitioned(X, _1 < MARK, queue())); }

CASE(partition_point) { give_position(call, compute::partition_point(X, _1 < SOUGHT, queue())); }
CASE(lower_bound) { give_position(call, compute::lower_bound(X, SOUGHT, queue())); }
CASE(upper_bound) { give_position(call, compute::upper_bound(X, SOUGHT, queue())); }
CASE(binary_search) { call.give(compute::binary_search(X, SOUGHT, queue())); }

CASE(equal_range) {
    auto bounds = compute::equal_range(X, SOUGHT, queue());
    call.give<int64_t>(bounds.first.get_index() + bounds.second.get_index());
}

CASE(next_permutation) { call.give(compute::next_permutation(X, queue())); }
CASE(prev_permutation) { call.give(compute::prev_permutation(X, queue())); }

CASE(nth_element) {
    auto first = begin<cl_uint>(call, 0);
    compute::nth_element(first, first + call.lengths[0] / 2, end<cl_uint>(call, 0), queue());
}
