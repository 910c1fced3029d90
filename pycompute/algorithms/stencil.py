"""Makes the like of one call's result from another call's vectors, and holds nothing of the first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import FunctionType, NoneType
from typing import TYPE_CHECKING, Any, TypeAlias

from pycompute.algorithms.outputs import Output
from pycompute.ranges.region import DeviceRegion
from pycompute.ranges.vector import Vector, vector_over

if TYPE_CHECKING:
    import numpy as np

    from pycompute.core import Queue
    from pycompute.core.storage import Storage

# Takes the queue, the vectors that a call was given, and its storages.
Stencil: TypeAlias = Callable[["Queue", list[Vector], list["Storage"]], Any]


class NoStencilError(Exception):
    """The value may hold something that belongs to one call."""


class Cutter:
    """Cuts a stencil. A storage that the value uses, and `storages` lacks, is added to that.

    The stencil is one compiled expression, since a tree of closures takes longer than a launch does.
    """

    def __init__(self, vectors: list[Vector], storages: list[Storage]) -> None:
        self._vectors, self._storages = vectors, storages
        self._constants: dict[str, Any] = {}

    def cut(self, value: Any) -> Stencil:
        stencil: Stencil = eval(f"lambda queue, vectors, storages: {self._text(value)}", self._constants)
        return stencil

    def _text(self, value: Any) -> str:
        if _is_plain(value):
            return self._constant(value)
        if type(value) is Vector:
            return self._vector(value)
        if isinstance(value, Output) and value._given is None:
            return self._call(_ReadyOutput, None, value._name, value._made)
        if isinstance(value, Output):
            return self._call(_ReadyOutput, value._given, value._name, None)
        if type(value) is tuple:
            return f"({', '.join(map(self._text, value))},)"
        if type(value) is partial and not value.keywords:
            return self._call(partial, value.func, *value.args)
        raise NoStencilError

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants[name] = value
        return name

    def _call(self, function: Callable[..., Any], *args: Any) -> str:
        return f"{self._constant(function)}({', '.join(map(self._text, args))})"

    def _vector(self, vector: Vector) -> str:
        for place, given in enumerate(self._vectors):
            if given is vector:
                return f"vectors[{place}]"
        region = vector._leaves[0]
        if region.storage not in self._storages:
            self._storages.append(region.storage)
        storage = f"storages[{self._storages.index(region.storage)}]"
        shape = region.offset, region.stride, region.length, vector.dtype, hasattr(vector, "_owner")
        return f"{self._constant(_vector_in)}({storage}, queue, {', '.join(map(self._constant, shape))})"


class _ReadyOutput(Output):
    """Makes its trimmed vector while the device works, so that after the read only the length is left."""

    __slots__ = ("_spare",)

    def __init__(self, given: Vector | None, name: str, made: Vector | None) -> None:
        self._given = self._range = given
        self._name, self._made, self._host = name, made, False
        self._spare = made if given is None else given._part(0, given._length)

    def result(self, length: int | None) -> Any:
        spare, self._spare = self._spare, None
        # A strided vector of one element has another layout.
        if spare is None or length is None or not 1 < length < spare._length:
            return super().result(length)
        spare._length = spare._leaves[0].length = length
        return spare


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if kind is tuple:
        return all(map(_is_plain, value))
    if kind is partial:
        return not value.keywords and _is_plain((value.func, *value.args))
    if kind is FunctionType:
        return not (value.__closure__ or value.__defaults__ or value.__kwdefaults__)
    return kind in (NoneType, bool, int, str, type)


def _vector_in(
    storage: Storage, queue: Queue, offset: int, stride: int, length: int, dtype: np.dtype[Any], owns: bool
) -> Vector:
    vector = vector_over(DeviceRegion(storage, queue, offset, stride, length, dtype.itemsize), dtype)
    if owns:
        vector._owner = True
    return vector
