"""The algorithms of "host". Each checks its arguments with the device's own code, and writes last of all."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycompute.algorithms.folds import histograms
from pycompute.algorithms.folds.extremes import require_elements
from pycompute.compiler import as_element, element_type
from pycompute.compiler.composition import equal_to
from pycompute.compiler.dtypes import BOOL, FLOAT64
from pycompute.compiler.host_casts import astype
from pycompute.compiler.scalars import as_scalar
from pycompute.errors import Error, InvalidTypeError, UnsupportedError
from pycompute.execution.host.data import Data, delivered, delivered_pair, require_separate, write_all
from pycompute.execution.host.functions import evaluate
from pycompute.primitives.histogram import NOT_FINITE
from pycompute.ranges.base import common_length
from pycompute.ranges.makers import bind_over
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.outputs import LENGTH, Output, output_pair

Array = NDArray[Any]


def copy(x: Any, *, out: Any = None) -> Any:
    values = Data(x).values
    return delivered(values.copy() if out is None else values, out)


def transform(x: Any, f: Any, *, dtype: Any = None, out: Any = None) -> Any:
    source = Data(x)
    values = source.mapped(f, None if dtype is None else element_type(dtype))
    is_new = values is not source.values and values.flags.writeable
    return delivered(values if is_new else values.copy(), out)


def fill(x: Any, value: Any) -> Any:
    target = Data(x)
    write_all((target, np.broadcast_to(as_element(value, target.values.dtype), len(target.values))))
    return x


def reduce(x: Any, op: Any = np.add, *, init: Any = None, dtype: Any = None) -> Any:
    return _reduced(Data(x).values, op, init, dtype)


def transform_reduce(x: Any, f: Any, op: Any = np.add, *, init: Any = None, dtype: Any = None) -> Any:
    return _reduced(Data(x).mapped(f), op, init, dtype)


def _reduced(values: Array, op: Any, init: Any, dtype: Any) -> Any:
    fold = Fold(op, values.dtype, dtype, init)
    if not len(values):
        fold.start_from_identity("reducing an empty range")
    ufunc = _ufunc_of(fold)
    first = None if fold.init is None else np.frombuffer(fold.init, fold.dtype)[0]
    return fold.dtype.type(ufunc.reduce(_terms(values, fold), dtype=fold.working, initial=first))


def _ufunc_of(fold: Fold) -> np.ufunc:
    if not fold.function._code.commutes or fold.dtype.kind not in "biuf":
        raise UnsupportedError('"host" folds real numbers by a ufunc that commutes, such as np.add or max')
    ufunc: np.ufunc = getattr(np, fold.function._code.builtin or "")
    if ufunc.resolve_dtypes((fold.dtype, fold.dtype, None))[2] != fold.dtype:
        raise UnsupportedError(f'"host" cannot fold by np.{ufunc.__name__} in {fold.dtype}')
    return ufunc


def _terms(values: Array, fold: Fold) -> Array:
    # NumPy widens as it goes, which saves a copy.
    return values if np.can_cast(values.dtype, fold.dtype) else astype(values, fold.dtype)


def inclusive_scan(x: Any, op: Any = np.add, *, init: Any = None, dtype: Any = None, out: Any = None) -> Any:
    return _scan(x, op, init, dtype, out, exclusive=False)


def exclusive_scan(x: Any, op: Any = np.add, *, init: Any = None, dtype: Any = None, out: Any = None) -> Any:
    return _scan(x, op, init, dtype, out, exclusive=True)


def _scan(x: Any, op: Any, init: Any, dtype: Any, out: Any, exclusive: bool) -> Any:
    values = Data(x).values
    fold, n = Fold(op, values.dtype, Output(out).dtype if dtype is None else dtype, init), len(values)
    if exclusive and n:
        fold.start_from_identity("an exclusive scan")
    ufunc, terms = _ufunc_of(fold), _terms(values, fold)
    if fold.init is not None:
        terms = np.concatenate((np.frombuffer(fold.init, fold.dtype), terms))
    # A running float32 sum drifts, as the device's blocked one does not.
    working = FLOAT64 if ufunc is np.add and fold.dtype.kind == "f" else fold.dtype
    folds = ufunc.accumulate(terms, dtype=working).astype(fold.dtype, copy=False)
    return delivered(folds[:n] if exclusive else folds[len(folds) - n :], out)


def count(x: Any, value: Any) -> int:
    return int(np.count_nonzero(_equal_to(x, value)))


def count_if(x: Any, pred: Any) -> int:
    return int(np.count_nonzero(Data(x).mapped(pred, BOOL)))


def all_of(x: Any, pred: Any = None) -> bool:
    return bool(_flags_until(False, x, pred).all())


def any_of(x: Any, pred: Any = None) -> bool:
    return bool(_flags_until(True, x, pred).any())


def none_of(x: Any, pred: Any = None) -> bool:
    return not any_of(x, pred)


def find(x: Any, value: Any) -> int:
    return _first(_equal_to(x, value))


def find_if(x: Any, pred: Any) -> int:
    return _first(_flags_until(True, x, pred))


def find_if_not(x: Any, pred: Any) -> int:
    return _first(~_flags_until(False, x, pred))


def _equal_to(x: Any, value: Any) -> Array:
    values = Data(x).values
    equal_to(values.dtype, value)
    flags: Array = values == as_scalar(value)
    return flags


def _flags(x: Any, pred: Any) -> Array:
    return Data(x).values.astype(BOOL, copy=False) if pred is None else Data(x).mapped(pred, BOOL)


def _flags_until(wanted: bool, x: Any, pred: Any) -> Array:
    """The flags, at least up to the first that is `wanted`. Nothing after that one can fault."""
    if pred is None:
        return _flags(x, None)
    source = Data(x)
    test = bind_over(source.range, pred, BOOL)

    def flags_of(values: Array) -> Array:
        try:
            return evaluate(test, values)
        except Error:
            if len(values) < 2:
                raise
        middle = len(values) // 2
        front = flags_of(values[:middle])
        return front if wanted in front else np.concatenate((front, flags_of(values[middle:])))

    return flags_of(source.values)


def _first(flags: Array) -> int:
    place = int(flags.argmax()) if len(flags) else 0
    return place if flags[place : place + 1].any() else len(flags)


def min_element(x: Any, *, key: Any = None, less: Any = None, reverse: bool = False) -> int:
    keys = _keys(Data(x), key, less)
    require_elements(len(keys))
    return int(keys.argmax() if reverse else keys.argmin())


def max_element(x: Any, *, key: Any = None, less: Any = None, reverse: bool = False) -> int:
    return min_element(x, key=key, less=less, reverse=not reverse)


def copy_if(x: Any, pred: Any = None, *, mask: Any = None, out: Any = None) -> Any:
    source = Data(x)
    if mask is None and pred is None:
        raise InvalidTypeError("copy_if needs pred or mask")
    if mask is not None:
        common_length(x=source.range, mask=Data(mask).range)
    flags = source.mapped(pred, BOOL) if mask is None else _flags(mask, pred)
    return delivered(source.values.take(flags.nonzero()[0]), out)


def sort(x: Any, *, key: Any = None, less: Any = None, reverse: bool = False) -> Any:
    target = Data(x)
    keys = _keys(target, key, less)
    if key is None and _ties_are_identical(keys):
        ordered = np.sort(keys)[:: -1 if reverse else 1]
    else:
        ordered = target.values.take(_stable_order(keys, reverse))
    write_all((target, ordered))
    return x


def sort_by_key(keys: Any, values: Any, *, key: Any = None, less: Any = None, reverse: bool = False) -> Any:
    left, right = Data(keys), Data(values)
    common_length(keys=left.range, values=right.range)
    order = _stable_order(_keys(left, key, less), reverse)
    require_separate(left, right, may_be_same=True)
    write_all((left, left.values.take(order)), (right, right.values.take(order)))
    return keys, values


def argsort(x: Any, *, key: Any = None, less: Any = None, reverse: bool = False, out: Any = None) -> Any:
    keys = _keys(Data(x), key, less)
    Output(out).require_integers(len(keys) - 1)
    return delivered(_stable_order(keys, reverse), out)


def _keys(source: Data, key: Any, less: Any) -> Array:
    if less is not None:
        raise UnsupportedError('"host" orders by key= and reverse=, not by less=')
    return source.values if key is None else source.mapped(key)


def _ties_are_identical(keys: Array) -> bool:
    """Whether NumPy's unstable sort, which is many times quicker, gives the very bits of a stable one."""
    if keys.dtype.kind != "f":
        return True
    bits = keys.view(f"u{keys.itemsize}")
    return not (np.isnan(keys).any() or (bits == 1 << (8 * keys.itemsize - 1)).any())


def _stable_order(keys: Array, reverse: bool) -> Array:
    if keys.dtype == BOOL:
        keys = keys.astype(np.uint8)  # NumPy would sort the bytes, though all but zero are True
    if reverse:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return keys.argsort(kind="stable").astype(LENGTH, copy=False)


def histogram(x: Any, bins: Any = 10, range: Any = None, *, out: Any = None) -> Any:
    values, outputs = Data(x).values, output_pair(out)
    source = Data(values.astype(np.uint8) if values.dtype == BOOL else values)
    given, number, _ = histograms.binning(source.range, bins, range)
    outputs[0].require_integers(len(values))
    try:
        if given is None:
            counts, edges = np.histogram(source.values, number, range)
        else:
            counts, edges = np.histogram(source.values, Data(given).values.copy())
    except ValueError:
        histograms.report(NOT_FINITE if not np.isfinite(values).all() else ~NOT_FINITE, True, number)
        raise
    return delivered_pair((counts.astype(LENGTH, copy=False), edges), outputs)
