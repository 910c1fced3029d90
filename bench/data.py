"""The inputs. Each is a function of the size, has a fixed seed, and is read-only once loaded."""

import threading
from collections.abc import Callable

import numpy as np

from bench.parallel import HOST_BYTES, assembled, each

Input = Callable[[int], np.ndarray]

# A prime above any length, so its multiples visit every position once.
SCATTERING = 2654435761

_loaded: dict[tuple[Input, int], np.ndarray] = {}
_locks: dict[Input, threading.RLock] = {}


def load(make: Input, size: int) -> np.ndarray:
    with _locks.setdefault(make, threading.RLock()):
        array = _loaded.pop((make, size), None)
        if array is None:
            array = make(size)
            array.flags.writeable = False
        _loaded[make, size] = array
    return array


def forget_oldest() -> None:
    """Keep the inputs within a quarter of the host's memory."""
    while sum(array.nbytes for array in _loaded.values()) > HOST_BYTES // 4:
        del _loaded[next(iter(_loaded))]


def drawn(size: int, dtype: type, seed: int, draw: Callable[..., np.ndarray]) -> np.ndarray:
    """Blocks of `draw(generator, length)`, each from a stream of its own."""
    return assembled(
        size, dtype, lambda part: draw(np.random.default_rng([seed, part.start]), part.stop - part.start)
    )


def derived(source: Input, dtype: type, function: Callable[[np.ndarray], np.ndarray]) -> Input:
    """The input that an element-wise function makes of another."""

    def make(size: int) -> np.ndarray:
        array = load(source, size)
        return assembled(size, dtype, lambda part: function(array[part]))

    return make


def words(size: int) -> np.ndarray:
    return drawn(size, np.uint32, 1, lambda rng, length: rng.integers(2**32, size=length, dtype=np.uint32))


def long_words(size: int) -> np.ndarray:
    return drawn(size, np.uint64, 4, lambda rng, length: rng.bit_generator.random_raw(length))


def floats(size: int) -> np.ndarray:
    return drawn(size, np.float32, 2, lambda rng, length: rng.random(length, np.float32))


def positions(size: int) -> np.ndarray:
    return assembled(size, np.uint32, lambda part: np.arange(part.start, part.stop, dtype=np.uint32))


runs_of_16 = derived(positions, np.uint32, lambda place: place >> 4)
digits = derived(words, np.uint32, lambda word: word % 10)
# Whole numbers with a mean of zero, whose sums are exact in any order.
float_steps = derived(words, np.float32, lambda word: (word >> 28).astype(np.float32) * 2 - 15)


def rising(size: int, seed: int = 5) -> np.ndarray:
    """Uniform words in order, in linear time: each block draws from its own part of the range."""

    def block(part: slice) -> np.ndarray:
        low, high = (2**32 * place // size for place in (part.start, part.stop))
        rng = np.random.default_rng([seed, part.start])
        return np.sort(rng.integers(low, high, part.stop - part.start, np.uint32))

    return assembled(size, np.uint32, block)


def halves(x):
    return x[: len(x) // 2], x[len(x) // 2 :]


def sorted_halves(size: int) -> np.ndarray:
    array = np.empty(size, np.uint32)
    each(lambda half, seed: np.copyto(half, rising(len(half), seed)), halves(array), (6, 7))
    return array


def offsets_every(mean: int) -> Input:
    """Segments of random lengths that average `mean`, and that cover the input. None is empty."""

    def offsets(size: int) -> np.ndarray:
        # Too few draws would leave one very long last segment, which CUB gives to a single block.
        cuts = np.random.default_rng(3).integers(1, 2 * mean, 2 * size // mean + 64).cumsum()
        return np.concatenate(([0], cuts[cuts < size], [size])).astype(np.int32)

    return offsets


middling_segments, tiny_segments = offsets_every(4096), offsets_every(16)


def one_segment(size: int) -> np.ndarray:
    return np.array([0, size], np.int32)


def few_huge_segments(size: int) -> np.ndarray:
    """Three of about a half, a quarter and an eighth of the input, with tiny ones between them."""
    offsets = load(tiny_segments, size)
    place = offsets / size
    inside = (
        ((place > 0.03) & (place < 0.53))
        | ((place > 0.56) & (place < 0.81))
        | ((place > 0.84) & (place < 0.97))
    )
    return offsets[~inside]
