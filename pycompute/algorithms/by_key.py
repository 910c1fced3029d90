"""Algorithms over stretches of adjacent equal keys."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.call import Call
from pycompute.algorithms.folding import Fold
from pycompute.algorithms.functions import equality
from pycompute.algorithms.outputs import Answer, output_pair
from pycompute.algorithms.primitives.reduce_by_key import reduce_stretches
from pycompute.errors import public
from pycompute.ranges.adopt import as_input
from pycompute.ranges.base import common_length
from pycompute.ranges.lazy import written_from

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@public
def reduce_by_key(
    keys: Any,
    values: Any,
    op: Any = np.add,
    *,
    dtype: DTypeLike | None = None,
    out: Any = None,
    result: Any = None,
    on: Any = None,
    wait_for: Any = None,
) -> tuple[Any, Any]:
    """The first key of each stretch of adjacent equal keys, and the fold of its values by `op`.

    Keys are compared with `==`, so each NaN is a stretch of its own. `out` is a pair that needs room only for
    the results. Blocks for their length, unless `result` is given to receive it. New outputs are slices of
    ones that are as long as `keys`.
    """
    keys, values = as_input(keys), as_input(values)
    n = common_length(keys=keys, values=values)
    (unique, totals), answer = output_pair(out), Answer(result)
    fold = Fold(op, values.dtype, totals.dtype if dtype is None else dtype)
    with Call(on, wait_for, (keys, values, fold.function), (unique, totals, answer)) as call:
        targets = (
            unique.open_up_to(call, n, keys.dtype),
            written_from(totals.open_up_to(call, n, fold.dtype), fold.working),
        )
        length = answer.open_length(call, n)
        keys, values = call.read(keys), fold.inputs(call.read(values))
        reduce_stretches(
            call, keys, values, equality(keys.dtype), call.function(fold.function), targets, length
        )
    count = answer.length()
    return unique.result(count), totals.result(count)
