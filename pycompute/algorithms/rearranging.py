"""Algorithms that move elements by their positions alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pycompute.algorithms.elementwise import store
from pycompute.errors import InvalidTypeError
from pycompute.primitives.copy import copy_range
from pycompute.ranges.base import Range, as_integer, common_length
from pycompute.ranges.inner_views import Reversed
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Zipped
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import Output

if TYPE_CHECKING:
    from pycompute.runtime.hints import Kept, Kept2, New, On, Out, Source, WaitFor


@algorithm
def swap_ranges(x: Kept, y: Kept2, *, on: On = None, wait_for: WaitFor = None) -> tuple[Kept, Kept2]:
    """Exchange the elements of two ranges of one length and type, and return both.

    Unequal types are a TypeError; unequal lengths, or an overlap, a ValueError. Does not block, and needs no
    extra memory.
    """
    left, right = as_input(x), as_input(y)
    common_length(x=left, y=right)
    if left.dtype != right.dtype:
        raise InvalidTypeError(f"cannot swap {left.dtype} with {right.dtype}: the types must be equal")
    with Call(on, wait_for, (left, right)) as call:
        _swap(call, call.update(left), call.update(right))
    return x, y


@algorithm
def reverse(x: Kept, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Reverse `x` in place, and return it. Does not block, and needs no extra memory."""
    source = as_input(x)
    with Call(on, wait_for, (source,)) as call:
        _reverse(call, call.update(source), 0, source._length)
    return x


@algorithm
def reverse_copy(x: Source[New], *, out: Out | None = None, on: On = None, wait_for: WaitFor = None) -> Out:
    """The elements of `x` from last to first.

    Does not block. Needs no extra memory.
    """
    source = as_input(x)
    Output(out).require_fit(source)
    return store(Reversed(source), out, on, wait_for)


@algorithm
def rotate(x: Kept, n: int, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Rotate `x` left in place so that `x[n]` comes first, as `np.roll(x, -n)` would, and return it.

    Does not block, and needs no extra memory.
    """
    source = as_input(x)
    middle, length = _middle(source, n), source._length
    with Call(on, wait_for, (source,)) as call:
        target = call.update(source)
        for start, end in ((0, middle), (middle, length), (0, length)) if middle else ():
            _reverse(call, target, start, end)
    return x


@algorithm
def rotate_copy(
    x: Source[New], n: int, *, out: Out | None = None, on: On = None, wait_for: WaitFor = None
) -> Out:
    """The elements of `x` from position `n` on, then those before it: `np.roll(x, -n)`.

    Does not block. Needs no extra memory.
    """
    source, output = as_input(x), Output(out)
    output.require_fit(source)
    middle = _middle(source, n)
    rest = source._length - middle
    with Call(on, wait_for, (source,), (output,)) as call:
        target = output.open(call, source._length, source.dtype)
        source = call.read(source)
        copy_range(call, source._part(middle, rest), target._part(0, rest))
        copy_range(call, source._part(0, middle), target._part(rest, middle))
    return output.result(source._length)


def _middle(source: Range, n: Any) -> int:
    return as_integer(n, "n") % max(source._length, 1)


def _reverse(call: Call, target: Range, start: int, end: int) -> None:
    half = (end - start) // 2
    _swap(call, target._part(start, half), Reversed(target._part(end - half, half)))


def _swap(call: Call, left: Range, right: Range) -> None:
    copy_range(call, Zipped(left, right), Zipped(right, left))
