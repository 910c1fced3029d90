"""Atomic updates from `for_each`."""

from contextlib import nullcontext

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.compiler.support import need_fp64

BINS = 7
RNG = np.random.default_rng(0)
INDICES = RNG.integers(0, BINS, 20_000)
VALUES = RNG.integers(-100, 100, 20_000)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", "float32", "float64"])
def test_updates_match_ufunc_at(dtype):
    if dtype == "float64":
        need_fp64()
    if dtype.endswith("64") and "cl_khr_int64_base_atomics" not in pc.default_device().extensions:
        pytest.skip("the device has no 64-bit atomics")
    ufuncs = {"add": np.add, "subtract": np.subtract, "min": np.minimum, "max": np.maximum}
    if "int" in dtype:
        ufuncs |= {name: getattr(np, name) for name in ("bitwise_and", "bitwise_or", "bitwise_xor")}
    values = VALUES.astype(dtype)
    targets = {name: pc.asvector(np.full(BINS, 50, dtype)) for name in ufuncs}

    def update(index, value):
        for name, target in targets.items():
            getattr(pc.atomic, name)(target, index, value)

    pc.for_each(pc.views.zip(pc.asvector(INDICES), pc.asvector(values)), update)
    for name, ufunc in ufuncs.items():
        expected = np.full(BINS, 50, dtype)
        ufunc.at(expected, INDICES, values)
        np.testing.assert_array_equal(targets[name].to_numpy(), expected, name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float_sums_lose_nothing_under_contention(dtype):
    if dtype == "float64":
        need_fp64()
    n, tiny = 1 << 20, np.finfo(dtype).smallest_subnormal
    terms, sums = pc.asvector(np.array([1, tiny, -0.0], dtype)), pc.asvector(np.full(3, -0.0, dtype))
    pc.for_each(pc.views.counting(3 * n), lambda i: pc.atomic.add(sums, i % 3, terms[i % 3]))
    assert sums.to_numpy().tobytes() == np.array([n, n * tiny, -0.0], dtype).tobytes()


def test_a_float_sum_whose_result_is_used_gives_each_value_once():
    n = 1 << 18
    total, seen = pc.zeros(1, "float32"), pc.zeros(n, "float32")

    def draw(i):
        seen[i] = pc.atomic.add(total, 0, 1)

    pc.for_each(pc.views.counting(n), draw)
    np.testing.assert_array_equal(np.sort(seen.to_numpy()), np.arange(n))


def test_each_update_happens_once_and_only_on_its_path():
    def count(value):
        pc.atomic.add(counts, 0, 1)
        pc.atomic.add(counts, 0, 1)
        if value > 0:
            pc.atomic.add(counts, 1, 1)
            if value % 2:
                return
        elif value < -50 or value == -1:
            pc.atomic.add(counts, 2, 1)
        pc.atomic.add(counts, 3, 1)

    positive = VALUES > 0
    masks = positive, (VALUES < -50) | (VALUES == -1), ~(positive & (VALUES % 2 == 1))
    for _ in range(2):  # the second call must write to the new vector
        counts = pc.zeros(4, "int32")
        pc.for_each(pc.asvector(VALUES), count)
        assert counts.to_numpy().tolist() == [2 * len(VALUES), *(mask.sum() for mask in masks)]


def test_objects_made_anew_on_each_path_do_not_repeat_an_update():
    counts, step = pc.zeros(3, "int32"), 1

    def with_arithmetic(value):
        pc.atomic.add(counts, 0, step + 1)
        if value > step * 2:
            pc.atomic.add(counts, 0, 1)

    def with_slices(value):
        pc.atomic.add(counts[1:], 0, np.int32(step))
        if sum(1 if value >> bit & step else 0 for bit in range(5)) == 5 and table[::-1][value & 1] == 5:
            pc.atomic.add(counts[2:], 0, 1)

    table = pc.asvector([5, 6], "int32")
    for update in (with_arithmetic, with_slices):
        pc.for_each(pc.views.counting(64), update)
    assert counts.to_numpy().tolist() == [2 * 64 + 61, 64, 2]


def test_an_index_out_of_range_touches_nothing():
    whole = pc.zeros(10, "int32")
    part, empty = whole[3:6], whole[1:1]
    pc.for_each(pc.asvector([-3, -1, 0, 2]), lambda index: pc.atomic.add(part, index, 1))
    assert whole.to_numpy().tolist() == [0, 0, 0, 2, 0, 2, 0, 0, 0, 0]
    for target in (part, empty):
        pc.for_each(pc.asvector([-(2**63), -4, 3, 2**32, 2**63 - 1]), lambda i: pc.atomic.add(target, i, 1))  # noqa: B023
        with pytest.raises(IndexError, match="for_each: an index is out of range"):
            pc.default_queue().finish()
    with pytest.raises(IndexError):
        whole.to_numpy()
    assert whole.to_numpy().tolist() == [0, 0, 0, 2, 0, 2, 0, 0, 0, 0]


def test_the_old_value_hands_out_slots():
    size, slots, winner = pc.zeros(1, "int32"), pc.zeros(1000, "float32"), pc.zeros(2, "int32")

    def append(value):
        pc.atomic.exchange(slots, pc.atomic.add(size, 0, 1), value)
        if pc.atomic.compare_exchange(winner, 0, 0, value) == 0:
            pc.atomic.add(winner, 1, 1)

    pc.for_each(pc.views.counting(1000, 1), append)
    assert sorted(slots.to_numpy()) == list(range(1, 1001))
    first, winners = winner.to_numpy()
    assert 1 <= first <= 1000
    assert winners == 1


@pytest.mark.parametrize(
    ("dtype", "update", "message"),
    [
        ("int16", lambda v, i: pc.atomic.add(v, i, 1), "32-bit or 64-bit"),
        ("float32", lambda v, i: pc.atomic.bitwise_or(v, i, 1), "integers, not float32"),
        ("int32", lambda v, i: pc.atomic.add(v, i, 0.5), "cannot take a float64"),
        ("int32", lambda v, i: pc.atomic.add(v, i / 2, 1), "must be an integer"),
        ("uint32", lambda v, i: pc.atomic.add(v, i, -1), "does not fit"),
        ("int32", lambda v, i: pc.atomic.add(np.zeros(3), i, 1), "needs a pycompute Vector"),
    ],
)
def test_bad_updates(dtype, update, message):
    vector = pc.zeros(3, dtype)
    with pytest.raises(pc.Error, match=message):
        pc.for_each(pc.views.counting(3), lambda i: update(vector, i))


def test_atomics_work_only_in_for_each():
    vector = pc.zeros(3, "int32")
    with pytest.raises(pc.Error, match="for_each"):
        pc.transform(pc.views.counting(3), lambda i: pc.atomic.add(vector, i, 1))
    with pytest.raises(pc.Error, match="tracing"):
        pc.atomic.add(vector, 0, 1)
    assert not vector.to_numpy().any()


@pytest.mark.parametrize("rounds", [0, 3], ids=["straight", "looping"])
def test_sums_into_short_tables_go_by_copies(rounds, strategy, rng):
    """Integers wrap, a table with other uses keeps its atomics, and a plan serves other lengths."""
    start = np.int32([2**31 - 1, -5, 0, 0, 0])
    steps = pc.asvector(np.ones(rounds or 1, "i4"))

    def update(key, value):
        for j in range(steps[0]) if rounds else ():
            value = value + np.float32(steps[j])
        counts[key] += 1
        pc.atomic.subtract(sums, key, value)
        pc.atomic.max(greatest, key, value)

    for n in (70_001, 90_017, 110_003, 1000):
        keys, values = rng.integers(-1, 3, n, np.int32), rng.integers(0, 9, n).astype("f4")
        counts, sums, greatest = pc.asvector(start), pc.full(5, -0.0, "f4"), pc.zeros(5, "f4")
        with pc.profile() if n == 70_001 else nullcontext() as profile:
            pc.for_each(pc.views.zip(pc.asvector(keys), pc.asvector(values)), update)
        assert not profile or next(row.commands for row in profile.rows if row.name == "for_each") >= 5
        wanted = start.copy(), np.full(5, -0.0, "f4"), np.zeros(5, "f4")
        terms = 1, values + bool(rounds), values + bool(rounds)
        for found, table, ufunc, term in zip(
            (counts, sums, greatest), wanted, (np.add, np.subtract, np.maximum), terms, strict=True
        ):
            ufunc.at(table, keys, term)
            assert found.to_numpy().tobytes() == table.tobytes()


def test_sums_into_a_strided_array_leave_its_gaps_alone():
    signalling_nan, n = 0x7F800001, 1 << 17
    words = xp.asarray(np.uint32([0, signalling_nan, 0, 1, 0]))
    sums = words.view("f4")[::2]
    pc.for_each(pc.views.counting(n), lambda i: pc.atomic.add(sums, i & 1, 1))
    half = np.float32(n // 2).view("u4")
    assert words.tolist() == [half, signalling_nan, half, 1, 0]


def test_a_fault_keeps_the_other_sums():
    n, bins = 1 << 17, pc.zeros(4, "i4")
    pc.for_each(pc.views.counting(n), lambda i: pc.atomic.add(bins, i if i == 9 else i & 3, 1))
    with pytest.raises(IndexError):
        bins.to_numpy()
    assert bins.to_numpy().tolist() == [n // 4, n // 4 - 1, n // 4, n // 4]


def test_min_calls_its_key_once_for_each_item():
    calls = pc.zeros(2, "i4")

    def f(i):
        for place, items in enumerate((range(3), range(40))):
            min(items, key=lambda k: pc.atomic.add(calls, place, 1) + k)

    pc.for_each(pc.views.counting(1), f)
    assert calls.to_numpy().tolist() == [3, 40]
