"""Every algorithm on Mesa, under the strategy for its device's type, at few lengths and types."""

import os

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from pycompute.primitives.common import SMALLEST_CHUNK
from pycompute.random import MT19937, Generator, LinearCongruential, Philox, Threefry
from pycompute.runtime.kernels.strategy import choose_strategy
from tests.algorithms.test_conformance import BY_NAME, ENTRIES, TUNED, check, check_slices, over
from tests.array.support import assert_same as assert_same_array, numbers
from tests.primitives import shape_checks
from tests.support import assert_same

# Two chunks, or many tiles.
LONG = 2 * SMALLEST_CHUNK + 77


def types_of(entry):
    """The narrowest first, and no float64."""
    dtypes = [np.dtype(dtype) for dtype in entry.dtypes if dtype != "f8"] or [np.dtype("i8")]
    return sorted(dtypes, key=lambda dtype: (dtype.itemsize, dtype.kind == "b"))


def test_the_device_is_the_one_that_was_asked_for(device):
    assert device.platform.name == "rusticl"
    assert choose_strategy(device) == {"cpu": "chunked", "gpu": "tiled"}[os.environ["RUSTICL_DEVICE_TYPE"]]


@over(ENTRIES)
def test_lengths(entry, rng):
    for n in (0, 1, 33, 1000, LONG):
        check(entry, rng, n, "i8" if entry.dtypes[0] == "f8" else None)
    if entry.tuned:
        check_slices(entry, rng, 1, 1, [1000])


@over(TUNED)
def test_the_narrowest_type(entry, rng):
    for n in (33, LONG):
        check(entry, rng, n, types_of(entry)[0])


@pytest.mark.parametrize("name", ["reduce", "accumulate", "inclusive_scan"])
def test_loops_of_millions_of_turns(name, rng):
    """Before Mesa 25.0, llvmpipe ended them early."""
    check(BY_NAME[name], rng, 3_000_000)


def test_primitives_over_shapes(rng):
    for shape in [(90, 17, 1), (3, 9000, 1), (2, 700, 36)]:
        shape_checks.check_sums(rng, shape)
        shape_checks.check_running_sums(rng, shape)
        shape_checks.check_ordered_folds(rng, shape)
        shape_checks.check_ordered_scans(rng, shape, exclusive=True)
        shape_checks.check_transpose(rng, shape)
    shape_checks.check_sort(rng, (21, 75), payload="u2")
    shape_checks.check_top(rng, (21, 375), 5)
    for shape in [(2, 131, 301, 135), (1, 70, 333, 1), (41, 3, 3, 3), (1, 5, 2001, 7)]:
        # Mesa 25.0 gives -0.0 for fma(0, -1, 0).
        shape_checks.check_product(rng, shape, signed_zeros=False)


@pytest.mark.parametrize(
    "f",
    [
        lambda a: np.where(a.T > 0, a.T, a[:, 0]).max(0),
        lambda a: (a[::-1] + 1).argmin(1),
        lambda a: a[a[:, 0] > 0, 1::2],
        lambda a: a @ (a.T - 1),
    ],
    ids=["fused maximum", "fused position", "mask", "product"],
)
def test_array_expressions(f, rng):
    host = numbers(rng, (37, 50), "f4")
    assert_same_array(f(xp.asarray(host)), f(host))


def test_extremes_of_long_rows(rng):
    host = numbers(rng, (37, 300), "f4")
    assert_same_array(xp.asarray(host).argmax(1), host.argmax(1))


def test_an_index_outside_an_array_is_a_fault():
    with pytest.raises(IndexError):
        xp.ones((3, 4))[xp.asarray([0, 3])].to_numpy()


def test_engines():
    assert MT19937(5489).random_raw(10000)[-1] == 4123659995
    assert LinearCongruential(1).random_raw(10000)[-1] == 399268537
    assert Philox(20111115).random_raw(10000)[-1] == 1955073260
    assert_same(Threefry(0).random_raw(4), np.uint32([0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8]))


def test_distributions_and_the_shuffle():
    rng = Generator(Philox(3))
    normal = rng.normal(1, 0.3, LONG, dtype="f4").to_numpy()
    assert (normal.mean(), normal.std()) == pytest.approx((1, 0.3), abs=0.01)
    assert rng.integers(3, 5, LONG, "u1").to_numpy().mean() == pytest.approx(3.5, abs=0.01)
    assert_same(np.sort(rng.shuffle(pc.arange(1000))), np.arange(1000))
