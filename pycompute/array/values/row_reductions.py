"""Makes a reduction along the last axis a step of an expression, so that one kernel reads each row once."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import ref

import numpy as np

from pycompute._native import add_step
from pycompute.array.values.fusion import (
    Expression,
    Value,
    array_size,
    combine,
    current,
    memory_order,
    wait_on,
)
from pycompute.array.values.rows import Totals
from pycompute.array.values.steps import cast, same, step
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import DType
from pycompute.errors import Error
from pycompute.memory.storage import Storage
from pycompute.primitives.fused_rows.steps import RowFold
from pycompute.ranges.layout import LAYOUTS_KEPT
from pycompute.runtime.arguments.folding import Fold

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# They commute, as the kernels need.
_OPERATORS = frozenset(
    {np.add, np.multiply, np.maximum, np.minimum, np.fmax, np.fmin, np.bitwise_and, np.bitwise_or}
)

# The storages that the latest fold reads.
_last_folded: list[ref[Storage]] = []


class _RowReduction(NamedTuple):
    """A fold's code, the types to which its operand is cast in turn, and the type of its results."""

    code: RowFold
    casts: tuple[DType, ...]
    dtype: DType


@lru_cache(maxsize=LAYOUTS_KEPT)
def _row_reduction(op: np.ufunc, element: DType, dtype: DType | None) -> _RowReduction | None:
    """None if such a reduction cannot be a step."""
    if op not in _OPERATORS or element.kind not in "biuf" or (dtype is not None and dtype.kind not in "biuf"):
        return None
    fold = Fold(op, element, dtype)
    casts = () if element == fold.dtype == fold.working else (fold.dtype, fold.working)
    return _RowReduction(RowFold(fold.function._code, op, fold.working), casts, fold.dtype)


def lazy_reduction(value: Value, op: np.ufunc, dtype: DTypeLike | None, keepdims: bool) -> Value | None:
    """The reduction along the last axis, if it can be a step. Hold the lock."""
    reduction = _row_reduction(op, value.dtype, None if dtype is None else element_type(dtype))
    if reduction is None or memory_order(value) is not None:
        return None
    value, (code, casts, result) = current(value), reduction
    if not casts:
        return _fold_step(value, code, keepdims)
    for each in casts:
        if value.dtype != each:  # `cast` would store the wider elements of memory that others can write
            value = combine(step(same, (value.dtype,), each), (value,), value.queue)
    return cast(_fold_step(value, code, keepdims), result)


def _fold_step(value: Value, code: Any, keepdims: bool) -> Value:
    """Made as an element-wise step, which then gets the shape of the result."""
    rows = value.shape
    if type(value) is Expression:
        value.is_consumed = False  # A reduction never gives its operand memory.
    noted: Expression | None = add_step(code, (value,))
    made = noted or combine(code, (value,), value.queue)
    if type(value) is Expression:
        value.is_consumed = True
    made.node += (Totals(),)
    made.weight += array_size(rows)  # The fold may yet become an array.
    made.rows, made.size = rows, value.size // rows[-1]
    made.shape = (*rows[:-1], 1) if keepdims else rows[:-1]
    if (links := [ref(each.storage) for each in made.arrays]) != _last_folded:
        _release_inputs(links, made.recording)
    return made if noted or wait_on(made, made.arrays) else made.evaluate()


def _release_inputs(links: list[ref[Storage]], recording: object) -> None:
    """Compute the earlier folds of other storages, so that a loop's small results do not hold its inputs."""
    for link in _last_folded:
        if link not in links and (storage := link()) is not None:
            for each in [waiting() for waiting in list(storage.waiting or ())]:
                if each is None or not each.is_per_row or each.recording is not recording:
                    continue
                if each.size * each.dtype.itemsize < storage.nbytes:
                    with suppress(Error):  # The error belongs to whoever reads that result.
                        each.evaluate()
    _last_folded[:] = links
