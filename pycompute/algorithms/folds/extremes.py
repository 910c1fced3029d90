"""The positions of the least and the greatest element."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pycompute.compiler import Function
from pycompute.compiler.composition import chained, parameter
from pycompute.errors import InvalidValueError
from pycompute.primitives.extremes import find_extremes
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Transformed
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Int, Ints, On, Operator, WaitFor


@algorithm
def min_element(
    x: Any,
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """The position of the first least element, or of the first NaN or NaT, as `np.argmin` gives it.

    An empty range is a ValueError. Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return _extremes(x, key, less, (not reverse,), result, on, wait_for)


@algorithm
def max_element(
    x: Any,
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """The position of the first greatest element, or of the first NaN or NaT, as `np.argmax` gives it.

    An empty range is a ValueError. Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return _extremes(x, key, less, (bool(reverse),), result, on, wait_for)


@algorithm
def minmax_element(
    x: Any,
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Ints | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Ints:
    """`min_element` and `max_element` in one pass.

    Blocks, unless a `result` of two elements is given. An empty range is a ValueError. Needs almost no extra
    memory.
    """
    return _extremes(x, key, less, (not reverse, bool(reverse)), result, on, wait_for)


def _extremes(
    x: Any, key: Any, less: Any, directions: tuple[bool, ...], result: Any, on: Any, wait_for: Any
) -> Any:
    """For each `reverse` in `directions`, the position of the first maximum in that order."""
    source, answer = as_input(x), ScalarOutput(result)
    require_elements(source._length)
    answer.require_integers(source._length - 1)
    orders = [Ordering(source, key, less, reverse) for reverse in directions]
    keys = source if key is None else Transformed(source, orders[0].key)
    tests = [beaten(order, less) for order in orders]
    with Call(on, wait_for, (keys, *tests), (answer,)) as call:
        target = answer.open_positions(call, len(tests))
        find_extremes(call, call.read(keys), target, *map(call.function, tests))
    return answer.positions()


def require_elements(length: int) -> None:
    if not length:
        raise InvalidValueError("an empty range has no least or greatest element")


def beaten(order: Ordering, less: Any) -> Function:
    """The test of whether a later key replaces the best one so far."""
    dtype = order.key.dtype
    if dtype.kind != "c" or less is not None:
        return order.key_less
    # A sort tells complex NaNs apart, but NumPy's argmin takes the first of any kind.
    return chained(lambda before, best: before & (best == best), order.key_less, parameter((dtype, dtype), 0))
