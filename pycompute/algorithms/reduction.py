"""Algorithms that fold a range into one value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.call import Call
from pycompute.algorithms.folding import Fold
from pycompute.algorithms.outputs import Answer
from pycompute.algorithms.primitives.copy import copy_range
from pycompute.algorithms.primitives.reduce import reduce_range
from pycompute.errors import public
from pycompute.ranges.adopt import as_input
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import written_from

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@public
def reduce(
    x: Any,
    op: Any = np.add,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    result: Any = None,
    on: Any = None,
    wait_for: Any = None,
) -> Any:
    """`init` and the elements of `x`, folded by an associative `op`, as a NumPy scalar.

    An empty range gives `init`, else the operator's identity, else an error. Blocks, unless `result` is given.
    """
    source, answer = as_input(x), Answer(result)
    fold = Fold(op, source._code.dtype, answer.dtype if dtype is None else dtype, init)
    with Call(on, wait_for, (source, fold.function), (answer,)) as call:
        target = answer.open_one(call, fold.dtype)
        fold_into(call, call.read(source), fold, target)
    return answer.value()


def fold_into(call: Call, source: Range, fold: Fold, target: Range) -> None:
    """Reduce a bound range into a bound range of one element."""
    target = written_from(target, fold.working)
    if source._length:
        op = call.function(fold.function)
        reduce_range(call, fold.inputs(source), op, fold.first(), fold.init is not None, target)
    else:
        fold.start_from_identity("reducing an empty range")
        copy_range(call, fold.first(), target)
