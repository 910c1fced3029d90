#include <algorithm>
#include <boost/compute/algorithm.hpp>
#include <boost/compute/algorithm/scatter_if.hpp>
#include <boost/compute/algorithm/transform_if.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/lambda.hpp>

#include "runtime.hpp"

using compute::_1;

static auto first(Call &call, int index = 0) { return begin<cl_uint>(call, index); }
static auto last(Call &call, int index = 0) { return end<cl_uint>(call, index); }
static auto third(Call &call) { return first(call) + call.lengths[0] / 3; }

// Boost.Compute's closures capture containers but not iterators, so this function writes its own text.
struct CountAt {
    compute::buffer_iterator<cl_uint> counts;

    template <class Index>
    struct Invoked {
        compute::buffer_iterator<cl_uint> counts;
        Index index;

        friend compute::detail::meta_kernel &operator<<(compute::detail::meta_kernel &kernel, const Invoked &f) {
            return kernel << "atomic_add(&" << f.counts[f.index] << ", 1)";
        }
    };

    template <class Index>
    Invoked<Index> operator()(const Index &index) const {
        return {counts, index};
    }
};

CASE(for_each) { compute::for_each(first(call), last(call), CountAt{first(call, 1)}, queue()); }

CASE(iota) { compute::iota(first(call), last(call), 5u, queue()); }

CASE(replace) { compute::replace(first(call), last(call), 3u, 77u, queue()); }

CASE(replace_copy) { compute::replace_copy(first(call), last(call), first(call, 1), 3u, 77u, queue()); }

CASE(adjacent_difference) {
    compute::adjacent_difference(begin<float>(call, 0), end<float>(call, 0), begin<float>(call, 1), queue());
}

CASE(reverse) { compute::reverse(first(call), last(call), queue()); }

CASE(reverse_copy) { compute::reverse_copy(first(call), last(call), first(call, 1), queue()); }

CASE(rotate) { compute::rotate(first(call), third(call), last(call), queue()); }

CASE(rotate_copy) { compute::rotate_copy(first(call), third(call), last(call), first(call, 1), queue()); }

CASE(swap_ranges) { compute::swap_ranges(first(call), last(call), first(call, 1), queue()); }

CASE(gather) { compute::gather(first(call, 1), last(call, 1), first(call), first(call, 2), queue()); }

CASE(scatter) { compute::scatter(first(call), last(call), first(call, 1), first(call, 2), queue()); }

CASE(scatter_if) {
    compute::scatter_if(first(call), last(call), first(call, 1), begin<cl_uchar>(call, 2), first(call, 3), queue());
}

CASE(accumulate) { call.give(compute::accumulate(first(call), last(call), 0u, queue())); }

CASE(transform_reduce) {
    cl_uint total;
    compute::transform_reduce(first(call), last(call), &total, _1 * _1, compute::plus<cl_uint>(), queue());
    call.give(total);
}

CASE(inner_product) { call.give(compute::inner_product(first(call), last(call), first(call, 1), 0u, queue())); }

CASE(count) { call.give<int64_t>(compute::count(first(call), last(call), 3u, queue())); }

CASE(count_if) { call.give<int64_t>(compute::count_if(first(call), last(call), _1 < 0x80000000u, queue())); }

CASE(min_element) { call.give<int64_t>(compute::min_element(first(call), last(call), queue()) - first(call)); }

CASE(max_element) { call.give<int64_t>(compute::max_element(first(call), last(call), queue()) - first(call)); }

CASE(max_element_rising) { run_max_element(call); }

CASE(minmax_element) {
    auto found = compute::minmax_element(first(call), last(call), queue());
    call.give<int64_t>(found.first - found.second);
}

CASE(partial_sum) { compute::partial_sum(first(call), last(call), first(call, 1), queue()); }

CASE(transform_if) {
    auto stop = compute::transform_if(first(call), last(call), first(call, 1), _1 * 3u, _1 < 0x80000000u, queue());
    call.give<int64_t>(stop - first(call, 1));
}

CASE(unique_copy) {
    call.give<int64_t>(compute::unique_copy(first(call), last(call), first(call, 1), queue()) - first(call, 1));
}

CASE(unique) { call.give<int64_t>(compute::unique(first(call), last(call), queue()) - first(call)); }

CASE(remove) { call.give<int64_t>(compute::remove(first(call), last(call), 0u, queue()) - first(call)); }

CASE(remove_if) {
    call.give<int64_t>(compute::remove_if(first(call), last(call), _1 < 0x80000000u, queue()) - first(call));
}

CASE(partition_copy) {
    auto stops =
        compute::partition_copy(first(call), last(call), first(call, 1), first(call, 2), _1 < 0x80000000u, queue());
    call.give<int64_t>(std::min(stops.first - first(call, 1), stops.second - first(call, 2)));
}

CASE(partition) {
    call.give<int64_t>(compute::partition(first(call), last(call), _1 < 0x80000000u, queue()) - first(call));
}

CASE(stable_partition) {
    call.give<int64_t>(compute::stable_partition(first(call), last(call), _1 < 0x80000000u, queue()) - first(call));
}

CASE(generate) {
    BOOST_COMPUTE_FUNCTION(cl_uint, seven, (void), { return 7; });
    compute::generate(first(call), last(call), seven, queue());
}
