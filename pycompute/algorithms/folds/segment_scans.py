"""Running folds that start afresh in each segment of a range."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.offset_checks import offset_check
from pycompute.primitives.copy import copy_range
from pycompute.primitives.segmented_scan import ScanKind, scan_segments
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import written_from
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.arguments.offsets import as_offsets, checked_once, require_good_offsets
from pycompute.runtime.call import Call
from pycompute.runtime.checked_output import CheckedOutput
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, ScalarOutput

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.runtime.hints import New, On, Operator, Out, Source, WaitFor


@algorithm
def segmented_inclusive_scan(
    x: Source[New],
    offsets: Any,
    op: Operator = np.add,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`inclusive_scan` of each `x[offsets[i] : offsets[i + 1]]`. Elements outside all segments are copied.

    `out` may be `x`. Offsets that decrease, or lie outside 0 to `len(x)`, are a ValueError that leaves `out`
    as it was. Blocks for that check as `segmented_reduce` does, and takes `result` likewise. Needs
    little extra memory, for partial results.
    """
    return _scan(x, offsets, op, init, dtype, out, result, on, wait_for, exclusive=False)


@algorithm
def segmented_exclusive_scan(
    x: Source[New],
    offsets: Any,
    op: Operator = np.add,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`exclusive_scan` of each `x[offsets[i] : offsets[i + 1]]`. Elements outside all segments are copied.

    `out`, `result`, bad offsets, blocking and memory are as for `segmented_inclusive_scan`.
    """
    return _scan(x, offsets, op, init, dtype, out, result, on, wait_for, exclusive=True)


def _scan(
    x: Any,
    offsets: Any,
    op: Any,
    init: Any,
    dtype: Any,
    out: Any,
    result: Any,
    on: Any,
    wait_for: Any,
    exclusive: bool,
) -> Any:
    source, bounds, output, answer = (
        as_input(x),
        as_offsets(offsets),
        CheckedOutput(out),
        ScalarOutput(result),
    )
    fold, n = Fold(op, source.dtype, output.dtype if dtype is None else dtype, init), source._length
    if exclusive and n:
        fold.start_from_identity("an exclusive scan")
    kind = ScanKind(fold.init is not None, exclusive, fold.is_doubtful)
    with Call(on, wait_for, (source, bounds, fold.function), (output, answer)) as call:
        target = written_from(output.open(call, n, fold.dtype), fold.working)
        bad_count, bounds = answer.open_length(call, bounds._length), call.read(bounds)
        terms, function = fold.inputs(call.read(source, elementwise=True)), call.function(fold.function)
        faults = bad_count if bad_count._code.readable else call.vector(1, LENGTH)
        check = offset_check(call, bounds, n, faults)
        scan_segments(call, terms, bounds, check, function, fold.first(), kind, target)
        if faults is not bad_count:
            copy_range(call, faults, bad_count)
    return checked_once(call, answer.then(_if_offsets_fit, output, n), offsets, n)


def _if_offsets_fit(output: CheckedOutput, n: int, bad: int | None) -> Any:
    require_good_offsets(bad, n, "written")
    return output.result(n)
