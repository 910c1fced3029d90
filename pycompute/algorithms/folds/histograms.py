"""What `bins` and `range` mean to a histogram. Edges are computed with NumPy's own roundings."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute.algorithms.folds.reduction import fold_into
from pycompute.algorithms.searches.finding import repeated
from pycompute.compiler import cast
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, DType
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, UnsupportedError
from pycompute.opencl.base.hook import is_recording
from pycompute.primitives.histogram import MAX_BINS, NOT_FINITE, count_bins
from pycompute.ranges.base import Range, as_integer
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.host import HostRange, host_range
from pycompute.ranges.lazy import Zipped, read_as
from pycompute.ranges.makers import constant, counting, transformed
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output, ScalarOutput, output_pair

if TYPE_CHECKING:
    from pycompute.runtime.hints import On, WaitFor


_EXACT_IN_FLOAT64 = 1 << 53
_SMALLEST_NORMAL = 2.0**-126  # of float32


@algorithm
def histogram(
    x: Any,
    bins: Any = 10,
    range: Any = None,
    *,
    out: Any = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Any, Any]:
    """The int64 counts and the bin edges of `np.histogram`, for real numbers.

    `bins` is a number of equal bins, over `range` or else from the least to the greatest element; or it is a
    range of rising edges. The last bin includes its upper edge. Elements outside, and NaN, are not counted.

    Edges that depend on device data are checked there: the call then blocks, and bad edges are a ValueError
    that leaves `out` unchanged. With `result` it does not block, and puts 0 there if the edges were good.
    Extra memory is a table of counts, on a CPU a few for each core.

    There are no weights, and no estimators such as "auto". Without `range`, the call makes two more passes to
    find it. Integer data has float64 edges, so on a device without float64 give `range` or the edges.
    """
    source, (counts, out_edges), status = _real(as_input(x), "x"), output_pair(out), ScalarOutput(result)
    given, number, ends = binning(source, bins, range)
    counts.require_integers(source._length)
    checked = bool(ends) or isinstance(given, HostRange)
    if not checked and result is None and is_recording():
        raise InvalidValueError(
            "a graph cannot record this histogram: its edges depend on device data, and their check needs a "
            "read. Pass range=, or edges in host data, or result=, a vector that gets 0 if they were good",
            Status.INVALID_OPERATION,
        )

    with Call(
        on, wait_for, (source,) if given is None else (source, given), (counts, out_edges, status)
    ) as call:
        dtype = given.dtype if given is not None else ends.dtype if ends else _inexact(source.dtype)
        targets = counts.open(call, number, LENGTH), out_edges.open(call, number + 1, dtype)
        problems = status.open_length(call, NOT_FINITE)
        source = call.read(source)
        if given is not None:
            edges = call.read(given)
        elif ends:
            source, edges = _within(source, ends), _edges_between(call, ends, number)
        else:
            edges = _edges_around(call, source, number)
        count_bins(call, source, edges, given is None and not ends, *targets, problems)
    held = counts, out_edges, number, given is None
    return _finish(*held, None) if checked else status.then(_finish, *held)


def _finish(counts: Output, edges: Output, bins: int, even: bool, problems: int | None) -> tuple[Any, Any]:
    report(problems, even, bins)
    return counts.result(bins), edges.result(bins + 1)


def binning(source: Range, bins: Any, range: Any) -> tuple[Range | None, int, _Ends | None]:
    """The user's edges if `bins` holds them, the number of bins, and their ends if the host knows those."""
    given = _given_edges(bins) if np.iterable(bins) or isinstance(bins, Range) else None
    number = _bin_count(bins if given is None else given._length - 1, fewest=int(given is None))
    ends = None
    if given is None and (range is not None or not source._length):
        ends = _checked_ends(source.dtype, number, *_two_numbers((0, 1) if range is None else range))
    return given, number, ends


class _Ends(NamedTuple):
    low: Any
    high: Any
    working: DType  # the type that the edges are computed in
    dtype: DType  # the type that they are then rounded to
    has_tiny_bins: bool  # whether a device that flushes subnormals would compute other edges


def _real(source: Range, name: str) -> Range:
    if source.dtype.kind not in "biuf":
        raise InvalidTypeError(f"a histogram's {name} must hold real numbers, not {source.dtype}")
    return read_as(source, np.dtype(np.uint8)) if source.dtype.kind == "b" else source


