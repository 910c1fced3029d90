"""Captured values are read at each call, and a new number builds nothing."""

import functools
import gc
import math
import sys
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import builds, run

N = np.arange(-4, 5, dtype="int32")
OFFSET = 0


def add_offset(x):
    return x + OFFSET


def test_a_new_number_builds_nothing_at_any_offset():
    data = np.arange(200, dtype="int32")
    vector = pc.asvector(data)
    counts = []
    for e in range(100):
        found = pc.transform(vector[e : e + 100], lambda x: x + e)  # noqa: B023
        np.testing.assert_array_equal(found.to_numpy(), data[e : e + 100] + e)
        counts.append(builds())
    assert counts[5] == counts[-1]


def test_every_way_to_capture_is_read_afresh(monkeypatch):
    box, items, table, module = types.SimpleNamespace(), [0], {}, types.ModuleType("settings")
    array, cell = np.zeros(1, "int32"), 0

    def with_attribute(x):
        return x + with_attribute.e

    def with_default(x, e=0):
        return x + e

    def with_keyword(x, *, e=0):
        return x + e

    functions = [
        *(add_offset, with_attribute, with_default, with_keyword),
        lambda x: x + cell,
        lambda x: add_offset(x),
        lambda x: x + box.e,
        lambda x: x + items[0],
        lambda x: x + table["e"],
        lambda x: x + module.e,
        lambda x: x + array[0],
        lambda x: x + ((cell + 1) * 2 - 2) // 2,
        lambda x: x + int(math.copysign(abs(cell), cell)),
        lambda x: x + (cell if cell > 0 else -abs(cell)),
        lambda x: x + np.int32(cell),
    ]
    counts = []
    for e in (5, 1, 2, 0, -1, 1000, 5):
        monkeypatch.setattr(sys.modules[__name__], "OFFSET", e)
        box.e = items[0] = table["e"] = module.e = array[0] = cell = with_attribute.e = e
        with_default.__defaults__, with_keyword.__kwdefaults__ = (e,), {"e": e}
        fresh = [functools.partial(with_default, e=e), lambda x, pair=(0, e): x + pair[1]]
        for f in functions + fresh:
            np.testing.assert_array_equal(run(f, N), N + e)
        counts.append(builds())
    assert counts[0] == counts[-1]


def test_numbers_that_coincide_with_each_other_or_a_literal_build_nothing():
    box = types.SimpleNamespace()
    counts = []
    for box.a, box.b in [(7, 9), (2, 2), (3, 2), (0, 0)] * 5:
        found = run(lambda x: np.maximum(x // 2 * box.a, 3) + box.b if x > box.b else box.a, N)
        expected = np.where(box.b < N, np.maximum(N // 2 * box.a, 3) + box.b, box.a)
        np.testing.assert_array_equal(found, expected)
        counts.append(builds())
    assert counts[0] == counts[-1]


def test_an_unchanged_function_is_not_traced_again(traces):
    def f(x):
        return (
            np.sqrt(x) * (scale + 1)
            + table[int(x) % len(table)]
            + (weights[1] if scale > 0 else rates["low"])
        )

    x = np.array([1, 4], "float32")
    for scale in (1.0, 2.0, 3.0):
        table, weights, rates = pc.asvector(np.full(int(scale), scale, "float32")), [0, scale], {"low": scale}
        np.testing.assert_array_equal(run(f, x), np.sqrt(x) * (scale + 1) + 2 * scale)
    assert traces.count(f) == 1


def test_values_that_shape_the_trace_are_followed():
    def f(x):
        for _ in range(count):
            x = x + 1
        return x**count

    for count in (2, 3, 2):
        np.testing.assert_array_equal(run(f, N), (N + count) ** count)


def test_a_change_of_type_or_of_helper_is_followed():
    def f(x):
        return helper(x, e)

    x = N.astype("int8")
    for helper, e in [(np.add, 1), (np.add, np.int32(1)), (np.less, 1), (np.less, 300)]:
        found = run(f, x)
        assert found.dtype == helper(x, e).dtype
        np.testing.assert_array_equal(found, helper(x, e))
    helper, e = np.add, 300
    with pytest.raises(OverflowError, match="300 does not fit int8"):
        run(f, x)


def test_special_floats_keep_their_bits():
    x = np.ones(1, "float32")
    for e in (0.0, -0.0, math.inf, 1e300, 0.1):
        with np.errstate(over="ignore"):
            assert run(lambda x: x * e, x).tobytes() == (x * e).tobytes()  # noqa: B023


def test_numbers_past_the_limit_on_arguments_are_not_stale():
    for weights in (list(range(1000, 1070)), list(range(2000, 2070))):
        found = run(lambda x: sum(x ^ weight for weight in weights), N)  # noqa: B023
        np.testing.assert_array_equal(found, sum(N ^ weight for weight in weights))


def test_a_view_keeps_the_values_from_when_it_was_made():
    e = 1
    view = pc.views.transform(pc.asvector(N), lambda x: x + e)
    e = 2
    np.testing.assert_array_equal(pc.copy(view).to_numpy(), N + 1)


def test_tables_take_pythons_indices_and_are_read_afresh():
    def f(i):
        return table[i], table[np.uint64(i & 3)], table[::-2][i >> 1], squares[table[i] % 3]

    squares = pc.views.transform(pc.views.counting(3), lambda k: k * k)
    index = np.arange(-4, 4)
    for data in (np.array([7, 8, 9, 6], "int16"), np.array([1, 2, 3, 4, 5, 6, 7], "int16")):
        table = pc.asvector(data)
        assert run(f, index).tolist() == [
            (data[i], data[i & 3], data[::-2][i >> 1], (data[i] % 3) ** 2) for i in index
        ]


def test_a_table_may_become_empty():
    def first(i):
        return table[0 * i] if i < 100 * len(table) - 50 else -1

    for data in [5], [], [6]:
        table = pc.asvector(data, "int32")
        assert run(first, N).tolist() == (data or [-1]) * len(N)
    table = pc.asvector([], "int32")
    with pytest.raises(IndexError):
        run(lambda i: table[i], N)


def test_an_element_at_a_fixed_index_is_never_stale():
    vector = pc.asvector([1], "int32")
    for value in (2, 3):
        pc.fill(vector, value)
        np.testing.assert_array_equal(run(lambda x: x + vector[0], N), N + value)


def test_a_table_is_not_kept_alive():
    def lookup_in(table):
        return run(lambda i: table[i % len(table)], N)

    array = np.arange(3, dtype="int32")
    alive = weakref.ref(array)
    np.testing.assert_array_equal(lookup_in(pc.mapped_view(array)), N % 3)
    del array
    lookup_in(pc.asvector([0], "int32"))
    pc.default_queue().finish()
    gc.collect()
    assert alive() is None


def test_threads_trace_at_once():
    def work(e):
        box = types.SimpleNamespace(e=e)
        return all((run(lambda x: x + box.e, N) == N + e).all() for _ in range(20))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))
