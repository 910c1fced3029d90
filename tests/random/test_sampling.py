import itertools

import numpy as np
import pytest

import pycompute as pc
from pycompute.random import MT19937, Generator, LinearCongruential, default_rng
from tests.random.support import assert_frequencies
from tests.support import assert_same


@pytest.mark.parametrize("n", [0, 1, 2, 3, 255, 256, 257, 1023, 1024, 1025, 70_001])
def test_a_shuffle_keeps_every_element_and_is_the_same_in_each_strategy(monkeypatch, n):
    orders = []
    for strategy in ("chunked", "tiled", "lookback"):
        monkeypatch.setenv("PYCOMPUTE_STRATEGY", strategy)
        guarded = pc.asvector(np.arange(-1, n + 1))
        part = guarded[1:-1]
        assert default_rng(n).shuffle(part) is part
        orders.append(guarded.to_numpy())
        assert_same(orders[-1], orders[0])
    assert (orders[0][0], orders[0][-1]) == (-1, n)
    assert_same(np.sort(orders[0]), np.arange(-1, n + 1))
    assert np.count_nonzero(orders[0][1:-1] == np.arange(n)) < 8


def orders_of(n, times):
    rng, table = default_rng(11), pc.asvector(np.tile(np.arange(n), times))
    for start in range(0, n * times, n):
        rng.shuffle(table[start : start + n])
    return table.to_numpy().reshape(times, n)


def test_every_order_is_as_likely():
    number = {order: place for place, order in enumerate(itertools.permutations(range(5)))}
    assert_frequencies([number[tuple(order)] for order in orders_of(5, 3000).tolist()], np.full(120, 1 / 120))


@pytest.mark.parametrize("n", [256, 272])
def test_odd_and_even_orders_are_as_likely(n):
    inversions = [np.triu(order[:, None] > order).sum() for order in orders_of(n, 300)]
    assert_frequencies(np.array(inversions) % 2, [0.5, 0.5])


def test_a_long_shuffle_shows_no_pattern():
    n = 1 << 18
    order, even = pc.random_shuffle(np.arange(n), 5), np.full(1024, 1 / 1024)
    assert_frequencies((np.arange(n) >> 13) * 32 + (order >> 13), even)
    assert_frequencies(np.arange(n) % 32 * 32 + order % 32, even)
    for distance in (1, 512):
        assert_frequencies((order[distance:] - order[:-distance]) % 1024, even)
        assert_frequencies((order[distance:] - order[:-distance]) % n >> 8, even)


def test_any_writable_range_and_engine_shuffles():
    keys, values = pc.arange(99), pc.arange(99, dtype="f4")
    pc.random_shuffle(pc.views.zip(keys, values), Generator(MT19937(1)))
    assert list(keys) == list(values) != list(range(99))
    items = list(range(99))
    pc.random_shuffle(items, LinearCongruential(1))
    assert items != sorted(items) == list(range(99))


def test_repeated_shuffles_with_no_seed_differ():
    x, orders = pc.arange(99), set()
    for _ in range(6):
        orders.add(tuple(pc.random_shuffle(pc.iota(x))))
    assert len(orders) == 6


def test_a_shuffle_runs_on_one_device(queue):
    for target in ("host", pc.DeviceGroup(queue)):
        with pytest.raises(pc.UnsupportedError, match="random_shuffle"):
            pc.random_shuffle(np.arange(99), 5, on=target)
    assert_same(pc.random_shuffle(np.arange(99), 5, on="auto"), pc.random_shuffle(np.arange(99), 5))


def test_choice_with_replacement():
    rng = default_rng(3)
    assert_frequencies(rng.choice(7, 50_000), np.full(7, 1 / 7))
    chances = np.array([0, 0.5, 0, 0.2, 0.3, 0])
    assert_frequencies(rng.choice(pc.arange(6) * 2, 50_000, p=chances).to_numpy() // 2, chances)
    from_host = rng.choice([10, 20], 50)
    assert isinstance(from_host, np.ndarray)
    assert set(from_host) == {10, 20}
    assert rng.choice([10]) == 10
    assert_same(rng.choice(1, 2, dtype="u1"), np.uint8([0, 0]))
    assert len(rng.choice(0, 0)) == 0


def test_choice_without_replacement():
    rng = default_rng(3)
    assert_same(np.sort(rng.choice(1000, 1000, replace=False)), np.arange(1000))
    for total in (10**12, 2**62):
        few = rng.choice(total, 20_000, replace=False).to_numpy()
        assert len(set(few)) == len(few)
        assert_frequencies(few // (total // 16), np.full(16, 1 / 16))


def test_weighted_choice_without_replacement_draws_in_turn():
    rng, p = default_rng(3), np.array([0.5, 0, 0.3, 0.2])
    pairs = np.array([rng.choice(4, 2, replace=False, p=p) for _ in range(400)])
    chances = np.outer(p / (1 - p), p) * (1 - np.eye(4))
    assert_frequencies(pairs @ [4, 1], chances.ravel())


REFUSED = {
    "4 of 3 elements without": lambda rng: rng.choice(3, 4, replace=False),
    "1 of 0 elements": lambda rng: rng.choice([]),
    "sum to 1": lambda rng: rng.choice(2, p=[0.5, 0.6]),
    "negative": lambda rng: rng.choice(2, p=[1.5, -0.5]),
    "NaN": lambda rng: rng.choice(2, p=[1, np.nan]),
    "only 1 have": lambda rng: rng.choice(2, 2, replace=False, p=[1.0, 0.0]),
    "lengths must be equal": lambda rng: rng.choice(3, p=[0.5, 0.5]),
    "must be an integer": lambda rng: rng.choice(2.5),
    "no axis 1": lambda rng: rng.shuffle(pc.arange(3), axis=1),
    "cannot be written": lambda rng: rng.shuffle(pc.views.counting(3)),
    "read-only": lambda rng: pc.random_shuffle(b"abc", rng),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input(message):
    with pc.error_policy("code"):
        assert message in str(REFUSED[message](default_rng(0)).error)