def _inexact(dtype: DType) -> DType:
    return dtype if dtype.kind == "f" else FLOAT64


def _bin_count(bins: Any, fewest: int) -> int:
    number = as_integer(bins, "bins")
    if not fewest <= number <= MAX_BINS:
        raise InvalidValueError(f"a histogram has 1 to 2**29 bins, not {number}")
    return number


def _given_edges(bins: Any) -> Range:
    if isinstance(bins, str):
        raise UnsupportedError(f"bins={bins!r} is not supported: pass np.histogram_bin_edges of a sample")
    edges = _real(as_input(bins), "bins")
    if isinstance(edges, HostRange):
        array = edges._regions[0].array
        report(int(np.any(array != array) or np.any(array[:-1] > array[1:])), False, len(array) - 1)
    return edges


def _two_numbers(ends: Any) -> tuple[Any, Any]:
    pair = tuple(ends) if np.iterable(ends) else ()
    if len(pair) != 2 or not all(isinstance(end, int | float | np.integer | np.floating) for end in pair):
        raise InvalidTypeError(f"range must be two real numbers, not {ends!r}")
    return pair


@lru_cache(maxsize=64, typed=True)
def _checked_ends(dtype: DType, bins: int, low: Any, high: Any) -> _Ends:
    try:
        with np.errstate(all="ignore"):
            edges = np.histogram_bin_edges(np.empty(0, dtype), bins, (low, high))
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidValueError(f"cannot make {bins} bins from {low} to {high}: {error}") from None
    if not np.isfinite(edges).all():
        raise InvalidValueError(f"the range from {low} to {high} is too wide for {edges.dtype}")
    has_tiny_bins = edges.dtype == FLOAT32 and float(high) - float(low) < bins * _SMALLEST_NORMAL
    return _Ends(low, high, np.linspace(low, high, 2).dtype, edges.dtype, has_tiny_bins and low != high)


def _within(source: Range, ends: _Ends) -> Range:
    """NumPy drops integers outside the range before it rounds them, which matters only when they are huge."""
    low, high = ends.low, ends.high
    if source.dtype.kind == "f" or low == high or max(-int(low), int(high)) < _EXACT_IN_FLOAT64:
        return source
    return transformed(source, lambda x: np.where((x >= low) & (x <= high), cast(x, FLOAT64), np.nan))


def _edges_between(call: Call, ends: _Ends, bins: int) -> Range:
    if ends.has_tiny_bins or (ends.working == FLOAT64 and not call.queue.device.supports("fp64")):
        edges = np.histogram_bin_edges(np.empty(0, ends.dtype), bins, (ends.low, ends.high))
        return call.read(host_range(edges))
    low, high = (constant(bins + 1, ends.working.type(end), ends.working) for end in ends[:2])
    return read_as(_linspace(low, high, bins), ends.dtype)


def _edges_around(call: Call, source: Range, bins: int) -> Range:
    if _inexact(source.dtype) == FLOAT64 and not call.queue.device.supports("fp64"):
        raise UnsupportedError(
            f"this device has no float64, in which edges around {source.dtype} elements are computed. "
            "Pass range=, or the edges as bins"
        )
    extremes = call.vector(2, source.dtype)
    for place, op in enumerate((np.minimum, np.maximum)):
        fold_into(call, source, Fold(op, source.dtype, None), extremes._part(place, 1))
    ends = read_as(extremes, _inexact(source.dtype))
    return _linspace(repeated(ends, 0, bins + 1), repeated(ends, 1, bins + 1), bins)


def _linspace(lows: Range, highs: Range, bins: int) -> Range:
    return transformed(Zipped(lows, highs, counting(bins + 1), constant(bins + 1, bins, LENGTH)), _edge)


def _edge(low: Any, high: Any, i: Any, bins: Any) -> Any:
    is_point = low == high
    low, high = np.where(is_point, low - 0.5, low), np.where(is_point, high + 0.5, high)
    step = (high - low) / cast(bins, low.dtype)
    return np.where(i == bins, high, cast(i, low.dtype) * step + low)


def report(problems: int | None, even: bool, bins: int) -> None:
    if not problems:
        return
    if not even:
        raise InvalidValueError("the edges in bins must not decrease, and none may be NaN")
    if problems & NOT_FINITE:
        raise InvalidValueError("the range of x is not finite: pass range= to leave out NaN and infinities")
    raise InvalidValueError(f"the range of x is too narrow for {bins} bins with distinct edges")
