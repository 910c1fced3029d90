"""The kernels of the engines, the distributions and the shuffle. tests/random checks their values fully."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.random import MT19937, Generator, LinearCongruential, Philox, Threefry, default_rng
from tests.support import assert_same

N = 1301


@pytest.mark.parametrize("kind", [Philox, Threefry, MT19937, LinearCongruential])
def test_engines(kind, strategy):
    whole, engine = kind(3).random_raw(N).to_numpy(), kind(3)
    assert_same(engine.random_raw(3), whole[:3])
    assert_same(engine.advance(630).random_raw(N - 633), whole[633:])


@pytest.mark.parametrize("kind", [Philox, MT19937])
def test_distributions(kind, strategy):
    rng = Generator(kind(3))
    draws = [
        (rng.random(N, "f4"), 0.5),
        (rng.uniform(2, 3, N), 2.5),
        (rng.normal(1, 0.3, N, dtype="f4"), 1),
        (rng.normal(pc.full(N, 2.0), 0.3), 2),
        (rng.integers(3, 5, N, "u1"), 3.5),
        (rng.bernoulli(0.25, N), 0.25),
    ]
    for values, mean in draws:
        assert values.to_numpy().mean() == pytest.approx(mean, abs=0.05)


@pytest.mark.parametrize("n", [2, 257, N])
def test_shuffle(n, strategy):
    assert_same(np.sort(default_rng(1).shuffle(pc.arange(n))), np.arange(n))
