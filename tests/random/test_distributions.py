import math
from statistics import NormalDist

import numpy as np
import pytest

import pycompute as pc
from pycompute.random import MT19937, Generator, LinearCongruential, Philox, Threefry, default_rng
from pycompute.random.engines import Engine
from tests.random.support import assert_frequencies
from tests.support import assert_same, builds

N = 200_001


class Scripted(Engine):
    """Gives chosen words."""

    _SEED_BITS = 32

    def __init__(self, words):
        self.words = pc.asvector(np.asarray(words, np.uint32))
        super().__init__(0)

    def _seed(self, seed):
        pass

    def _words(self, call, count):
        return call.read(self.words[:count])


def scripted(bits, dtype):
    return Generator(Scripted(np.array(bits, f"u{np.dtype(dtype).itemsize}").view(np.uint32)))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("strategy", ["chunked", "tiled"], indirect=True)
def test_edges(strategy, dtype):
    width, n = 8 * np.dtype(dtype).itemsize, 33
    rng = scripted(
        np.resize(np.array([0, 2**width - 1, 2 ** (width - 1), 2 ** (width - 1) - 1], "u8"), n), dtype
    )

    def drawn(method, *parameters):
        guarded = pc.full(n + 2, np.nan, dtype)
        method(*parameters, out=guarded[1:-1])
        values = guarded.to_numpy()
        assert np.isnan(values[[0, -1]]).all()
        assert np.isfinite(values[1:-1]).all()
        return values[1:-1]

    units = drawn(rng.uniform)
    assert (units.min(), units.max()) == (0, 1 - 2.0 ** (-24 if dtype == "f4" else -52))
    # With so few floats between the bounds, plain rounding would give the upper one.
    high = 1 + 4 * float(np.finfo(dtype).eps)
    assert drawn(rng.uniform, 1, high).max() < high
    normals = drawn(rng.normal)
    assert normals.max() == -normals.min() == pytest.approx(6.338 if dtype == "f4" else 8.292, abs=1e-3)


@pytest.mark.parametrize(("dtype", "bits", "tolerance"), [("f4", 31, 1e-6), ("f8", 52, 4e-15)])
@pytest.mark.parametrize("strategy", ["chunked", "tiled"], indirect=True)
def test_normal_inverts_the_distribution_function(strategy, rng, dtype, bits, tolerance):
    tails = [int(2**power) for power in np.linspace(0, bits - 1, 3000)] + rng.integers(
        0, 2 ** (bits - 1), 3000
    ).tolist()
    unused = 8 * np.dtype(dtype).itemsize - 1 - bits
    found = scripted([(2**bits - 1 - tail) << unused for tail in tails], dtype).normal(size=6000, dtype=dtype)
    expected = [-NormalDist().inv_cdf((tail + 0.5) / 2 ** (bits + 1)) for tail in tails]
    np.testing.assert_allclose(found.to_numpy(), expected, rtol=tolerance)


def test_integer_and_bernoulli_edges():
    rng = Generator(Scripted([0] * 4 + [0xFFFFFFFF] * 4))
    assert list(rng.integers(-3, 7, 4)) == [-3, -3, 6, 6]
    assert list(rng.integers(-(2**63), 2**63, 2)) == [-(2**63), 2**63 - 1]
    assert list(rng.integers(5, 2**50, 2, endpoint=True)) == [5, 2**50]
    assert rng.bernoulli(1, 8).to_numpy().all()
    assert not rng.bernoulli(0, 8).to_numpy().any()


@pytest.mark.parametrize("strategy", ["chunked", "tiled"], indirect=True)
def test_values_are_the_documented_function_of_the_words(strategy):
    n, words = 9001, Philox(8).advance(1).random_raw(4 * 9001).to_numpy()

    def rng():
        return Generator(Philox(8).advance(1))

    assert_same(rng().random(n, "f4"), (words[:n] >> 8).astype("f4") / 2**24)
    assert_same(rng().random(n), (words.view("u8")[:n] >> 12) / 2**52)
    assert_same(rng().bernoulli(0.25, n), words[:n] < 2**30)
    for low, high, used in ((-5, 1000, 2), (0, 2**32, 2), (-(2**62), 2**62 + 12345, 4)):
        fractions = [int.from_bytes(part.tobytes(), "little") for part in words.reshape(-1, used)[:n]]
        expected = [low + (fraction * (high - low) >> 32 * used) for fraction in fractions]
        assert_same(rng().integers(low, high, n), np.int64(expected))


@pytest.mark.parametrize("kind", [Philox, Threefry, MT19937, LinearCongruential])
def test_statistics(kind):
    rng = Generator(kind(2026))
    units = rng.uniform(-2, 6, N, dtype="f4").to_numpy()
    assert_frequencies(np.floor((units.astype(float) + 2) * 32), np.full(256, 1 / 256))
    pairs = np.floor((units[1:].reshape(-1, 2).astype(float) + 2) * 2)
    assert_frequencies(pairs @ [16, 1], np.full(256, 1 / 256))

    normals = rng.normal(3, 2, N).to_numpy()
    edges = np.linspace(-4, 10, 57)
    chances = np.diff([0, *map(NormalDist(3, 2).cdf, edges), 1])
    assert_frequencies(np.searchsorted(edges, normals), chances)
    assert abs(np.corrcoef(normals[1:], normals[:-1])[0, 1]) < 4 / math.sqrt(N)

    assert_frequencies(rng.integers(-3, 97, N).to_numpy() + 3, np.full(100, 0.01))
    assert_frequencies(rng.bernoulli(0.03, N), [0.97, 0.03])


