"""A plan must give what a fresh compile would, for every call that its guards let in."""

import operator
from functools import partial

import numpy as np
import pytest
from hypothesis import given, strategies as st

import pycompute as pc
from pycompute._native import launch_plan
from pycompute.compiler.symbolic import present
from pycompute.primitives.common import SMALLEST_CHUNK
from tests.algorithms.test_conformance import ENTRIES, TUNED, as_out, compare, make, over
from tests.runtime.support import N, numbers
from tests.support import any_bits, assert_same

LONGEST = 5 * SMALLEST_CHUNK


@over(ENTRIES)
def test_a_new_length_and_offset_reuse_the_plan(entry, rng, slow):
    for gives_out in (False, True)[: 1 + bool(entry.outputs)]:
        for step in range(12):
            arrays, after, expected = make(entry, rng, N + step)
            ranges = [
                pc.asvector(np.concatenate([a[:step], a], dtype=a.dtype))[len(a[:step]) :] for a in arrays
            ]
            outs = [pc.asvector(any_bits(rng, 4 * N, e.dtype))[step:] for e in expected[: entry.outputs]]
            slow.compiled = slow.compiled if step else 0
            slow.bound = 0
            found = entry.run(*ranges, **({"out": as_out(outs)} if gives_out else {}))
            assert not slow.bound
            compare(found, expected)
            compare(tuple(ranges), after)
        assert slow.compiled <= (20 if entry.staged else 6)


@over(TUNED)
def test_both_sides_of_every_guard_on_the_length(entry, strategy, rng, slow, queue):
    """From each length, bisects for the last one that its plans take. Only the edges are checked."""
    longest = min(LONGEST, entry.longest)

    def run(n, checked):
        arrays = entry.inputs(np.random.default_rng(n), n, np.dtype(entry.dtypes[0]))
        ranges, slow.compiled = [pc.asvector(array) for array in arrays], 0
        found = entry.run(*ranges)
        if checked:
            compare(found, make(entry, np.random.default_rng(n), n)[2])
        return not slow.compiled

    start, edges = entry.shortest, 0
    while start <= longest and edges < 12:
        queue._plans.clear()
        run(start, checked=True)
        plans, low, high = dict(queue._plans), start, longest + 1
        while high - low > 1:
            middle = min((low + high) // 2, 4 * low + 1)
            low, high = (middle, high) if run(middle, checked=False) else (low, middle)
            queue._plans.clear()
            queue._plans.update(plans)
        assert run(low, checked=True)
        # A primitive with a guard for each power of two has more edges than are worth the time.
        start, edges = max(high, 4 * start if edges > 5 else 0), edges + 1
    assert edges > 1


OPERATIONS = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.lshift]
OPERATIONS += [operator.rshift, operator.and_, operator.or_, operator.lt, operator.le, operator.eq]
OPERATIONS += [lambda a, b: (a - b).bit_length(), lambda a, b: abs(a) + -b, min, lambda a, b: int(a) + b]
integers = st.integers(-70, 70) | st.integers(-(2**63), 2**63) | st.sampled_from([2**31, 2**62, -(2**63)])


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_plan_computes_as_python_does(operation):
    x = pc.empty(1, "i4")

    def compute(x, n, k, *, on):
        return operation(n.as_size(), k.as_size()), present(n)

    @given(integers, integers)
    def check(n, k):
        if operation in (operator.lshift, operator.rshift):
            k %= 70
        outcome = launch_plan(compute, (x, n, k), {}, None)
        if outcome is not None:
            assert outcome[0] == operation(n, k)
            reused.append(outcome[1] != n)

    reused = []
    check()
    assert any(reused) or operation is OPERATIONS[-1]


def test_every_overlap_of_two_slices(rng):
    for start in (*range(0, 24, 3), 8, 0):
        for step in (1, 2, -1):
            array, whole = numbers(rng, 64)
            source, target = np.s_[8:16], np.s_[start : start + 8 * abs(step) : abs(step)]
            pc.inclusive_scan(whole[source], dtype="i4", out=whole[target][:: np.sign(step)])
            array[target][:: np.sign(step)] = np.cumsum(array[source])
            assert_same(whole, array)


