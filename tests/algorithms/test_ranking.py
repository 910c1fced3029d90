"""top_k and nth_element."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives import radix_select
from tests.support import any_bits, assert_same, few_values, stable_order

N = 70_001
PAIR = np.dtype([("a", "i2"), ("b", "f4")])


def shapes(rng):
    """Keys that end the search at the first digit, at a later one, and only at the last."""
    uniform = any_bits(rng, N, "i4")
    return uniform, np.sort(uniform), uniform % 50_000, few_values(rng, N, "i4"), np.full(N, 7, "i4")


def check_top(x, k, order, **keywords):
    values, places = pc.top_k(pc.asvector(x), k, **keywords)
    assert_same(places, order[:k])
    assert_same(values, x[order[:k]])


def check_split(x, n, keys_of=np.asarray, **keywords):
    found = pc.nth_element(pc.asvector(x), n, **keywords).to_numpy()
    bits = f"V{x.itemsize}"
    assert np.array_equal(np.sort(found.view(bits)), np.sort(x.view(bits)))
    ranks = np.unique(keys_of(found), return_inverse=True)[1]
    assert np.all(ranks[:n] <= ranks[n])
    assert np.all(ranks[n:] >= ranks[n])


def test_any_distribution(strategy, rng):
    for x in shapes(rng):
        order = stable_order(x, reverse=True)
        for k in (0, 1, 100, N // 3, N, N + 1):
            check_top(x, k, order)
        for n in (0, N // 2, -1):
            check_split(x, n)


def test_long_inputs_take_several_rounds_and_a_shortlist(rng):
    n = 1_200_003
    uniform = any_bits(rng, n, "i4")
    best_last = np.append(uniform[1:], np.int32(2**31 - 1))
    skewed = np.minimum(rng.zipf(1.3, n), 2**31 - 1).astype("i4")
    for x in (best_last, np.sort(uniform), np.sort(uniform)[::-1], uniform % 300, -skewed, uniform * 0):
        ordered = np.sort(x)
        for k in (1, 7, 2000):
            near = np.flatnonzero(x >= ordered[-k])
            check_top(x, k, near[stable_order(x[near], reverse=True)])
        for rank in (0, n // 7, n // 2, n - 2):
            found = pc.nth_element(pc.asvector(x), rank).to_numpy()
            assert found[: rank + 1].max() == ordered[rank] == found[rank:].min()
            assert np.array_equal(np.sort(found), ordered)


@pytest.mark.parametrize(("dtype", "reverse"), [("i1", False), ("f2", True)])
def test_a_shortlist_of_narrow_keys(dtype, reverse, rng):
    x = rng.normal(0, 20, 300_007).astype(dtype)
    for k in (1, 40):
        check_top(x, k, stable_order(x, not reverse), reverse=reverse)


@pytest.mark.parametrize("reverse", [False, True])
def test_nan_is_last_and_zeros_tie(reverse, rng):
    x = rng.choice(
        np.float32([np.nan, -np.nan, 0.0, -0.0, 1, -np.inf]), N, p=[0.45, 0.45, 0.03, 0.03, 0.02, 0.02]
    )
    for k in (N // 20, N // 5):
        check_top(x, k, stable_order(x, not reverse), reverse=reverse)
    check_split(x, N // 20, lambda keys: -keys if reverse else keys, reverse=reverse)


def test_keys_comparators_and_structs(rng):
    x = few_values(rng, 5000, "i4", 999)
    check_top(x, 40, stable_order(abs(x), reverse=True), key=abs)
    check_top(x, 40, stable_order(x % 10, reverse=True), less=lambda a, b: a % 10 < b % 10)
    check_split(x, 99, lambda keys: keys % 10, less=lambda a, b: a % 10 < b % 10)
    pairs = few_values(rng, 5000, PAIR)
    check_top(pairs, 900, np.lexsort((-pairs["b"], -pairs["a"])))
    check_split(pairs, 900, lambda keys: keys["b"], key=lambda pair: pair.b)


def test_a_zip_moves_together(rng):
    keys = rng.permutation(5000).astype("i4")
    left, right = pc.asvector(keys), pc.asvector(-keys)
    pc.nth_element(pc.views.zip(left, right), 1234, key=lambda a, b: a)
    assert left[1234] == 1234
    assert_same(right, -left.to_numpy())


def test_bad_ranks_change_nothing():
    x = pc.asvector([3, 1, 2])
    assert pc.nth_element(x, 3) is x
    for n in (4, -4):
        with pytest.raises(IndexError, match="out of range"):
            pc.nth_element(x, n)
    with pytest.raises(TypeError, match="integer"):
        pc.nth_element(x, 1.5)
    with pytest.raises(ValueError, match="k must be"):
        pc.top_k(x, -1)
    assert list(x) == [3, 1, 2]


def test_top_k_reads_only_the_tiles_with_the_best_keys(strategy, monkeypatch, rng):
    n = 50_003
    monkeypatch.setattr(radix_select, "_FEWEST_FOR_LISTED_TILES", 0)
    monkeypatch.setattr(radix_select, "_KEYS_PER_LISTED_TILE", 1)
    bits = any_bits(rng, n, "f4")
    # The first tiles of rising keys are not listed, and yet must fill the room.
    for x in (
        bits,
        np.sort(bits),
        np.sort(bits)[::-1].copy(),
        rng.choice(bits[: n // 9], n),
        bits[:3].repeat(n // 3),
    ):
        order = stable_order(x, reverse=True)
        for k in (1, 9, 40, n // 50):
            values, places = pc.top_k(pc.asvector(x), k)
            assert_same(places, order[:k])
            assert_same(values, x[order[:k]])
