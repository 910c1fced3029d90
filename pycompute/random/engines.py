"""The engines: streams of raw words that are the same on every device."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from pycompute.algorithms.creation import asvector
from pycompute.compiler import tuple_dtype
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, public
from pycompute.opencl.base import hook
from pycompute.opencl.base.locks import new_lock
from pycompute.primitives.random import RAW, Distribution, draw_range, minstd_range, twister_range
from pycompute.random import twister
from pycompute.random.parameters import count_of, returned
from pycompute.ranges.base import Range, as_integer, as_length
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.makers import constant, transformed
from pycompute.ranges.pickling import opened, published_in, sealed
from pycompute.ranges.vector import Vector, allocate
from pycompute.ranges.view_layouts import ConstantLayout, interned
from pycompute.runtime.call import Call
from pycompute.runtime.outputs import Output

WORD = np.dtype(np.uint32)

_LONGEST_ADVANCE_BITS = 256
_BLOCK_WORDS = 4
_COUNTER_PERIOD = _BLOCK_WORDS << 128
# The size of `Position` in random/counter.cl.
_POSITION = tuple_dtype((np.dtype(np.uint64),) * 5)
_MINSTD_MULTIPLIER = 48271
_MINSTD_MODULUS = (1 << 31) - 1


class Engine(metaclass=PublicType):
    """A stream of raw words. Threads may share one, and each draw gets a part of the stream to itself."""

    # An integer seed of up to this many bits is the engine's published seed. Any other seed is hashed.
    _SEED_BITS: ClassVar[int]

    def __init__(self, seed: Any = None) -> None:
        self._lock = new_lock()
        self._seeds = _seed_sequence(seed)
        if isinstance(seed, int | np.integer) and int(seed).bit_length() <= self._SEED_BITS:
            self._seed(int(seed))
        else:
            self._seed_from(self._seeds)

    @public
    def random_raw(self, size: Any = None, *, out: Any = None, on: Any = None, wait_for: Any = None) -> Any:
        """The next `size` words, as uint32. Without `size` or `out`, one on the host, which blocks."""
        output = Output(out)
        n = count_of(size, output)
        with self._lock, Call(on, wait_for, (), (output,)) as call:
            target = output.open(call, 1 if n is None else n, WORD)
            if target._length:
                self._raw(call, target)
        return returned(output, n)

    @public
    def advance(self, n: int) -> Self:
        """Skip `n` words, below 2**256, in time that grows with the digits of `n`. Returns the engine."""
        n = as_integer(n, "n")
        if n < 0 or n.bit_length() > _LONGEST_ADVANCE_BITS:
            raise InvalidValueError(f"an engine advances by at least 0 and below 2**{_LONGEST_ADVANCE_BITS}")
        with self._lock:
            self._skip(n)
        return self

    @public
    def spawn(self, n_children: int) -> list[Self]:
        """New engines of this kind with seeds derived from this one's. Its own stream does not move."""
        with self._lock:
            seeds = self._seeds.spawn(as_length(n_children, "n_children"))
        return [type(self)(seed) for seed in seeds]

    def _spawn_key(self) -> int:
        with self._lock:
            return int(self._seeds.spawn(1)[0].generate_state(1, np.uint64)[0])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} engine>"

    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            seeds = self._seeds
            entropy, path = np.asarray(seeds.entropy, object).tolist(), seeds.spawn_key
            entropy = [*map(int, entropy)] if isinstance(entropy, list) else int(entropy)
            return sealed(entropy, [*map(int, path)], seeds.pool_size, seeds.n_children_spawned, self._save())

    def __setstate__(self, state: Any) -> None:
        self._lock = new_lock()
        with opened(state, self, int | list, list, int, int, object) as fields:
            entropy, path, pool_size, spawned, saved = fields
            self._seeds = np.random.SeedSequence(
                entropy, spawn_key=path, pool_size=pool_size, n_children_spawned=spawned
            )
            self._load(saved)

    def _seed_from(self, seeds: np.random.SeedSequence) -> None:
        words = seeds.generate_state(self._SEED_BITS // 32).astype("<u4")
        self._seed(int.from_bytes(words.tobytes(), "little"))

    def _draw(
        self, call: Call, distribution: Distribution, first: Range, second: Range, target: Range
    ) -> None:
        """Fill a bound range that is not empty, and move on. The caller holds the lock."""
        words = self._words(call, target._length * distribution.words)
        draw_range(call, "STORED", words, distribution, first, second, target)

    def _words(self, call: Call, count: int) -> Range:
        """The next words that have 32 random bits each."""
        words = call.vector(count, WORD)
        self._raw(call, words)
        return words

    def _raw(self, call: Call, target: Range) -> None:
        raise NotImplementedError

    def _seed(self, seed: int) -> None:
        raise NotImplementedError

    def _skip(self, n: int) -> None:
        raise NotImplementedError

    def _save(self) -> Any:
        raise NotImplementedError

    def _load(self, saved: Any) -> None:
        raise NotImplementedError


def _below(saved: Any, end: int, least: int = 0) -> int:
    if not least <= as_integer(saved, "the state") < end:
        raise InvalidValueError(f"no engine of its kind has the state {saved}")
    return int(saved)


def _seed_sequence(seed: Any) -> np.random.SeedSequence:
    if isinstance(seed, np.random.SeedSequence):
        return seed
    advice = "a seed is None, an integer from 0 up, a sequence of those, or a numpy.random.SeedSequence"
    try:
        return np.random.SeedSequence(seed)
    except TypeError:
        raise InvalidTypeError(f"{advice}, not this {type(seed).__name__}") from None
    except ValueError as error:
        raise InvalidValueError(f"{advice}: {error}") from None


class _HostPositionEngine(Engine):
    """An engine whose place in the stream is kept on the host, and given to each draw's kernel."""

    _PLACE: ClassVar[np.dtype[Any]]

    def _place(self) -> bytes:
        raise NotImplementedError

    def _take(self, call: Call, words: int) -> tuple[Range, int]:
        """A draw's position in the stream as a bound range, and the words to skip once it is enqueued."""
        if not hook.is_recording():
            return Uniform(interned(ConstantLayout, self._PLACE), (self._place(),), 1), words
        place = allocate(call.queue, 1, self._PLACE)
        hook.current().before_each_run(partial(self._take_for_run, place, words))
        return call.read(place), 0

    def _take_for_run(self, place: Vector, words: int) -> None:
        with self._lock:
            place._regions[0].storage.upload(place.queue, np.frombuffer(self._place(), np.uint8), 0, [])
            self._skip(words)


class _CounterBased(_HostPositionEngine):
    """Word i of the stream is word i % 4 of the block that the key makes of the counter i // 4."""

    _CIPHER: ClassVar[str]
    _PLACE = _POSITION

    def _seed(self, seed: int) -> None:
        self._key, self._position = seed, 0

    def _skip(self, n: int) -> None:
        self._position = (self._position + n) % _COUNTER_PERIOD

    def _raw(self, call: Call, target: Range) -> None:
        unused = constant(target._length, 0, WORD)
        self._draw(call, RAW, unused, unused, target)

    def _draw(
        self, call: Call, distribution: Distribution, first: Range, second: Range, target: Range
    ) -> None:
        position, words = self._take(call, target._length * distribution.words)
        draw_range(call, self._CIPHER, position, distribution, first, second, target)
        self._skip(words)

    def _place(self) -> bytes:
        counter, phase = divmod(self._position, _BLOCK_WORDS)
        return (counter | self._key << 128 | phase << 256).to_bytes(_POSITION.itemsize, "little")

    def _save(self) -> tuple[int, int]:
        return self._key, self._position

    def _load(self, saved: tuple[int, int]) -> None:
        key, position = saved
        self._key, self._position = _below(key, 1 << self._SEED_BITS), _below(position, _COUNTER_PERIOD)


@published_in("pycompute.random")
class Philox(_CounterBased):
    """Philox4x32-10, the default and the fastest. A seed below 2**64 is its key.

    In every engine, a larger integer, a sequence or a `SeedSequence` is hashed by NumPy's `SeedSequence`, and
    None takes entropy from the system. The period is 2**130 words. The counter starts at 0, and
    `advance(4 * c)` sets it to `c`. The words match Random123's.
    """

    _CIPHER = "PHILOX"
    _SEED_BITS = 64


@published_in("pycompute.random")
class Threefry(_CounterBased):
    """Threefry4x32-20. A seed below 2**128 is its key.

    Its period and counter are as those of `Philox`.
    """

    _CIPHER = "THREEFRY"
    _SEED_BITS = 128


@published_in("pycompute.random")
class MT19937(Engine):
    """The Mersenne Twister. A seed below 2**32 gives the stream of C++'s mt19937.

    It runs on one work-group, and its state stays on the device of the last draw, so `advance`, pickling and
    a draw in another context block.

    A draw takes 4 bytes of extra memory for each word.
    """

    _SEED_BITS = 32
    _state: Vector | np.ndarray[Any, Any]

    def _seed(self, seed: int) -> None:
        self._state = twister.seeded(seed)

    def _seed_from(self, seeds: np.random.SeedSequence) -> None:
        state = seeds.generate_state(twister.STATE_WORDS)
        state[0] = 1 << 31  # rules out the state of all zeros
        self._state = state

    def _skip(self, n: int) -> None:
        self._state = twister.jumped(np.asarray(self._state), n)

    def _raw(self, call: Call, target: Range) -> None:
        self._state = state = hook.unhooked(asvector, self._state, on=call.queue)
        if hook.is_recording():
            hook.current().before_each_run(partial(self._move_to, state))
        twister_range(call, call.update(state), target)

    def _move_to(self, home: Vector) -> None:
        """Bring the state back to a graph's vector, if `advance` or another context has taken it away."""
        storage = home._regions[0].storage
        with self._lock:
            if not isinstance(self._state, Vector) or self._state._regions[0].storage is not storage:
                storage.upload(home.queue, np.asarray(self._state), 0, [])
                self._state = home

    def _save(self) -> bytes:
        return np.asarray(self._state).astype("<u4").tobytes()

    def _load(self, saved: bytes) -> None:
        self._state = np.frombuffer(saved, "<u4").astype(WORD).reshape(twister.STATE_WORDS)


@published_in("pycompute.random")
class LinearCongruential(_HostPositionEngine):
    """C++'s minstd_rand: words from 1 to 2**31 - 2, with that period, which one large draw can use up.

    A seed below 2**32 is C++'s seed. A word has only 31 bits, so distributions use two for each of theirs,
    which takes 8 bytes of extra memory. The streams of its children overlap.
    """

    _SEED_BITS = 32
    _PLACE = WORD

    def _seed(self, seed: int) -> None:
        self._state = seed % _MINSTD_MODULUS or 1

    def _skip(self, n: int) -> None:
        self._state = self._state * pow(_MINSTD_MULTIPLIER, n, _MINSTD_MODULUS) % _MINSTD_MODULUS

    def _raw(self, call: Call, target: Range) -> None:
        state, words = self._take(call, target._length)
        minstd_range(call, state, target)
        self._skip(words)

    def _place(self) -> bytes:
        return WORD.type(self._state).tobytes()

    def _words(self, call: Call, count: int) -> Range:
        pairs = call.vector(count, np.dtype(np.uint64))
        self._raw(call, pairs.view(WORD))
        return transformed(pairs, _high_halves, WORD)

    def _save(self) -> int:
        return self._state

    def _load(self, saved: int) -> None:
        self._state = _below(saved, _MINSTD_MODULUS, least=1)


def _high_halves(pair: Any) -> Any:
    """The top 16 bits of each of two 31-bit words."""
    return (pair >> 15 & 0xFFFF) << 16 | pair >> 47