def test_every_alignment(rng):
    array = rng.integers(0, 256, 4096, "u1")
    x = pc.asvector(array)
    for start in (0, 16, 4, 1, 2, 32, 3):
        words, out = np.s_[start : start + 2048], pc.zeros(4096, "u1")
        pc.reverse_copy(x[words].view("u4"), out=out[words].view("u4"))
        assert_same(out[words].view("u4"), array[words].view("u4")[::-1])


def test_the_range_of_each_number(slow):
    array = np.int8([-128, 0, 1, 127])
    x = pc.asvector(array)
    for number in (1, 127, 128, -128, -129, 2**63, 0, 2**70):
        assert pc.count(x, number) == pc.count_if(x, lambda a: a == number) == array.tolist().count(number)  # noqa: B023
        assert pc.lower_bound(x, number) == sum(value < number for value in array.tolist())
        for call in (
            partial(operator.add, x, number),
            partial(pc.fill, x[:0], number),
            partial(pc.reduce, x, max, init=number),
        ):
            if -128 <= number < 128:
                call()
            else:
                with pytest.raises(OverflowError):
                    call()


def test_numbers_that_steer_the_code(planned):
    floats = np.float32([0.5, 2, 3])
    x = pc.asvector(floats)
    for _ in range(2):
        for exponent in (2.0, 3.0, 0.5, -1.0):
            np.testing.assert_allclose(x**exponent, floats**exponent, rtol=1e-6)
        for k in (1, 2, 3):
            assert_same(pc.transform(x, lambda a: a + 1 if k > 1 else a - k), floats + (1 if k > 1 else -k))  # noqa: B023
            assert_same(pc.transform(x, lambda a: a * 2 ** (k - 2)), floats * 2 ** (k - 2))  # noqa: B023
            assert_same(pc.histogram(x, k, (0, k))[0], np.histogram(floats, k, (0, k))[0])
        for zero in (0.0, -0.0):
            assert_same(x * zero, floats * zero)


CHEAP = {
    "operator": lambda x, i: (x * i, x[i:] + x[i:], i - x, x < i),
    "in place": lambda x, i: operator.iadd(x[i:], i),
    "ufunc": lambda x, i: np.maximum(x, i),
    "zip": lambda x, i: pc.transform(pc.views.zip(x[i:], x[:-i]), lambda a, b: a * (i + 1) + b),
    "views": lambda x, i: pc.reduce(pc.views.transform(pc.views.counting(i, i), lambda k: x[k % 9] * i)),
    "values": lambda x, i: (pc.count(x, i), pc.fill(x[:i], i), pc.replace(x, i, -i), pc.iota(x, i)),
    "init": lambda x, i: (pc.reduce(x, init=i), pc.exclusive_scan(x, init=np.int64(i))),
    "positions": lambda x, i: (pc.rotate_copy(x, i), pc.lower_bound(x, i), pc.nth_element(x, i)),
    "on": lambda x, i: pc.copy(x[i:], on=x.queue, wait_for=x.event),
    "future": lambda x, i: pc.submit(pc.copy_if, x, lambda a: a > i).result(),
    "makers": lambda x, i: (pc.zeros(i, "i4"), pc.full(i, i), pc.arange(i)),
}


@pytest.mark.parametrize("name", CHEAP)
def test_new_numbers_run_no_python(name, rng, slow):
    x = numbers(rng)[1]
    CHEAP[name](x, 200)
    slow.compiled = slow.bound = 0
    for i in range(201, 230):
        CHEAP[name](x, i)
    assert (slow.compiled, slow.bound) == (0, 0)


def test_pyopencl_arrays_have_plans(rng, queue, planned):
    arrays = pytest.importorskip("pyopencl.array")
    values = numbers(rng)[0]
    theirs = arrays.to_device(queue.to_pyopencl(), values)

    def scale_from(start):
        assert_same(pc.transform(theirs[start:], lambda a: a * start), values[start:] * start)

    for start in (3, 8):
        planned(partial(scale_from, start))
    planned(lambda: pc.sort(theirs))
    assert pc.sort(theirs) is theirs
    for _ in range(2):
        for kept in (pc.copy(pc.asvector(values[:5]), out=theirs), pc.copy_if(theirs[:5], bool, out=theirs)):
            assert type(kept) is arrays.Array
            assert_same(kept, values[:5])
