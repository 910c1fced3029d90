#include <boost/compute/algorithm/random_shuffle.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/random.hpp>
#include <boost/compute/random/threefry_engine.hpp>

#include "runtime.hpp"

// Seeding builds programs, so each engine is made once. None is destroyed: the driver may be gone by then.
template <class Engine>
Engine &engine() {
    static Engine *made = new Engine(queue());
    return *made;
}

// The default engine launches kernels for every 624 words, so the distributions get the one that does not.
using Quickest = compute::threefry_engine<>;

template <class T, class Distribution>
void draw(Call &call, Distribution distribution) {
    distribution.generate(begin<T>(call, 1), end<T>(call, 1), engine<Quickest>(), queue());
}

template <class Engine>
void raw(Call &call) {
    engine<Engine>().generate(begin<cl_uint>(call, 1), end<cl_uint>(call, 1), queue());
}

// Its uniform_int_distribution is left out: once it rejects a word, its loop need not end.
CASE(random_uniform) { draw<float>(call, compute::uniform_real_distribution<float>()); }
CASE(random_normal) { draw<float>(call, compute::normal_distribution<float>()); }
CASE(random_bernoulli) { draw<cl_uchar>(call, compute::bernoulli_distribution<float>()); }
CASE(random_threefry) { raw<Quickest>(call); }
CASE(random_mt19937) { raw<compute::mt19937>(call); }
CASE(random_shuffle) { compute::random_shuffle(begin<cl_uint>(call, 0), end<cl_uint>(call, 0), queue()); }
