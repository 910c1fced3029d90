"""Steps through the arrangements of a range in lexicographic order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pycompute.algorithms.searches.finding import repeated
from pycompute.compiler import Function
from pycompute.compiler.dtypes import BOOL
from pycompute.primitives.copy import copy_range
from pycompute.primitives.find import find_flag
from pycompute.primitives.permutation import step_permutation
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Permuted
from pycompute.ranges.makers import constant, counting
from pycompute.ranges.pairs import Paired, without_first
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Bool, On, Operator, WaitFor


@algorithm
def next_permutation(
    x: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Rearrange `x` into the following permutation and return True; from the last, into the first and False.

    Elements are ordered as by `sort`. Blocks, unless `result` is given. Needs no memory for a copy of the
    data.
    """
    source = as_input(x)
    return _step(source, Ordering(source, key, less, reverse).less, True, result, on, wait_for)


@algorithm
def prev_permutation(
    x: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Rearrange `x` into the preceding permutation and return True; from the first, into the last and False.

    Otherwise as `next_permutation`. Blocks, unless `result` is given. Needs no memory for a copy of the data.
    """
    source = as_input(x)
    return _step(source, Ordering(source, key, less, reverse).less, False, result, on, wait_for)


def _step(source: Range, less: Function, onwards: bool, result: Any, on: Any, wait_for: Any) -> Any:
    answer, n = ScalarOutput(result), source._length
    with Call(on, wait_for, (source, less), (answer,)) as call:
        items, target = call.update(source), answer.open_one(call, BOOL)
        test, places = call.function(less), call.vector(2, LENGTH)

        def find_last_rise(low: Range, high: Range, place: int) -> None:
            rises = Paired(low, high, test) if onwards else Paired(high, low, test)
            missing = constant(1, -1, LENGTH)
            find_flag(call, rises, True, counting(n), missing, places._part(place, 1), backward=True)

        if n < 2:
            copy_range(call, constant(1, False), target)
        else:
            find_last_rise(items, without_first(items), 0)
            find_last_rise(Permuted(items, repeated(places, 0, n)), items, 1)
            step_permutation(call, items, places, target)
    return answer.value(bool)
