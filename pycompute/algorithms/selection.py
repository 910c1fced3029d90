"""Algorithms that keep some elements of a range, in order."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.algorithms.call import Call
from pycompute.algorithms.functions import first_member, same_value, second_member
from pycompute.algorithms.outputs import Answer, Output
from pycompute.algorithms.primitives.select import select_range
from pycompute.errors import InvalidTypeError, public
from pycompute.lang import Function, bind
from pycompute.ranges.adopt import as_input
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.makers import bind_over, transformed

_BOOL = np.dtype(np.bool_)


@public
def copy_if(
    x: Any,
    pred: Any = None,
    *,
    mask: Any = None,
    out: Any = None,
    result: Any = None,
    on: Any = None,
    wait_for: Any = None,
) -> Any:
    """The elements of `x` for which `pred` holds or `mask` is true; with both, where `pred(mask[i])` holds.

    `out` needs room only for those. Blocks for the length, unless `result` is given to receive it. A new
    output is a slice of one that is as long as `x`.
    """
    source = as_input(x)
    if mask is None:
        if pred is None:
            raise InvalidTypeError("copy_if needs pred or mask")
        keep, pick = bind_over(source, pred, _BOOL), same_value(source.dtype)
    else:
        flags = as_input(mask)
        common_length(x=source, mask=flags)
        source = Zipped(source, flags if pred is None else transformed(flags, pred, _BOOL))
        keep, pick = bind(second_member, (source.dtype,), result=_BOOL), bind(first_member, (source.dtype,))
    return select(source, keep, pick, out, result, on, wait_for)


def select(
    source: Range, keep: Function, pick: Function, out: Any, result: Any, on: Any, wait_for: Any
) -> Any:
    """`pick` of each element for which `keep` holds."""
    output, answer, n = Output(out), Answer(result), source._length
    with Call(on, wait_for, (source, keep, pick), (output, answer)) as call:
        target, length = output.open_up_to(call, n, pick.dtype), answer.open_length(call, n)
        select_range(call, call.read(source), call.function(keep), call.function(pick), target, length)
    return output.result(answer.length())
