"""Running folds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.primitives.scan import scan_range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import written_from
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import Output

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.runtime.hints import New, On, Operator, Out, Source, WaitFor


@algorithm
def inclusive_scan(
    x: Source[New],
    op: Operator = np.add,
    *,
    axis: int | None = None,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """For each position, the fold by `op` of `init` and the elements up to and including it.

    `op` must be associative. `out` may be `x`. Does not block. Needs little extra memory, for partial
    results.
    """
    return _scan(x, op, init, dtype, out, on, wait_for, exclusive=False)


@algorithm
def exclusive_scan(
    x: Source[New],
    op: Operator = np.add,
    *,
    axis: int | None = None,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """For each position, the fold by `op` of `init` and the elements before it.

    `init` defaults to the operator's identity, and with neither it is a ValueError. Does not block. Needs
    little extra memory, for partial results.
    """
    return _scan(x, op, init, dtype, out, on, wait_for, exclusive=True)


@algorithm
def partial_sum(
    x: Source[New],
    op: Operator = np.add,
    *,
    axis: int | None = None,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`inclusive_scan` under its older name. It too is parallel, so `op` must be associative.

    Does not block. Needs little extra memory, for partial results.
    """
    return _scan(x, op, init, dtype, out, on, wait_for, exclusive=False)


def _scan(x: Any, op: Any, init: Any, dtype: Any, out: Any, on: Any, wait_for: Any, exclusive: bool) -> Any:
    source, output = as_input(x), Output(out)
    fold = Fold(op, source.dtype, output.dtype if dtype is None else dtype, init)
    if exclusive and source._length:
        fold.start_from_identity("an exclusive scan")
    with Call(on, wait_for, (source, fold.function), (output,)) as call:
        target = written_from(output.open(call, source._length, fold.dtype), fold.working)
        inputs, function = fold.inputs(call.read(source, elementwise=True)), call.function(fold.function)
        scan_range(
            call, inputs, function, fold.first(), fold.init is not None, exclusive, target, fold.is_doubtful
        )
    return output.result(source._length)
