"""Inputs that share memory or differ in type in ways that are easy to get wrong."""

import numpy as np
import pytest

import pycompute as pc
from pycompute import views
from tests.support import assert_same


def test_any_nonzero_byte_is_true(rng):
    raw = rng.integers(0, 4, 70_000, np.uint8) * 85
    for part in (slice(None), slice(None, None, 3)):
        flags, truth = pc.asvector(raw.view(bool))[part], raw[part] != 0
        assert pc.count(flags, True) == truth.sum()
        assert_same(pc.argsort(flags), np.argsort(truth, kind="stable"))


@pytest.mark.parametrize("wrap", [pc.asvector, np.copy])
def test_writing_through_a_permutation_of_the_input(wrap, rng):
    values, order = rng.integers(0, 99, 70_000), rng.permutation(70_000)
    x = wrap(values)
    pc.inclusive_scan(x, out=views.permutation(x, order))
    assert_same(np.asarray(x)[order], np.cumsum(values))
    with pytest.raises(ValueError, match="overlap"):
        pc.sort_by_key(views.permutation(x, order), x)


@pytest.mark.parametrize("n", [1, 20_000])
def test_a_view_of_some_fields_leaves_the_others(n):
    records = np.array([(1, 20, 3)] * n, "i4,i4,i4")
    pc.fill(records[["f0", "f2"]], (7, 8))
    assert records.tolist() == [(7, 20, 8)] * n


def test_a_list_is_never_rounded_or_stale():
    items = [2**63 + 1, -5]
    with pytest.raises(ValueError, match="would be rounded"):
        pc.sort(items)
    assert items == [2**63 + 1, -5]
    items = [1, 2, 3]
    first = views.permutation(items, [0])
    items[2] = 99
    pc.fill(first, 7)
    assert items == [7, 2, 99]


def test_mixed_types_compare_exactly():
    whole, halves = views.zip([1], np.int32([1])), views.zip([1.5, 1.0, 1.0], [1, 2**32 + 1, 1])
    assert pc.binary_search(whole, halves).tolist() == [False, False, True]
    assert pc.lexicographical_compare(whole, halves[:1])
    assert not pc.binary_search(np.int64([0, 2**63 - 1]), 2**63)
    assert_same(pc.set_union([2**62 + 1], []), np.int64([2**62 + 1]))
    with pytest.raises(TypeError, match="no type holds both"):
        pc.lexicographical_compare(np.int64([2**62]), np.uint64([2**62 + 1]))


def test_accumulate_promotes_with_init():
    assert_same(
        pc.accumulate(np.uint8([200, 200]), lambda a, b: a * 10 + b, init=np.int64(0)), np.int64(2200)
    )
    assert_same(pc.accumulate([1, 2], init=0.5), np.float64(3.5))


def test_a_refusal_cannot_be_swallowed():
    def look_up(a):
        try:
            return [5, 6, 7][a]
        except Exception:
            return -1

    with pytest.raises(TypeError, match="cannot catch the IndexError"):
        pc.transform([0], look_up)


@pytest.mark.parametrize("algorithm", [pc.copy, pc.sort, pc.inclusive_scan, pc.unique_copy, pc.reduce])
def test_a_failed_write_is_not_read_as_data(device, algorithm):
    if "Intel" not in device.platform.name:
        pytest.skip("other drivers leave the queue or the context unusable")
    x = pc.arange(100_000, dtype="i4", on=pc.Queue(pc.default_context()))
    gate = pc.UserEvent(x.queue.context)
    future = pc.submit(algorithm, x, wait_for=gate)
    gate.set_status(-1)
    with pytest.raises(pc.Error, match="waits for has failed"):
        future.result()
    with pytest.raises(pc.Error, match="waits for has failed"):
        np.asarray(algorithm(x, wait_for=gate))


def test_times_inside_zips_and_structs_do_not_wrap():
    far, fine = np.array(["9999-12-31"], "M8[D]"), np.array(["2026-01-01"], "M8[ns]")
    for joined in (pc.views.zip, lambda *columns: np.rec.fromarrays(columns).view(np.ndarray)):
        with pytest.raises(ValueError, match="does not fit"):
            pc.merge(joined(far, [1]), joined(fine, [2]))
