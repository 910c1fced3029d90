"""Runs a function of one element over a whole NumPy array, with the meaning that it has on a device."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial, reduce
from types import BuiltinFunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from pycompute.compiler import Function, cast
from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.captures import FunctionRewriter
from pycompute.compiler.frontend.stand_ins import _UFUNC_NAMES, StandIn, dtype_of
from pycompute.errors import UnsupportedError

_ELEMENTWISE = (np.where, np.clip, np.round, np.around, np.real, np.imag)


def evaluate(f: Any, bound: Function, values: NDArray[Any]) -> NDArray[Any]:
    """`f` of each value, which may be `values` itself. `bound` has passed the device's checks of `f`."""
    if bound._regions:
        raise UnsupportedError('"host" cannot run a function that reads a device vector')
    if bound.dtype.kind not in "biuf":
        raise UnsupportedError(f'"host" runs functions that give real numbers and bools, not {bound.dtype}')
    try:
        if type(f) is np.ufunc:
            result = f(values)
        else:
            result = _over_paths(_HostRewriter(symbolic=False).of(f), values, bound.dtype)
    except MemoryError:
        raise
    except Exception as error:
        raise UnsupportedError(f'"host" cannot run this function with NumPy: {error}') from error
    if type(result) is not np.ndarray or not result.ndim:
        result = np.full(len(values), result)
    return np.asarray(result, bound.dtype)


def _over_paths(f: Callable[[Column], Any], values: NDArray[Any], common: DType) -> Any:
    """Run `f` once for each way through its branches, and give each element the result of its own way."""
    outcomes: list[bool] = []
    leaves = []
    while True:
        path = _Path(outcomes)
        leaves.append((_bare(f(Column(values, path))), path.taken))
        while outcomes and not outcomes[-1]:
            outcomes.pop()
        if not outcomes:
            break
        outcomes[-1] = False
    if len(leaves) == 1:
        return leaves[0][0]
    merged = np.empty(len(values), common)
    for leaf, taken in leaves:
        np.copyto(merged, np.asarray(leaf), casting="unsafe", where=taken)
    return merged


class _Path:
    """One way through the branches. `outcomes` steers it, and grows at each new split of elements."""

    def __init__(self, outcomes: list[bool]) -> None:
        self.taken: Any = True
        self._outcomes = outcomes
        self._depth = 0

    def decide(self, condition: NDArray[Any]) -> bool:
        holds, fails = self.taken & condition, self.taken & ~condition
        if not (holds.any() and fails.any()):
            return bool(holds.any())
        if self._depth == len(self._outcomes):
            self._outcomes.append(True)
        outcome = self._outcomes[self._depth]
        self._depth += 1
        self.taken = holds if outcome else fails
        return outcome


class Column(NDArrayOperatorsMixin):
    """All elements at once. Unlike an array it can be branched on, and nothing can change or reduce it."""

    __slots__ = ("_path", "_values")

    def __init__(self, values: NDArray[Any], path: _Path) -> None:
        self._values = values
        self._path = path

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._values.dtype

    def astype(self, dtype: Any) -> Column:
        dtype = dtype_of(dtype)
        # NumPy warns as it drops an imaginary part, and a device does not.
        values = self._values if dtype.kind in "bc" else self._values.real
        return Column(values.astype(dtype), self._path)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        # Only `+=` and its like pass an option, `out`, and they must give a new value as they do in a trace.
        result = (_power if ufunc is np.power else ufunc)(*map(_bare, inputs))
        if ufunc.nout == 1:
            return Column(result, self._path)
        return tuple(Column(part, self._path) for part in result)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Column:
        if function not in _ELEMENTWISE:
            raise TypeError(f"np.{function.__name__} would work on the whole array")
        options = {name: _bare(value) for name, value in options.items()}
        return Column(function(*map(_bare, args), **options), self._path)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise TypeError("an element cannot become an array")

    def __pow__(self, exponent: Any) -> Any:
        return np.square(self) if type(exponent) is int and exponent == 2 else np.power(self, exponent)

    __ipow__ = __pow__

    def __round__(self, ndigits: int = 0) -> Any:
        return np.round(self, ndigits)

    def __bool__(self) -> bool:
        return self._path.decide(self._values.astype(bool, copy=False))


def _bare(value: Any) -> Any:
    return value._values if type(value) is Column else value


def _power(base: Any, exponent: Any) -> Any:
    """NumPy refuses an integer's negative power, even for an element that takes another branch."""
    if np.result_type(base, exponent).kind != "i" or np.all(exponent >= 0):
        return np.power(base, exponent)
    # As on a device, the fraction is dropped.
    powers = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (abs(base) != 1), 0, powers)


class _ColumnStandIn(StandIn):
    def __call__(self, *args: Any, **options: Any) -> Any:
        if any(type(each) is Column for each in args):
            return self._traced(*args, **options)
        return self._original(*args, **options)


def _extreme(original: Any, ufunc: np.ufunc) -> Callable[..., Any]:
    def extreme(*args: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        return reduce(ufunc, items) if any(type(each) is Column for each in items) else original(items)

    return extreme


def _math_call(ufunc: np.ufunc, *args: Any) -> Any:
    # A ufunc would take one more argument as its output.
    if len(args) != ufunc.nin:
        raise TypeError(f"math.{ufunc.__name__} has {len(args)} arguments here")
    return ufunc(*args)


@cache
def _stand_ins() -> dict[Any, Any]:
    table: dict[Any, Any] = {min: _extreme(min, np.minimum), max: _extreme(max, np.maximum)}
    for kind in (bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")):
        table[kind] = _ColumnStandIn(kind, partial(Column.astype, dtype=kind))
    table[cast] = _ColumnStandIn(cast, Column.astype)
    for name, function in vars(math).items():
        ufunc = getattr(np, _UFUNC_NAMES.get(name, name), None)
        # NumPy's remainder is another function than math's.
        if isinstance(ufunc, np.ufunc) and name != "remainder":
            table[function] = _ColumnStandIn(function, partial(_math_call, ufunc))
    return table


class _HostRewriter(FunctionRewriter):
    def of(self, value: Any) -> Any:
        if value is cast or type(value) in (BuiltinFunctionType, type):
            return _stand_ins().get(value, value)
        return _HostModule(value) if type(value) is ModuleType else super().of(value)


class _HostModule:
    def __init__(self, module: ModuleType) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        return _HostRewriter(symbolic=False).of(getattr(self.__module, name))
