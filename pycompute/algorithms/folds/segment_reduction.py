"""Folds each segment of a range."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.offset_checks import offset_check
from pycompute.compiler import identity
from pycompute.primitives.copy import copy_range
from pycompute.primitives.segmented_reduce import reduce_segments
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
def segmented_reduce(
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
    """`reduce` of each `x[offsets[i] : offsets[i + 1]]`, so one result fewer than there are offsets.

    Offsets must not decrease, and must lie between 0 and `len(x)`. An empty segment needs `init` or an
    operator with an identity. Anything else is a ValueError that leaves `out` as it was. Blocks for that
    check, unless `result` is given to receive the number of bad offsets. A vector of offsets that has just
    passed it, and has not been written since, may need no wait, unless the call uses memory that is shared
    with the host, a buffer or another library. Needs little extra memory, for partial results.

    One core or work-group writes all the empty segments at one offset, so a very long run of them is slow.
    """
    source, bounds = as_input(x), as_offsets(offsets)
    output, answer = CheckedOutput(out), ScalarOutput(result)
    fold = Fold(op, source.dtype, output.dtype if dtype is None else dtype, init)
    has_init, n, segments = fold.init is not None, source._length, bounds._length - 1
    if not has_init:
        fold.init = identity(op, fold.dtype)
    allow_empty = fold.init is not None
    with Call(on, wait_for, (source, bounds, fold.function), (output, answer)) as call:
        target = written_from(output.open(call, segments, fold.dtype), fold.working)
        bad_count, bounds = answer.open_length(call, bounds._length), call.read(bounds)
        terms, function = fold.inputs(call.read(source)), call.function(fold.function)
        faults = bad_count if bad_count._code.readable else call.vector(1, LENGTH)
        check = offset_check(call, bounds, n, faults, allow_empty)
        reduce_segments(
            call, terms, bounds, function, fold.first(), has_init, target, check, fold.is_doubtful
        )
        if faults is not bad_count:
            copy_range(call, faults, bad_count)
    outcome = answer.then(_if_offsets_fit, output, segments, n, allow_empty)
    return checked_once(call, outcome, offsets, n, allow_empty)


def _if_offsets_fit(output: CheckedOutput, segments: int, n: int, allow_empty: bool, bad: int | None) -> Any:
    require_good_offsets(bad, n, "written", allow_empty)
    return output.result(segments)
