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
    from pycompute.core import Queue
    from pycompute.core.storage import Storage

# Takes the queue, the vectors that a call was given, and its storages.
Stencil: TypeAlias = Callable[["Queue", list[Vector], list["Storage"]], Any]


class NoStencilError(Exception):
    """The value may hold something that belongs to one call."""


class Cutter:
    """Cuts stencils. A storage that a value uses, and `storages` lacks, is added to that."""

    def __init__(self, vectors: list[Vector], storages: list[Storage]) -> None:
        self._vectors, self._storages = vectors, storages

    def cut(self, value: Any) -> Stencil:
        if _is_plain(value):
            return lambda queue, vectors, storages: value
        if type(value) is Vector:
            return self._vector(value)
        if isinstance(value, Output):
            return self._output(value)
        if type(value) is tuple:
            return _of_tuple([self.cut(part) for part in value])
        if type(value) is partial and not value.keywords:
            return _applied(partial, self.cut((value.func, *value.args)))
        raise NoStencilError

    def _vector(self, vector: Vector) -> Stencil:
        for place, given in enumerate(self._vectors):
            if given is vector:
                return _of_argument(place)
        region = vector._leaves[0]
        if region.storage not in self._storages:
            self._storages.append(region.storage)
        place, dtype, owns = self._storages.index(region.storage), vector.dtype, hasattr(vector, "_owner")
        shape = region.offset, region.stride, region.length, region.itemsize

        def stencil(queue: Queue, vectors: list[Vector], storages: list[Storage]) -> Vector:
            made = vector_over(DeviceRegion(storages[place], queue, *shape), dtype)
            if owns:
                made._owner = True
            return made

        return stencil

    def _output(self, output: Output) -> Stencil:
        if output._given is None:
            return _applied(Output._around, self.cut((output._made,)))
        return _applied(Output, self.cut((output._given, output._name)))


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if kind is tuple:
        return all(map(_is_plain, value))
    if kind is partial:
        return not value.keywords and _is_plain((value.func, *value.args))
    if kind is FunctionType:
        return not (value.__closure__ or value.__defaults__ or value.__kwdefaults__)
    return kind in (NoneType, bool, int, str, type)


def _of_argument(place: int) -> Stencil:
    return lambda queue, vectors, storages: vectors[place]


def _of_tuple(parts: list[Stencil]) -> Stencil:
    return lambda queue, vectors, storages: tuple([part(queue, vectors, storages) for part in parts])


def _applied(function: Callable[..., Any], arguments: Stencil) -> Stencil:
    return lambda queue, vectors, storages: function(*arguments(queue, vectors, storages))
