#pragma once

#include <boost/compute/command_queue.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

#include "../call.h"

namespace compute = boost::compute;

// The queue that pycompute runs on, so both use one device whether or not the loader lists it.
compute::command_queue &queue();

// The ranges are the memory of pycompute's vectors.
inline compute::buffer buffer(void *memory) { return compute::buffer(static_cast<cl_mem>(memory)); }

template <class T>
compute::buffer_iterator<T> begin(Call &call, int index) {
    return {buffer(call.ranges[index]), 0};
}

template <class T>
compute::buffer_iterator<T> end(Call &call, int index) {
    return {buffer(call.ranges[index]), call.lengths[index]};
}
