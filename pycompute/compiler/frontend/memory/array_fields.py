"""Arithmetic on the array fields of structs, which broadcasts as NumPy's does.

A result is an immutable value. If the function changes one, it is traced again with private arrays for them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, DType
from pycompute.compiler.frontend.memory.whole_arrays import broadcast_results, flattened, private_array
from pycompute.compiler.frontend.tracer import current
from pycompute.compiler.frontend.values.choices import where as where_of_scalars
from pycompute.compiler.frontend.values.numbers import kind_of
from pycompute.compiler.frontend.values.structs import assemble
from pycompute.compiler.frontend.values.traced import Traced, as_one_bool, change_site, is_array_value
from pycompute.compiler.frontend.values.ufuncs import apply, compare_members
from pycompute.compiler.lowering.integers import COMPARISONS


def can_broadcast(values: Sequence[Any]) -> bool:
    """Whether there is an array among some operands, and their elements are all numbers or all structs."""
    return any(map(is_array_value, values)) and len(set(map(_holds_structs, values))) == 1


def apply_ufunc(ufunc: np.ufunc, values: Sequence[Any]) -> Any:
    """A ufunc on operands that `can_broadcast`."""
    result = _elementwise(partial(apply, ufunc), values)
    if type(result) is not Traced or result.dtype.base != BOOL:
        return result
    truths = list(map(as_one_bool, values))
    if not any(is_array_value(each) or isinstance(each, tuple | list) for each in truths):
        return result._with_truth(apply(ufunc, *truths))
    shapes = {_flattened(each)[0] for each in values}
    if ufunc.__name__ in COMPARISONS and shapes <= {(), result.dtype.shape}:
        return result._with_truth(compare_members(ufunc, *values))
    return result


def where(condition: Any, yes: Any, no: Any) -> Any:
    """NumPy's `where`, with an array among its operands. A comparison chooses a struct or a tuple whole."""
    if not (is_array_value(yes) or is_array_value(no)):
        lengths = {len(each) for each in (yes, no) if isinstance(each, tuple | list)}
        if _holds_structs(yes) or _holds_structs(no) or lengths - {1, condition.dtype.shape[-1]}:
            return where_of_scalars(condition._truth(), yes, no)
    return _elementwise(where_of_scalars, (condition, yes, no))


def _holds_structs(value: Any) -> bool:
    if type(value) is Traced:
        return value.dtype.base.kind == "V"
    return not isinstance(value, tuple | list) and kind_of(value) == "V"


def _flattened(value: Any) -> tuple[tuple[int, ...], list[Any]]:
    return flattened(value, value.dtype if _holds_structs(value) else BOOL)


def _elementwise(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    return broadcast_results(function, list(map(_flattened, operands)), _array)


def _array(elements: Sequence[Traced], shape: tuple[int, ...]) -> Any:
    dtype = elements[0].dtype
    if change_site(dtype) in current().on_host:
        return private_array(elements, shape)
    return _nested(dtype, elements, shape)


def _nested(dtype: DType, elements: Sequence[Traced], shape: tuple[int, ...]) -> Traced:
    if not shape:
        return elements[0]
    size = len(elements) // shape[0]
    rows = [_nested(dtype, elements[k : k + size], shape[1:]) for k in range(0, len(elements), size)]
    return assemble(np.dtype((dtype, shape)), rows)
