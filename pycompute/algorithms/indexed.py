"""Algorithms that move elements by a range of indices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.folds.reduction import count_into
from pycompute.compiler.dtypes import BOOL
from pycompute.compiler.symbolic import apply
from pycompute.errors import InvalidIndexError, InvalidTypeError, InvalidValueError
from pycompute.primitives.copy import copy_range
from pycompute.primitives.copy_where import copy_where
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.inner_views import Guarded, Prefetching, needed_where
from pycompute.ranges.interop.adopt import as_input, as_range
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import constant, discarding, transformed
from pycompute.runtime.call import Call
from pycompute.runtime.checked_output import CheckedOutput
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy
from pycompute.runtime.outputs import LENGTH, Output, ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Kept, New, On, Out, Source, WaitFor


_MODES = ("raise", "wrap", "clip")
# A CPU waits on memory for each element of a table larger than this, unless it is asked to fetch ahead.
_CACHED_BYTES = 1 << 21


@algorithm
def gather(
    x: Source[New],
    indices: Any,
    *,
    mode: str = "raise",
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`x[indices[i]]` for each position, as `np.take` gives it with this `mode`.

    Under "raise" a negative index counts from the end, and one out of range is an IndexError that leaves
    `out` as it was. Only that mode blocks, unless `result` is given to receive the number of such indices.
    Indices that are not integers are a TypeError. Needs almost no extra memory.
    """
    source, places, output = as_input(x), _as_indices(indices), CheckedOutput(out)
    bounds, n = _IndexMode(source._length, mode, result), places._length
    with Call(on, wait_for, (source, places), (output, bounds.answer)) as call:
        target = output.open(call, n, source.dtype)
        bounds.open(call, n)
        places = call.read(places, elementwise=True)
        taken = _permuted(call, call.read(source), bounds.resolved(places))
        copy_range(call, taken, bounds.guarded(call, target, places, None))
    return bounds.checked(output.result(n))


@algorithm
def scatter(
    x: Any,
    indices: Any,
    out: Kept,
    *,
    mode: str = "raise",
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Kept:
    """Set `out[indices[i]]` to `x[i]` for each position, and return `out`.

    `mode`, `result` and blocking are as for `gather`. Where indices repeat, any one of their values may be
    stored, and a struct or zip may take members from several. `x` and `indices` of unequal lengths are a
    ValueError. Needs almost no extra memory.
    """
    source, places = as_input(x), _as_indices(indices)
    common_length(x=source, indices=places)
    return _scatter(source, places, None, out, mode, result, on, wait_for)


@algorithm
def scatter_if(
    x: Any,
    indices: Any,
    mask: Any,
    out: Kept,
    *,
    mode: str = "raise",
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Kept:
    """`scatter` for the positions at which `mask` is true. The indices at the others may be anything.

    It blocks as `gather` does. Needs almost no extra memory.
    """
    source, places, flags = as_input(x), _as_indices(indices), read_as(as_input(mask), BOOL)
    common_length(x=source, indices=places, mask=flags)
    return _scatter(
        needed_where(flags, source), needed_where(flags, places), flags, out, mode, result, on, wait_for
    )


def _scatter(
    source: Range,
    places: Range,
    mask: Range | None,
    out: Any,
    mode: str,
    result: Any,
    on: Any,
    wait_for: Any,
) -> Any:
    table = as_range(out)
    output, size = Output(table), table._length
    bounds = _IndexMode(size, mode, result)
    inputs = (source, places) if mask is None else (source, places, mask)
    with Call(on, wait_for, inputs, (output, bounds.answer)) as call:
        target = output.open_up_to(call, size, source.dtype)
        bounds.open(call, source._length)
        source, places, mask = call.read(source), call.read(places), None if mask is None else call.read(mask)
        resolved = bounds.resolved(places)
        target = target if size else discarding(1, source.dtype)
        if mask is not None and choose_strategy(call.queue.device) == CHUNKED:
            copy_where(call, source, mask, bounds.guarded(call, Permuted(target, resolved), places, mask))
        else:
            target = _permuted(call, target, resolved if mask is None else _masked(resolved, mask, size))
            copy_range(call, source, bounds.guarded(call, target, places, mask))
    return bounds.checked(out)


def _masked(places: Range, mask: Range, size: int) -> Range:
    """The indices, with the unchosen ones moved past the end, where a permutation drops its store."""
    past = _typed(size, places)
    return transformed(Zipped(mask, places), lambda chosen, i: np.where(chosen, i, past))


def _permuted(call: Call, table: Range, places: Range) -> Range:
    large = table._length * table.dtype.itemsize >= _CACHED_BYTES
    if large and table._code.addressable and call.queue.device._quirks.host_compiler:
        places = Prefetching(places, table)
    return Permuted(table, places)


def _as_indices(indices: Any) -> Range:
    places = as_input(indices)
    if places.dtype.kind in "iu":
        return places
    if places._length:
        raise InvalidTypeError(f"indices must be integers, not {places.dtype}")
    return read_as(places, LENGTH)  # NumPy makes floats of an empty list


def _typed(number: int, places: Range) -> Any:
    """`number` as a 64-bit scalar of the indices' sign, since int64 with uint64 would promote to a float."""
    return apply(np.uint64 if places.dtype.kind == "u" else np.int64, number)


class _IndexMode:
    """What `mode` and `result` mean for indices into `size` elements."""

    def __init__(self, size: int, mode: str, result: Any) -> None:
        if not isinstance(mode, str) or mode not in _MODES:
            raise InvalidValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
        self._size = size
        # No index can be brought into an empty range.
        self._mode = mode if size else "raise"
        self.checks = self._mode == "raise"
        self.answer = ScalarOutput(result)
        self._reports = self.checks or result is not None

    def open(self, call: Call, most: int) -> None:
        if self._reports:
            self._bad_count = self.answer.open_length(call, most)

    def resolved(self, places: Range) -> Range:
        """The indices after `mode` has been applied, for a permutation view to read."""
        if self.checks:
            return places
        size, last = _typed(self._size, places), _typed(self._size - 1, places)
        if self._mode == "wrap":
            return transformed(places, lambda i: i % size)
        return transformed(places, lambda i: np.minimum(np.maximum(i, 0), last))

    def guarded(self, call: Call, target: Range, places: Range, mask: Range | None) -> Range:
        """Count the indices that are out of range, and give a target that is written only if none is."""
        if not self.checks:
            if self._reports:
                copy_range(call, constant(1, 0, LENGTH), self._bad_count)
            return target
        # Limits in the indices' own type keep the comparisons narrow.
        kind, limits = places.dtype.type, np.iinfo(places.dtype)
        low = apply(kind, max(-self._size, limits.min))
        high = apply(kind, max(min(self._size - 1, limits.max), limits.min))
        outside: Range = transformed(places, lambda i: (i < low) | (i > high))
        if not self._size:
            outside = constant(places._length, True)
        if mask is not None:
            outside = transformed(Zipped(mask, outside), np.logical_and)
        return Guarded(target, count_into(call, outside, self._bad_count), target._length)

    def checked(self, written: Any) -> Any:
        """`written`, if no index was out of range. Blocks for the count, unless it stays on the device."""
        return self.answer.then(_if_in_range, written, self._size) if self.checks else written


def _if_in_range(written: Any, size: int, bad: int | None) -> Any:
    if bad:
        raise InvalidIndexError(
            f"{bad} of the indices {'is' if bad == 1 else 'are'} out of range for {size} elements; "
            "nothing was written"
        )
    return written
