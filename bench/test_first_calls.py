"""First calls, each in a new process with every cache cold: ours and the driver's."""

import pytest

from bench.cases import BESIDE_CUB
from bench.functions.jobs import MAKERS
from bench.results import OURS
from bench.test_overhead_process import in_new_processes
from bench.timing import unsaved_if_stopped

pytestmark = pytest.mark.first_calls

SIZE = 2**20
# These build several programs, or a kernel that none of the others does.
OTHERS = [
    "argsort",
    "inclusive_scan_by_key",
    "is_permutation",
    "min_element",
    "next_permutation",
    "nth_element",
    "partition",
    "random_normal",
    "set_union",
]
ALGORITHMS = [*BESIDE_CUB, *OTHERS]

COLD = """
import atexit, os, shutil, tempfile
folder = tempfile.mkdtemp()
atexit.register(shutil.rmtree, folder, True)
os.environ.update(PYCOMPUTE_CACHE_DIR=folder, POCL_CACHE_DIR=folder, MESA_SHADER_CACHE_DIR=folder)
os.environ.update(CUDA_CACHE_DISABLE="1", NEO_CACHE_PERSISTENT="0")
"""

BEFORE_FUNCTION = """
from bench.functions import jobs, runners
job = jobs.job_named({name!r}, 2**12)
call, read = runners.RUNNERS[{who!r}]({name!r}, job)
"""

# Uploads build nothing.
BEFORE_ALGORITHM = """
import pycompute as pc
from bench.cases import BY_NAME
case = BY_NAME[{name!r}]
ranges = [pc.asvector(array) for array in case.load({size})]
ranges += [pc.empty(len(ranges[0]), dtype) for dtype in case.outputs]
queue = pc.default_queue()
queue.finish()
"""
CHECK_ALGORITHM = "case.check({size}, case.results(ranges, value, lambda x, n: x.to_numpy()[:n]))"

BEFORE_EXAMPLE = """
import pycompute as pc
rng = np.random.default_rng(1)
shops, prices = rng.integers(0, 100, 1_000_000), rng.random(1_000_000) * 200
expected = np.bincount(shops, prices)
shops, prices = pc.asvector(shops), pc.asvector(prices)
shops.queue.finish()
"""
EXAMPLES = {
    "the example by groups": "shop, total = pc.group_reduce(shops, prices)",
    "the example by sorting": "pc.sort_by_key(shops, prices); shop, total = pc.reduce_by_key(shops, prices)",
}
END_OF_EXAMPLE = "; large = pc.copy_if(total, lambda t: t > 1e6).to_numpy()"
CHECK_EXAMPLE = "np.testing.assert_allclose(large, expected[expected > 1e6], rtol=1e-12)"

BEFORE_GROUPS = """
import pycompute as pc
rng = np.random.default_rng(1)
universe = rng.permutation(np.unique(rng.integers(0, 2**62, {distinct})))
keys, values = rng.choice(universe, {size}), rng.random({size}, np.float32)
codes = np.unique(keys, return_inverse=True)[1]
k, v, once, twice = map(pc.asvector, (keys, values, universe, np.r_[universe, universe]))
k.queue.finish()
"""
CHECK_SUMS = "np.testing.assert_allclose(found[1], np.bincount(codes, values), rtol=1e-5)"
CHECK_PAIRS = "np.testing.assert_equal(np.r_[universe, universe][found[1]], keys.repeat({}))"
# For each row: how many sparse keys there are to draw from, the call, and its check.
GROUPS = {
    "group_reduce": (10**5, "pc.group_reduce(k, v)", CHECK_SUMS),
    "group_reduce, most keys distinct": (4 * SIZE, "pc.group_reduce(k, v)", CHECK_SUMS),
    "factorize": (10**5, "pc.factorize(k)", "np.testing.assert_equal(found[0].to_numpy(), codes)"),
    "join": (10**5, "pc.join(k, once)", CHECK_PAIRS.format(1)),
    "join, keys repeated on the right": (10**5, "pc.join(k, twice)", CHECK_PAIRS.format(2)),
}


@pytest.fixture
def first_call(benchmark, label):
    """Times the statement `timed` once. `check` raises if its result is wrong."""

    def first_call(row, size, before, timed, check):
        entrant = in_new_processes("None", before=COLD + before, timed=timed, check=check)
        label(row, size)
        with unsaved_if_stopped(benchmark):
            entrant.check(benchmark.pedantic(entrant.call, setup=entrant.before, rounds=1))

    return first_call


@pytest.mark.parametrize("who", [OURS])
@pytest.mark.parametrize("name", EXAMPLES)
def test_example(first_call, name, who):
    first_call(name, None, BEFORE_EXAMPLE, EXAMPLES[name] + END_OF_EXAMPLE, CHECK_EXAMPLE)


@pytest.mark.parametrize("who", [OURS])
@pytest.mark.parametrize("name", ALGORITHMS)
def test_algorithm(first_call, name, who):
    before, check = BEFORE_ALGORITHM.format(name=name, size=SIZE), CHECK_ALGORITHM.format(size=SIZE)
    first_call(name, SIZE, before, "value = case.ours(*ranges); queue.finish()", check)


@pytest.mark.parametrize("who", [OURS])
@pytest.mark.parametrize("name", GROUPS)
def test_groups(first_call, name, who):
    distinct, call, check = GROUPS[name]
    before = BEFORE_GROUPS.format(distinct=distinct, size=SIZE)
    first_call(name, SIZE, before, f"found = {call}; k.queue.finish()", check)


@pytest.mark.parametrize("who", [OURS, "numba"])
@pytest.mark.parametrize("name", MAKERS)
def test_function(first_call, name, who):
    first_call(name, None, BEFORE_FUNCTION.format(name=name, who=who), "call()", "job.check(read())")