def test_integers_fill_narrow_and_wide_types():
    rng = default_rng(1)
    assert_frequencies(rng.integers(-128, 128, N, "i1").to_numpy().view("u1"), np.full(256, 1 / 256))
    assert_frequencies(rng.integers(2, size=N, dtype=bool), [0.5, 0.5])
    # A single word, scaled, would give every third value twice as often.
    assert_frequencies(rng.integers(3 * 2**30, size=N).to_numpy() % 3, np.full(3, 1 / 3))
    assert_frequencies(rng.integers(3 * 2**62, size=N, dtype="u8").to_numpy() % 3, np.full(3, 1 / 3))


@pytest.mark.parametrize("kind", [Philox, MT19937, LinearCongruential])
def test_splitting_a_draw_changes_no_value(kind):
    sizes, rng = (1, 2, 33, 70_001, 4), Generator(kind(4))
    parts = [rng.normal(size=size).to_numpy() for size in sizes]
    assert_same(np.concatenate(parts), Generator(kind(4)).normal(size=sum(sizes)))


def test_size_dtype_and_out():
    expected = default_rng(2).random(6, "f4").to_numpy()
    assert_same(default_rng(2).random(dtype="f4"), expected[0])
    assert_same(default_rng(2).random((6,), "f4"), expected)
    assert_same(default_rng(2).random(0), np.empty(0))
    host = np.zeros(12, "f4")
    default_rng(2).random(out=host[::2])
    assert_same(host, np.stack([expected, np.zeros(6, "f4")], axis=1).ravel())
    longer = pc.zeros(8, "f4")
    assert_same(default_rng(2).random(6, out=longer), expected)
    assert_same(longer[6:], np.zeros(2, "f4"))
    assert_same(default_rng(2).bernoulli(0.5, 99, dtype="f4"), np.float32(default_rng(2).bernoulli(0.5, 99)))


def test_parameters_may_be_ranges():
    n = 3001
    loc, units = np.arange(n, dtype=float), default_rng(3).normal(size=n).to_numpy()
    from_host = default_rng(3).normal(loc, 2)
    assert isinstance(from_host, np.ndarray)
    assert_same(from_host, loc + 2 * units)
    in_place = pc.asvector(loc)
    assert_same(default_rng(3).normal(in_place, 2, out=in_place), from_host)

    rng = default_rng(3)
    assert_same(rng.bernoulli(pc.asvector(loc % 2)), loc % 2 == 1)
    tops = np.resize([1, 256], n)
    values = rng.integers(pc.asvector(tops), dtype="u1").to_numpy()
    assert (values[::2].max(), values[1::2].min(), values[1::2].max()) == (0, 0, 255)


def test_new_parameters_build_nothing():
    rng = default_rng(0)
    rng.normal(size=1), rng.integers(5, size=1)
    before = builds()
    for k in range(1, 30):
        rng.normal(k, k / 2, k), rng.integers(k, 3 * k, k)
    assert builds() == before


REFUSED = {
    "negative extent": lambda rng: rng.random((2, -3)),
    "size must be": lambda rng: rng.random(-1),
    "float32 or float64": lambda rng: rng.normal(size=3, dtype="i4"),
    "too short": lambda rng: rng.random(9, out=pc.empty(3)),
    "without losing": lambda rng: rng.random(3, "f8", pc.empty(3, "i8")),
    "low <= high": lambda rng: rng.uniform(2, 1, 3),
    "finite in float32": lambda rng: rng.uniform(-3e38, 3e38, 3, dtype="f4"),
    "scale >= 0": lambda rng: rng.normal(0, -1, 3),
    "every position": lambda rng: rng.normal([0.0, 0.0], [1.0, -1.0]),
    "lengths must be equal": lambda rng: rng.normal([0.0, 0.0], 1, 3),
    "real number": lambda rng: rng.normal("a"),
    "low < high": lambda rng: rng.integers(3, 3, 3),
    "fit uint8, at every": lambda rng: rng.integers([1, 257], dtype="u1"),
    "fit int8": lambda rng: rng.integers(129, size=3, dtype="i1"),
    "high must be an integer": lambda rng: rng.integers(0, 2.5),
    "integers or bools": lambda rng: rng.integers(3, dtype="f4"),
    "0 <= p <= 1": lambda rng: rng.bernoulli(math.nan, 3),
    "needs an engine": lambda rng: Generator(np.random.Philox(1)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_named_and_leaves_the_stream(message):
    rng = default_rng(0)
    with pytest.raises(pc.Error, match=message):
        REFUSED[message](rng)
    with pc.error_policy("code"):
        assert pc.status(REFUSED[message](rng)) == pc.Status.INVALID_VALUE
    assert rng.bit_generator.random_raw() == 0x6627E8D5
