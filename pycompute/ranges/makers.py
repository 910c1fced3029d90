"""The functions behind `pc.views`. None blocks, allocates or enqueues anything."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import make_zip, register
from pycompute.compiler import Function, bind, element_type, scalar_bytes, tuple_dtype
from pycompute.compiler.dtypes import INT64
from pycompute.compiler.frontend.tracer import MAX_RANGE_ARGUMENTS
from pycompute.compiler.scalars import as_scalar
from pycompute.compiler.symbolic import apply, decide
from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.ranges.base import Range, as_integer, as_length, common_length
from pycompute.ranges.interop.adopt import as_input, as_range
from pycompute.ranges.interop.sequences import array_of
from pycompute.ranges.lazy import Counting, Permuted, Transformed, Uniform, View, Zipped
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import (
    ConstantLayout,
    CountingLayout,
    DiscardLayout,
    ZipLayout,
    counting_dtype,
    interned,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

MAX_MEMBERS = 32
MAX_DEPTH = 64
_FROM_ZERO = (np.uint64(0).tobytes(), np.uint64(1).tobytes(), 0, 1)


@public
def counting(n: int, start: Any = 0, step: Any = 1, dtype: DTypeLike = np.int64) -> View:
    """`start + i * step` for each position i below n. Integers wrap."""
    if dtype is np.int64 and type(start) is type(step) is int and (start, step) == (0, 1):
        return Counting(interned(CountingLayout, INT64), _FROM_ZERO, as_length(n))
    dtype = element_type(dtype)
    if dtype.kind not in "iufmM":
        raise InvalidTypeError(f"can only count in integers, floats and times, not in {dtype}")
    line = apply(_first_count, start, dtype), apply(_count_step, step, dtype)
    return Counting(interned(CountingLayout, dtype), (*line, 0, 1), as_length(n))


def _first_count(start: Any, dtype: np.dtype[Any]) -> bytes:
    working = counting_dtype(dtype)
    if dtype.kind in "iu" and type(start) is int and start >= 0:
        return scalar_bytes(start, dtype).ljust(working.itemsize, b"\0")
    return np.frombuffer(scalar_bytes(start, dtype), dtype).astype(working).tobytes()


def _count_step(step: Any, dtype: np.dtype[Any]) -> bytes:
    if dtype.kind == "f":
        return scalar_bytes(step, counting_dtype(dtype))
    if dtype.kind in "mM":
        return scalar_bytes(step, np.dtype(dtype.str.replace("M", "m")))
    return scalar_bytes(as_integer(step, "the step of integers") % (1 << 64), counting_dtype(dtype))


@public
def constant(n: int, value: Any, dtype: DTypeLike | None = None) -> View:
    """`value`, n times. Without `dtype` it has the type that NumPy gives the value."""
    dtype = decide(type_of, value) if dtype is None else element_type(dtype)
    return Uniform(interned(ConstantLayout, dtype), (scalar_bytes(value, dtype),), as_length(n))


@public
def transform(x: Any, f: Any) -> View:
    """`f(x[i])` for each position. Numbers that `f` captures are read now."""
    return _within_limits(transformed(_as_it_is_now(as_input(x)), f))


@public
def zip(*xs: Any) -> View:
    """Tuples of the elements of ranges of equal length. It can be written to if they all can."""
    if not 1 <= len(xs) <= MAX_MEMBERS:
        raise InvalidValueError(f"zip takes 1 to {MAX_MEMBERS} ranges, not {len(xs)}")
    if (of_vectors := make_zip(xs)) is not None:
        return _within_limits(of_vectors)
    members = [_as_it_is_now(as_range(x)) for x in xs]
    for member in members:
        if member._length != members[0]._length:
            common_length(**{f"member {place}": member for place, member in enumerate(members)})
    return _within_limits(Zipped(*members))


@public
def permutation(x: Any, indices: Any) -> View:
    """`x[indices[i]]` for each position. It can be written to if `x` can.

    A negative index counts from the end. One that is out of range is a fault of the call that uses the view.
    """
    return _within_limits(
        Permuted(_as_it_is_now(as_range(x)), _as_it_is_now(as_input(indices)), is_checked=True)
    )


@public
def discard(n: int) -> View:
    """An output of n elements of any type that keeps nothing."""
    return discarding(as_length(n), np.dtype(np.uint8))


def _within_limits(view: View) -> View:
    """Check the limits on a user's view. Algorithms skip this, so they can wrap a view that is at them."""
    if view._depth > MAX_DEPTH:
        raise InvalidValueError(f"views nest at most {MAX_DEPTH} deep: store one with pc.copy")
    if len(view._args) > MAX_RANGE_ARGUMENTS:
        raise InvalidValueError(
            f"the view is past the limit of {MAX_RANGE_ARGUMENTS} kernel arguments, of which each use of a "
            "vector takes two or three: store a part of it with pc.copy"
        )
    return view


def _as_it_is_now(source: Range) -> Range:
    """A view outlives the call that made it, so it holds a slice, which cannot change its length."""
    if type(source) is not Vector:
        return source
    same = object.__new__(Vector)
    same._code, same._args = source._code, source._args
    same._regions, same._length = source._regions, source._length
    return same


def discarding(length: int, dtype: np.dtype[Any]) -> View:
    return Uniform(interned(DiscardLayout, dtype), (), length)


def transformed(source: Range, f: Any, result: np.dtype[Any] | None = None) -> View:
    return Transformed(source, bind_over(source, f, result))


def bind_over(source: Range, f: Any, result: np.dtype[Any] | None = None) -> Function:
    """`f` as a pure function of one element of `source`."""
    return bind(f, (source._code.dtype,), result=result, spread=type(source) is Zipped)


def type_of(value: Any) -> np.dtype[Any]:
    """The element type of one value."""
    if isinstance(value, tuple):
        return tuple_dtype(tuple(type_of(member) for member in value))
    if value is None or isinstance(value, Range | list) or np.ndim(as_scalar(value)):
        raise InvalidTypeError(f"expected one value, not a {type(value).__name__}")
    return element_type(array_of([value], what="value").dtype)


register(zip_type=Zipped, zip_layout=partial(interned, ZipLayout))
