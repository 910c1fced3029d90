"""The value that a Python function gets in place of an element."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

# The operations are themselves written with Traced's operators, so they are looked up when called.
from pycompute import upward
from pycompute.compiler.dtypes import BOOL, DType, members
from pycompute.errors import InvalidTypeError
from pycompute.errors.callers import is_within

if TYPE_CHECKING:
    from pycompute.compiler.ir.graph import Tracer

_BY_NAME = "works only when a plain function calls it by a global or closure name; use"


def _unary(ufunc: np.ufunc) -> Callable[[Traced], Traced]:
    return lambda self: upward.ufuncs.apply(ufunc, self)


def _binary(ufunc: np.ufunc) -> Callable[[Traced, Any], Traced]:
    return lambda self, other: upward.ufuncs.apply(ufunc, self, other)


def _reflected(ufunc: np.ufunc) -> Callable[[Traced, Any], Traced]:
    return lambda self, other: upward.ufuncs.apply(ufunc, other, self)


def _refused(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        error, graph = InvalidTypeError(message), upward.graph.active.get()
        # A `try` in the user's function could swallow this, and leave a trace of its handler.
        caller = sys._getframe(1)
        if graph is not None and caller.f_code.co_exceptiontable and not _is_ours(caller):
            graph.refusal = error
        raise error

    return refuse


def _is_ours(frame: FrameType) -> bool:
    return is_within(frame.f_globals.get("__name__"))


class Traced:
    """One value of a function that is being traced. Operations on it are recorded, not run."""

    __slots__ = ("_graph", "_index", "dtype")

    def __init__(self, graph: Tracer, index: int, dtype: DType) -> None:
        self._graph = graph
        self._index = index
        self.dtype = dtype

    __add__, __radd__ = _binary(np.add), _reflected(np.add)
    __sub__, __rsub__ = _binary(np.subtract), _reflected(np.subtract)
    __mul__, __rmul__ = _binary(np.multiply), _reflected(np.multiply)
    __truediv__, __rtruediv__ = _binary(np.divide), _reflected(np.divide)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _reflected(np.floor_divide)
    __mod__, __rmod__ = _binary(np.remainder), _reflected(np.remainder)
    __divmod__, __rdivmod__ = _binary(np.divmod), _reflected(np.divmod)
    __lshift__, __rlshift__ = _binary(np.left_shift), _reflected(np.left_shift)
    __rshift__, __rrshift__ = _binary(np.right_shift), _reflected(np.right_shift)
    __and__, __rand__ = _binary(np.bitwise_and), _reflected(np.bitwise_and)
    __or__, __ror__ = _binary(np.bitwise_or), _reflected(np.bitwise_or)
    __xor__, __rxor__ = _binary(np.bitwise_xor), _reflected(np.bitwise_xor)
    __rpow__ = _reflected(np.power)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__ = _binary(np.equal)  # type: ignore[assignment]
    __ne__ = _binary(np.not_equal)  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)
    __floor__, __ceil__, __trunc__ = _unary(np.floor), _unary(np.ceil), _unary(np.trunc)
    conjugate = conj = _unary(np.conjugate)

    __float__ = _refused(f"float() or a math function of a traced value {_BY_NAME} pc.cast or NumPy's ufunc")
    __int__ = _refused(f"int() of a traced value {_BY_NAME} pc.cast")
    __complex__ = _refused(f"complex() of a traced value {_BY_NAME} pc.cast")
    __index__ = _refused(
        "a traced value cannot be a loop bound, as in range(x), or the index of a list or tuple; "
        "loops must be fixed, and a table must be on the device (pc.asvector)"
    )
    __array__ = _refused(
        "a traced value cannot become or index a NumPy array; put a table on the device with pc.asvector, "
        "return several values as a tuple, and convert with pc.cast"
    )
    __hash__ = _refused("a traced value cannot be a dict key or be looked up in a set; compare it with ==")
    __str__ = __format__ = _refused("a traced value cannot be printed or formatted: it has no value yet")
    __setitem__ = _refused("a traced value cannot be assigned to; return the new element as a tuple")

    def __repr__(self) -> str:
        return f"<traced {self.dtype}>"

    def __pow__(self, exponent: Any) -> Traced:
        if type(exponent) is int and exponent == 2:  # as NumPy, where this also decides the type for bool
            return upward.ufuncs.apply(np.square, self)
        return upward.ufuncs.apply(np.power, self, exponent)

    def __round__(self, ndigits: int = 0) -> Traced:
        return upward.numpy_calls.rounded(self, ndigits)

    def __bool__(self) -> bool:
        if self.dtype.kind == "V":
            raise InvalidTypeError("a struct has no truth value; test one of its fields")
        return self._graph.decide(self.astype(BOOL))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Traced:
        if method != "__call__" or options:
            construct = f".{method}" if method != "__call__" else f" with {next(iter(options))}="
            raise InvalidTypeError(f"np.{ufunc.__name__}{construct} cannot be traced")
        return upward.ufuncs.apply(ufunc, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return upward.numpy_calls.call(function, args, options)

    def __len__(self) -> int:
        if self.dtype.kind != "V":
            raise InvalidTypeError(f"a traced {self.dtype} has no length and cannot be unpacked")
        return len(members(self.dtype))

    def __iter__(self) -> Iterator[Traced]:
        return (upward.structs.part(self, position) for position in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return upward.indexing.item(self, key)

    def __getattr__(self, name: str) -> Any:
        if name in (self.dtype.names or ()):
            return self[name]
        if name in ("real", "imag") and self.dtype.kind != "V":
            return upward.numpy_calls.call(getattr(np, name), (self,), {})
        fields = f"; its fields are {', '.join(self.dtype.names)}" if self.dtype.names else ""
        raise AttributeError(
            f"a traced {'struct' if fields else self.dtype} has no attribute {name!r}{fields}"
        )

    def astype(self, dtype: Any) -> Traced:
        """This value as another type."""
        return upward.casts.convert(self, upward.stand_ins.dtype_of(dtype))

    def _lookup(self, table: Any) -> Traced:
        """The element of a captured range at this index."""
        return upward.indexing.lookup(table, self)
