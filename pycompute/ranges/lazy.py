"""Views: ranges that are computed or rearranged inside the kernel that uses them."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from pycompute import upward
from pycompute.compiler.symbolic import decide
from pycompute.errors import InvalidIndexError, InvalidTypeError, InvalidValueError, public
from pycompute.ranges.base import ELEMENTWISE, STORED, Operand, Range, Relocate
from pycompute.ranges.captures import relocated_function
from pycompute.ranges.layout import Layout
from pycompute.ranges.operators import Operators
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import (
    CastLayout,
    PermutationLayout,
    TransformLayout,
    ZipLayout,
    interned,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class View(Range, Operators):
    """A lazy range. It has a length and a dtype, and can be sliced, indexed and brought to the host.

    Its operators are a vector's.
    """

    __slots__ = ()
    __hash__ = object.__hash__
    __contains__ = Vector.__contains__
    __arrow_c_array__, __arrow_array__ = Vector.__arrow_c_array__, Vector.__arrow_array__

    @public
    def to_numpy(self) -> NDArray[Any]:
        """The elements, computed on the device and copied to the host. Blocks."""
        return Vector(self).to_numpy()

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self._part(*self._slice_bounds(key))
        return Vector(self._part(self._place(key), 1))[0]

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, slice):
            upward.elementwise.assign(self[key], value)
        else:
            upward.elementwise.fill(self._part(self._place(key), 1), value)

    def __iter__(self) -> Any:
        return iter(Vector(self))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidValueError("a view has no memory, so an array of it is always a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __bool__(self) -> NoReturn:
        raise InvalidValueError("a view has no truth value: use len(v), pc.any_of or pc.all_of")

    def __repr__(self) -> str:
        return f"<view of {self._length} {self.dtype}>"


class Uniform(View):
    """A view that is the same at every position."""

    __slots__ = ()

    def __init__(self, code: Layout, args: tuple[Any, ...], length: int) -> None:
        self._code, self._args, self._regions, self._length = code, args, (), length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Uniform(self._code, self._args, length)


class Counting(Uniform):
    __slots__ = ()

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        *line, first, stride = self._args
        return Counting(self._code, (*line, first + start * stride, stride * step), length)

    def _are_positions(self) -> bool:
        """Whether its elements are integers from 0 up, of which no two are equal."""
        return self.dtype.kind in "iu" and decide(_are_positions, self.dtype, self._length, *self._args)


def _are_positions(dtype: np.dtype[Any], length: int, *args: Any) -> bool:
    start = int.from_bytes(args[0], sys.byteorder, signed=True)
    step = int.from_bytes(args[1], sys.byteorder, signed=True)
    first, step = start + args[2] * step, args[3] * step
    last, limit = first + max(length - 1, 0) * step, 1 << (8 * dtype.itemsize - (dtype.kind == "i"))
    return bool(step and 0 <= first < limit and 0 <= last < limit)


class _Nested(View):
    __slots__ = ("_depth",)


class Transformed(_Nested):
    __slots__ = ("_function", "_inner")

    def __init__(self, inner: Range, function: Operand) -> None:
        self._depth = inner._depth + 1
        self._inner = inner
        self._function = function
        self._code = interned(TransformLayout, inner._code, function._code)
        self._args = inner._args + function._args
        self._regions = inner._regions + function._regions
        self._length = inner._length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Transformed(self._inner._part(start, length, step), self._function)

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        inner = self._inner._relocated(relocate, use)
        return Transformed(inner, relocated_function(self._function, relocate))


class Cast(_Nested):
    __slots__ = ("_inner",)

    def __init__(self, inner: Range, dtype: np.dtype[Any], storing: bool) -> None:
        self._depth = inner._depth
        self._inner = inner
        self._code = interned(CastLayout, inner._code, dtype, storing)
        self._args, self._regions, self._length = inner._args, inner._regions, inner._length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Cast(self._inner._part(start, length, step), self.dtype, self._code.writable)

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return Cast(self._inner._relocated(relocate, use), self.dtype, self._code.writable)


def read_as(source: Range, dtype: np.dtype[Any]) -> Range:
    return source if source._code.dtype == dtype else Cast(source, dtype, False)


def written_from(target: Range, dtype: np.dtype[Any]) -> Range:
    return target if target._code.dtype == dtype else Cast(target, dtype, True)


class Zipped(_Nested):
    __slots__ = ("_members",)

    def __init__(self, *members: Range) -> None:
        depth, codes = 0, []
        args: tuple[Any, ...] = ()
        regions: tuple[Any, ...] = ()
        for member in members:  # one plain loop, since this is most of a small call's time
            depth = member._depth if member._depth > depth else depth
            codes.append(member._code)
            args += member._args
            regions += member._regions
        self._depth, self._members, self._code = depth + 1, members, interned(ZipLayout, *codes)
        self._args, self._regions, self._length = args, regions, members[0]._length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Zipped(*[member._part(start, length, step) for member in self._members])

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return Zipped(*[member._relocated(relocate, use) for member in self._members])


class Permuted(_Nested):
    __slots__ = ("_indices", "_inner")
    _code: Any

    def __init__(self, inner: Range, indices: Range, is_checked: bool = False) -> None:
        """An index out of range reads the nearest end and writes nothing.

        If it `is_checked`, it is a fault too.
        """
        if indices.dtype.kind not in "iu":
            raise InvalidTypeError(f"indices must be integers, not {indices.dtype}")
        if indices._length and not inner._length:
            raise InvalidIndexError("cannot index an empty range")
        self._depth = max(inner._depth, indices._depth) + 1
        self._inner = inner
        self._indices = indices
        self._code = interned(PermutationLayout, inner._code, indices._code, is_checked)
        self._args = (*inner._args, inner._length, *indices._args)
        self._regions = inner._regions + indices._regions
        self._length = indices._length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Permuted(self._inner, self._indices._part(start, length, step), self._code.is_checked)

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        inner = self._inner._relocated(relocate, use & ~ELEMENTWISE)
        return Permuted(inner, self._indices._relocated(relocate, use & ~STORED), self._code.is_checked)
