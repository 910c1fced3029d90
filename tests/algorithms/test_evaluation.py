"""Only what a sequential loop would evaluate can fault, and what it would evaluate does.

Real elements are multiples of 7 plus 3, which padding, identities and stray registers seldom are.
"""

import contextlib

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives.common import SMALLEST_CHUNK
from tests.support import assert_same, read_past_fault

LENGTHS = (1, 2, 33, 1000, 9001, 2 * SMALLEST_CHUNK + 77)
BAD = 4


def real(a):
    assert a % 7 == 3
    return a


def ordered(a, b):
    return real(a) < real(b)


def is_even(a):
    return real(a) % 2 == 0


def halved(a):
    assert a % 2 == 0
    return real(a) // 2


def joined(a, b):
    """Of two neighbouring spans of elements, each held as its first and last."""
    assert real(a[1]) + 7 == real(b[0])
    return a[0], b[1]


def joined_in_run(a, b):
    assert a[0] // 700 == b[1] // 700
    return joined(a, b)


def step(here, before):
    assert real(here) - real(before) == 7
    return here - before


def same_run(before, here):
    assert real(before) + 7 == real(here)
    return before // 700 == here // 700


def spans(x):
    return pc.views.zip(x, x)


def runs(x):
    return pc.views.transform(x, lambda a: a // 700)


def ends(x):
    return np.flatnonzero(np.diff(x // 700, append=-1))


def last_of(x):
    return np.asarray(x)["f1"].copy()


def shuffled(x):
    return pc.asvector(np.random.default_rng(1).permutation(np.asarray(x)))


def offsets_of(x):
    return np.concatenate([[0], ends(np.arange(len(x)) * 7 + 3) + 1])


# For each call: what it gives for rising real elements, and the same from NumPy.
CASES = {
    "reduce": (lambda x: pc.reduce(spans(x), joined)[1], lambda x: x[-1]),
    "inclusive_scan": (lambda x: last_of(pc.inclusive_scan(spans(x), joined)), np.copy),
    "reduce_by_key": (
        lambda x: last_of(pc.reduce_by_key(runs(x), spans(x), joined_in_run)[1]),
        lambda x: x[ends(x)],
    ),
    "scan_by_key": (lambda x: last_of(pc.inclusive_scan_by_key(runs(x), spans(x), joined_in_run)), np.copy),
    "segmented_reduce": (
        lambda x: last_of(pc.segmented_reduce(spans(x), offsets_of(x), joined_in_run)),
        lambda x: x[ends(x)],
    ),
    "segmented_scan": (
        lambda x: last_of(pc.segmented_inclusive_scan(spans(x), offsets_of(x), joined_in_run)),
        np.copy,
    ),
    "adjacent_difference": (lambda x: pc.adjacent_difference(x, step)[1:], np.diff),
    "unique_copy": (lambda x: pc.unique_copy(x, same_run), lambda x: x[offsets_of(x)[:-1]]),
    "transform_if": (lambda x: pc.transform_if(x, halved, is_even), lambda x: x[x % 2 == 0] // 2),
    "sort-key": (lambda x: pc.sort(shuffled(x), key=real), np.copy),
    "sort-less": (lambda x: pc.sort(shuffled(x), less=ordered), np.copy),
    "segmented_sort": (lambda x: pc.segmented_sort(shuffled(x), [0, len(x)], key=real), np.copy),
    "top_k": (lambda x: pc.top_k(x, 5, key=real)[0], lambda x: x[::-1][:5]),
    "nth_element": (
        lambda x: pc.nth_element(shuffled(x), len(x) // 2, key=real)[len(x) // 2],
        lambda x: x[len(x) // 2],
    ),
    "merge": (
        lambda x: pc.merge(x, x[: len(x) // 3], less=ordered),
        lambda x: np.sort([*x, *x[: len(x) // 3]]),
    ),
    "set_union": (lambda x: pc.set_union(x, x[: len(x) // 3], less=ordered), np.copy),
    "lower_bound": (lambda x: pc.lower_bound(x, x, less=ordered), lambda x: np.arange(len(x))),
    "max_element": (lambda x: pc.max_element(x, less=ordered), lambda x: len(x) - 1),
    "is_sorted": (lambda x: pc.is_sorted(x, less=ordered), lambda x: True),
    "histogram": (
        lambda x: pc.histogram(pc.views.transform(x, real), 1, (0, 1 << 20))[0],
        lambda x: np.array([len(x)]),
    ),
}


def elements(n):
    return np.arange(n, dtype="i4") * 7 + 3


def forget_faults():
    with contextlib.suppress(pc.Error):
        pc.default_queue().finish()


def check_case(name, lengths):
    run, expect = CASES[name]
    for n in lengths:
        x = elements(n)
        assert_same(run(pc.asvector(x)), expect(x))
    pc.default_queue().finish()
    for place in (0, n // 2, n - 1):
        x = elements(n)
        x[place] += 1
        if name in ("segmented_reduce", "segmented_scan") or name.endswith("by_key"):
            x[place - 1] += 1  # a run's first and last elements are only half looked at
        with pytest.raises(pc.Error, match="assert"):
            np.asarray(run(pc.asvector(x)))
    forget_faults()


@pytest.mark.parametrize("name", CASES)
def test_functions_see_real_elements_and_their_faults_are_reported(name, strategy):
    check_case(name, LENGTHS)


def test_elements_that_are_left_out_cannot_fault(strategy):
    for n in LENGTHS[2:]:
        x = elements(n)
        mask = (x % 5 > 0) & (x > 30) & (x < x[-3])
        view, flags = pc.views.transform(pc.asvector(np.where(mask, x, BAD)), real), pc.asvector(mask)
        assert_same(pc.copy_if(view, mask=flags), x[mask])
        places = pc.views.transform(view, lambda a: a // 7)
        assert_same(pc.scatter_if(view, places, flags, pc.zeros(n, "i4")), x * mask)

        x[:5] = x[-3:] = BAD
        totals = pc.segmented_reduce(pc.views.transform(pc.asvector(x), real), [5, 6, n - 3])
        assert_same(totals, np.array([x[5], x[6:-3].sum()]))


def test_nothing_past_the_deciding_element_can_fault(strategy):
    for n in LENGTHS[3:]:
        hit = n // 2
        x = elements(n)
        y = x.copy()
        y[hit - 40 : hit + 1], y[hit + 1 :] = 3, BAD
        x, y = pc.asvector(x), pc.asvector(y)
        view = pc.views.transform(y, real)
        assert pc.mismatch(x, view) == hit - 40
        assert pc.lexicographical_compare(y, x, less=ordered)
        assert not pc.is_sorted(y, less=ordered)
        assert pc.search_n(view, 41, 3) == hit - 40
        assert pc.search(view, pc.asvector(np.int32([3, 3]))) == hit - 40
        with pytest.raises(pc.Error, match="assert"):
            pc.search_n(view, 42, 3)


def test_a_fault_loses_no_element_in_place(strategy):
    x = elements(LENGTHS[-1])[::-1].copy()
    parted = x.copy()
    assert pc.stable_partition(parted, is_even) == np.count_nonzero(x % 2 == 0)
    assert_same(parted, x[np.argsort(x % 2, kind="stable")])
    x[::5] += 1
    for change in (
        lambda v: pc.sort(v, key=real),
        lambda v: pc.nth_element(v, 99, key=real),
        lambda v: pc.stable_partition(v, is_even, result=pc.empty(1, "i8")),
    ):
        change(vector := pc.asvector(x))
        with pytest.raises(pc.Error, match="assert"):
            vector.to_numpy()
        assert_same(np.sort(vector.to_numpy()), np.sort(x))


def test_a_fault_leaves_what_is_compacted_in_place_as_it_was(strategy):
    x = elements(LENGTHS[-1])
    assert_same(pc.remove_if(pc.asvector(x), is_even), x[x % 2 == 1])
    x[len(x) // 2] = BAD
    for change in (
        lambda v: pc.remove_if(v, is_even),
        lambda v: pc.unique(v, lambda a, b: real(a) < real(b)),
    ):
        for data in (pc.asvector(x), pc.asvector(x), x.copy()):
            with pytest.raises(pc.Error, match="assert"):
                change(data)
            assert_same(read_past_fault(data) if isinstance(data, pc.Vector) else data, x)


def test_replace_if_keeps_an_element_whose_test_faults():
    x = elements(100)
    x[7] = BAD
    vector = pc.replace_if(pc.asvector(x), is_even, 1)
    with pytest.raises(pc.Error, match="assert"):
        vector.to_numpy()
    assert_same(vector, np.where((x % 2 == 0) & (x != BAD), 1, x))


def test_no_target_faults_past_the_deciding_element(queue):
    x = elements(1000)
    x[102:] = BAD
    for on in (None, pc.DeviceGroup([queue] * 3), "host"):
        assert pc.any_of(x, lambda a: real(a) > 700, on=on)
        assert not pc.all_of(x, lambda a: real(a) < 700, on=on)
    assert pc.find_if(x, lambda a: real(a) > 700, on="host") == 100
    queue.finish()


def test_a_fault_reaches_the_user_by_every_route(queue):
    for n in (100, 300_000):
        x = elements(n)
        x[n // 2] = BAD
        result, out = pc.empty(1, "i8"), np.zeros(n, "i4")
        pc.count_if(pc.asvector(x), is_even, result=result)
        routes = [
            result.to_numpy,
            lambda: pc.transform(pc.asvector(x), real, out=out),  # noqa: B023
            lambda: pc.submit(pc.transform, x, real).result(),  # noqa: B023
            lambda: pc.submit(pc.count_if, x, is_even).result(),  # noqa: B023
        ]
        for on in (None, pc.DeviceGroup([queue] * 3), pc.DeviceGroup(queue, memory=1 << 20), "host", "auto"):
            routes += [
                lambda on=on: pc.transform(x, real, on=on),  # noqa: B023
                lambda on=on: pc.count_if(x, is_even, on=on),  # noqa: B023
                lambda on=on: pc.copy_if(x, is_even, on=on),  # noqa: B023
                lambda on=on: pc.any_of(x, lambda a: real(a) < 0, on=on),  # noqa: B023
                lambda on=on: pc.sort(x.copy(), key=real, on=on),  # noqa: B023
            ]
        for route in routes:
            with pytest.raises(pc.Error, match="assert"):
                route()
        assert n > 100 or not out.any()
    forget_faults()
