"""Python's operators, spelled as the ufuncs that they stand for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pycompute.ranges.vector import Vector

_Binary = Callable[[Any, Any], "Vector"]


def _unary(ufunc: np.ufunc) -> Callable[[Any], Vector]:
    return lambda self: self._apply(ufunc, self)


def _binary(ufunc: np.ufunc) -> _Binary:
    return lambda self, other: self._apply(ufunc, self, other)


def _all_forms(ufunc: np.ufunc) -> tuple[_Binary, _Binary, _Binary]:
    """The plain, the reflected and the in-place operator."""
    return (
        _binary(ufunc),
        lambda self, other: self._apply(ufunc, other, self),
        lambda self, other: self._apply(ufunc, self, other, out=(self,)),
    )


class Operators:
    """Unlike NumPy's mixin, it skips the ufunc's own dispatch, and lets `v == None` be False."""

    __slots__ = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError

    def _apply(self, ufunc: np.ufunc, *inputs: Any, **options: Any) -> Any:
        return self.__array_ufunc__(ufunc, "__call__", *inputs, **options)

    __add__, __radd__, __iadd__ = _all_forms(np.add)
    __sub__, __rsub__, __isub__ = _all_forms(np.subtract)
    __mul__, __rmul__, __imul__ = _all_forms(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _all_forms(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_forms(np.floor_divide)
    __mod__, __rmod__, __imod__ = _all_forms(np.remainder)
    __pow__, __rpow__, __ipow__ = _all_forms(np.power)
    __lshift__, __rlshift__, __ilshift__ = _all_forms(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _all_forms(np.right_shift)
    __and__, __rand__, __iand__ = _all_forms(np.bitwise_and)
    __or__, __ror__, __ior__ = _all_forms(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _all_forms(np.bitwise_xor)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __divmod__(self, other: Any) -> Any:
        return self._apply(np.divmod, self, other)

    def __rdivmod__(self, other: Any) -> Any:
        return self._apply(np.divmod, other, self)
