"""Distributions, samples and shuffles over an engine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pycompute.compiler import element_type
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, public
from pycompute.primitives.random import Distribution
from pycompute.random.engines import Engine, Philox
from pycompute.random.parameters import DrawParameters, count_of, result_type, returned
from pycompute.random.sampling import population_of, sample, shuffle_in_place
from pycompute.random.shapes import shuffle_along, takes_shapes
from pycompute.random.stream import Stream
from pycompute.ranges.base import Range, ShapedData
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import read_as
from pycompute.ranges.pickling import opened, published_in, sealed
from pycompute.runtime.call import Call
from pycompute.runtime.call_context import refuse_plan
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import Output

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_R = TypeVar("_R")


@published_in("pycompute.random")
class Generator(metaclass=PublicType):
    """Draws from distributions with the words of an engine.

    A draw gives a new vector of `size` values, or fills `out`, and does not block. With neither it gives one
    value on the host, which blocks. A parameter is a number, or a range with one number for each value.
    Checking such a range blocks. A `size` of several extents, or a parameter that is an `Array`, gives an
    `Array`.

    Draws from `Philox` and `Threefry` take no extra memory.

    The type of a draw is `dtype`, else that of `out`, else NumPy's default. If all the ranges among its
    inputs are host data, it gives a NumPy array. A refused parameter leaves the engine where it was. Each
    value uses a fixed number of the engine's 32-bit words: 1 for a float32 or a Bernoulli trial, and 2 for a
    float64.
    """

    def __init__(self, bit_generator: Engine) -> None:
        if not isinstance(bit_generator, Engine):
            raise InvalidTypeError(
                f"a Generator needs an engine such as pc.random.Philox, not {type(bit_generator).__name__}"
            )
        self._engine = bit_generator

    @property
    def bit_generator(self) -> Engine:
        """The engine."""
        return self._engine

    @public
    def stream(self) -> Stream:
        """A new source of random numbers for a function to capture.

        As with `spawn`, the engine does not move.
        """
        return Stream(self._engine._spawn_key())

    @public
    def random(
        self,
        size: Any = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        *,
        on: Any = None,
        wait_for: Any = None,
    ) -> Any:
        """Floats in [0, 1): multiples of 2**-24 in float32, and of 2**-52 in float64, the default."""
        return self.uniform(0.0, 1.0, size, dtype=dtype, out=out, on=on, wait_for=wait_for)

    @public
    @takes_shapes
    def uniform(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        size: Any = None,
        *,
        dtype: DTypeLike | None = None,
        out: Any = None,
        on: Any = None,
        wait_for: Any = None,
    ) -> Any:
        """Floats in [low, high). Rounding never gives `high`, unless it equals `low`."""
        output = Output(out)
        given = DrawParameters(size, output, on, wait_for, low=low, high=high)
        dtype = result_type(dtype, output, np.float64)
        distribution = Distribution("UNIFORM", dtype.itemsize // 4)
        return self._draw(distribution, *given.uniform(dtype), dtype, given.count, output, on, wait_for)

    @public
    @takes_shapes
    def normal(
        self,
        loc: Any = 0.0,
        scale: Any = 1.0,
        size: Any = None,
        *,
        dtype: DTypeLike | None = None,
        out: Any = None,
        on: Any = None,
        wait_for: Any = None,
    ) -> Any:
        """Normal floats. They lie within 6.4 standard deviations in float32, and 8.3 in float64.

        It inverts the distribution function, to a relative error below 1e-6 in float32 and 4e-15 in float64.
        """
        output = Output(out)
        given = DrawParameters(size, output, on, wait_for, loc=loc, scale=scale)
        dtype = result_type(dtype, output, np.float64)
        distribution = Distribution("NORMAL", dtype.itemsize // 4)
        return self._draw(distribution, *given.normal(dtype), dtype, given.count, output, on, wait_for)

    @public
    @takes_shapes
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
        *,
        out: Any = None,
        on: Any = None,
        wait_for: Any = None,
    ) -> Any:
        """Integers in [low, high), or [0, low) without `high`; int64 by default.

        `endpoint` includes the upper bound. It rejects no samples, and each value's probability is within a
        relative 2**-32 of its fair share. A value uses 2 words. It uses 4 for more than 2**32 choices, or for
        a 64-bit type whose bounds are ranges.
        """
        if high is None:
            low, high = 0, low
        output = Output(out)
        given = DrawParameters(size, output, on, wait_for, low=low, high=high)
        dtype = result_type(dtype, output, np.int64)
        first, last, span = given.integers(dtype, endpoint)
        # 32 spare bits or more keep every value's chance within 2**-32 of its fair share.
        distribution = Distribution("INTEGERS", 2 if span < 1 << 32 else 4)
        return self._draw(distribution, first, last, dtype, given.count, output, on, wait_for)

    @public
    @takes_shapes
    def bernoulli(
        self,
        p: Any = 0.5,
        size: Any = None,
        *,
        dtype: DTypeLike | None = None,
        out: Any = None,
        on: Any = None,
        wait_for: Any = None,
    ) -> Any:
        """True with probability `p`, rounded to a multiple of 2**-32. Another number type gets 1 and 0."""
        output = Output(out)
        given = DrawParameters(size, output, on, wait_for, p=p)
        dtype = result_type(dtype, output, np.bool_)
        if dtype.kind not in "biuf" or dtype == np.float16:
            raise InvalidTypeError(f"bernoulli draws bools, integers, float32 or float64, not {dtype}")
        distribution = Distribution("BERNOULLI", 1)
        return self._draw(distribution, *given.bernoulli(), dtype, given.count, output, on, wait_for)

    @public
    @takes_shapes
    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        dtype: DTypeLike | None = None,
        out: Any = None,
        on: Any = None,
        wait_for: Any = None,
    ) -> Any:
        """A sample of the range `a`, or of the integers below `a`, always in random order.

        Without `p` it takes an int64 for each value, however long `a` is. With `p` it blocks to check that
        the probabilities sum to 1, and takes 8 bytes for each of them too.
        """
        _require_first_axis(axis)
        output = Output(out)
        count, population = count_of(size, output), population_of(a)
        if dtype is not None:
            population = read_as(population, element_type(dtype))
        sample(self, population, 1 if count is None else count, bool(replace), p, output, on, wait_for)
        return returned(output, count)

    @public
    def shuffle(self, x: _R, axis: int = 0, *, on: Any = None, wait_for: Any = None) -> _R:
        """Put `x` in a random order, in place, and return it.

        Does not block. Needs memory for one more copy of `x`. The order comes from a Feistel network that is
        keyed by 16 words. So it is one of at most 2**512 orders, which is fewer than there are from 99
        elements on. Shuffle a `zip` to move several ranges together.
        """
        if isinstance(x, ShapedData) and x.ndim != 1:
            shuffle_along(self._engine, x, axis, on, wait_for)
            return x
        _require_first_axis(axis)
        shuffle_in_place(self._engine, as_input(x), on, wait_for)
        return x

    @public
    def spawn(self, n_children: int) -> list[Generator]:
        """Generators with independent streams. This one's stream does not move."""
        return [Generator(engine) for engine in self._engine.spawn(n_children)]

    def __repr__(self) -> str:
        return f"Generator({type(self._engine).__name__})"

    def __getstate__(self) -> tuple[Any, ...]:
        return sealed(self._engine)

    def __setstate__(self, state: Any) -> None:
        with opened(state, self, Engine) as (engine,):
            self._engine = engine

    def _draw(
        self,
        distribution: Distribution,
        first: Range,
        second: Range,
        dtype: np.dtype[Any],
        count: int | None,
        output: Output,
        on: Any,
        wait_for: Any,
    ) -> Any:
        with self._engine._lock, Call(on, wait_for, (first, second), (output,)) as call:
            target = output.open(call, first._length, dtype)
            if target._length:
                first, second = call.read(first, elementwise=True), call.read(second, elementwise=True)
                self._engine._draw(call, distribution, first, second, target)
        return returned(output, count)


def _require_first_axis(axis: int) -> None:
    if axis not in (0, -1):
        raise InvalidValueError(f"a range has one dimension, so it has no axis {axis}")


@public
def default_rng(seed: Any = None) -> Generator:
    """`Generator(Philox(seed))`. An engine is wrapped, and a generator is returned as it is."""
    if isinstance(seed, Generator):
        return seed
    return Generator(seed if isinstance(seed, Engine) else Philox(seed))


@algorithm
def random_shuffle(x: _R, rng: Any = None, *, on: Any = None, wait_for: Any = None) -> _R:
    """`default_rng(rng).shuffle(x)`: `rng` is a generator, an engine or a seed.

    Does not block. Needs memory for one more copy of `x`.
    """
    refuse_plan(on)  # each call draws anew
    return default_rng(rng).shuffle(x, on=on, wait_for=wait_for)
