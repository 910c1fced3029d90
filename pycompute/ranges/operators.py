"""Python's operators on vectors and views, spelled as the ufuncs that they stand for."""

from __future__ import annotations

from collections.abc import Callable, MutableSequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute.errors import InvalidTypeError
from pycompute.opencl.base.peer import is_pyopencl

if TYPE_CHECKING:
    from pycompute.ranges.vector import Vector

_Binary = Callable[[Any, Any], "Vector"]


def _unary(ufunc: np.ufunc) -> Callable[[Any], Vector]:
    return lambda self: upward.operate(ufunc, self)


def _binary(ufunc: np.ufunc) -> _Binary:
    return lambda self, other: upward.operate(ufunc, self, other)


def _all_forms(ufunc: np.ufunc) -> tuple[_Binary, _Binary, _Binary]:
    """The plain, the reflected and the in-place operator."""

    def reflected(self: Any, other: Any) -> Any:
        # pyopencl's `+=` declines a vector. Python then asks for `array + vector`, and rebinds the name.
        if is_pyopencl(other, "Array", "pyopencl.array"):
            raise InvalidTypeError(
                "a pyopencl array cannot be on the left of this operator, whose in-place form would leave it "
                "unchanged: put pc.asvector(array) there, which shares its memory"
            )
        # For `+=` Python asks here before it extends a sequence. A list meets a vector as it does an array.
        if isinstance(other, MutableSequence) and not (type(other) is list and hasattr(self, "capacity")):
            return NotImplemented
        return upward.operate(ufunc, other, self)

    return _binary(ufunc), reflected, lambda self, other: upward.operate(ufunc, self, other, self)


def _equality(ufunc: np.ufunc, name: str) -> _Binary:
    def compare(self: Any, other: Any) -> Any:
        result = upward.operate(ufunc, self, other)
        return instead_of_identity(self, other, name) if result is NotImplemented else result

    return compare


def instead_of_identity(ours: Any, other: Any, name: str) -> Any:
    """What `other` makes of a comparison that `ours` has declined, or an error.

    If both declined, Python would compare identities, and give one bool that looks like an answer.
    """
    result = getattr(type(other), name)(other, ours)
    if result is NotImplemented and other is not None:
        raise InvalidTypeError(
            f"cannot compare elements of type {ours.dtype} with a {type(other).__name__}: "
            "convert it to a number, a time or a range"
        )
    return result


class Operators:
    """Unlike NumPy's mixin, it skips the ufunc's own dispatch where it can, and lets `v == None` be False."""

    __slots__ = ()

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
    __eq__ = _equality(np.equal, "__eq__")  # type: ignore[assignment]
    __ne__ = _equality(np.not_equal, "__ne__")  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __divmod__(self, other: Any) -> Any:
        return upward.operate(np.divmod, self, other)

    def __rdivmod__(self, other: Any) -> Any:
        return upward.operate(np.divmod, other, self)
