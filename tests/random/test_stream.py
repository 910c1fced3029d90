"""Random numbers drawn inside a function."""

import pickle

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import builds, need_fp64
from tests.support import assert_same

POSITIONS = np.array([*range(20_000), -1, 2**40])


def draws(stream):
    return pc.transform(
        POSITIONS, lambda i: (stream.bits(i), stream.random(i, "f4"), stream.normal(i, np.float32))
    )


def test_a_draw_depends_only_on_the_stream_and_the_integer():
    stream = pc.random.default_rng(1).stream()
    found = draws(stream)
    assert_same(found["f0"], stream.bits(POSITIONS))
    assert_same(found["f1"], stream.random(POSITIONS, "f4"))
    np.testing.assert_allclose(found["f2"], stream.normal(POSITIONS, "f4"), atol=1e-5)
    assert stream.bits(7) == stream.bits(np.uint8(7)) == found["f0"][7]
    for same in (pc.random.default_rng(1).stream(), pickle.loads(pickle.dumps(stream))):
        assert_same(draws(same), found)


def test_bits_are_philox():
    assert pc.random.Stream(0).bits(0) == 0x6627E8D5 == pc.random.Philox(0).random_raw()


def test_a_new_stream_is_independent_and_builds_nothing():
    rng = pc.random.default_rng(2)
    first, before, second = draws(rng.stream()), builds(), draws(rng.stream())
    assert builds() == before
    correlations = np.corrcoef([first["f0"], first["f1"], first["f2"], second["f1"], np.roll(first["f1"], 1)])
    assert abs(correlations - np.eye(5)).max() < 0.03


def test_distributions_in_a_loop():
    need_fp64()
    stream = pc.random.default_rng(3).stream()

    def walk(i):
        return sum(stream.normal(100 * i + k) for k in range(100)) / 10, stream.random(i)

    found = pc.transform(np.arange(20_000), walk)
    assert (found["f0"].mean(), found["f0"].std(), (found["f0"] ** 4).mean() / 3) == pytest.approx(
        (0, 1, 1), abs=0.05
    )
    assert (found["f1"].mean(), found["f1"].var()) == pytest.approx((1 / 2, 1 / 12), abs=0.01)


def test_bad_input():
    stream = pc.random.Stream(5)
    for f in (lambda i: stream.random(i / 2), lambda i: stream.normal(i, "i4")):
        with pytest.raises(TypeError, match="a stream"):
            pc.transform(POSITIONS, f)
    with pytest.raises(pc.Error):
        pc.random.Stream(-1)
