"""A vector whose parts stay on the devices of a group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from pycompute.errors import InvalidTypeError, InvalidValueError, UnsupportedError, public
from pycompute.execution.split.blocks import concatenated, on_host
from pycompute.ranges.base import Range, Relocate
from pycompute.ranges.interop.host import host_range
from pycompute.ranges.layout import memory_layouts
from pycompute.ranges.region import Region
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from pycompute.execution.devices.group import DeviceGroup


class Shards(Region):
    """The region of a sharded vector, by which a call finds one inside a view. It overlaps only itself."""

    __slots__ = ("vectors",)
    is_captured = False

    def __init__(self, vectors: list[Vector]) -> None:
        self.vectors = vectors
        self.queue, self.root, self.start = None, id(self), 0
        self.length = sum(map(len, vectors))
        self.stride = self.itemsize = vectors[0].dtype.itemsize

    def places(self) -> list[Any]:
        return [place for vector in self.vectors for place in vector._places()]

    def between(self, start: int, stop: int) -> Iterator[Vector]:
        """The parts of the shards that hold these positions."""
        for vector in self.vectors:
            part = vector[max(start, 0) : max(stop, 0)]
            if len(part):
                yield part
            start, stop = start - len(vector), stop - len(vector)

    def replace_front(self, vectors: list[Vector]) -> None:
        self.vectors = [*vectors, *self.between(sum(map(len, vectors)), self.length)]


class Front(Shards):
    """The first elements of other shards. Like a slice, it reads and writes those of the whole."""

    __slots__ = ("_whole",)

    def __init__(self, whole: Shards, length: int) -> None:
        self._whole, self.length = whole, length
        self.queue, self.root, self.start = None, whole.root, 0
        self.stride = self.itemsize = whole.itemsize

    @property
    def vectors(self) -> list[Vector]:
        return list(self._whole.between(0, self.length)) or [self._whole.vectors[0][:0]]

    @vectors.setter
    def vectors(self, vectors: list[Vector]) -> None:
        self._whole.replace_front(vectors)


class ShardedVector(Range):
    """A range in consecutive parts on the devices of a group, made by `DeviceGroup.shard`.

    Algorithms on it run on that group, and give sharded vectors. A view of one needs `on=group`.
    """

    __slots__ = ("_target",)

    _regions: tuple[Shards]
    _makes: ShardedVector

    def __init__(self, group: DeviceGroup, shards: Shards) -> None:
        self._target = group
        self._code = memory_layouts(shards.vectors[0].dtype, False)[1]
        self._args, self._regions = (0, 0), (shards,)
        self._length = shards.length

    @property
    def shards(self) -> tuple[Vector, ...]:
        """The parts, in order. An algorithm that writes this vector replaces them with new ones."""
        return tuple(self._regions[0].vectors)

    @public
    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host. Blocks."""
        return concatenated([on_host(shard) for shard in self.shards])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidValueError("a sharded vector is on devices, so an array of it is always a copy")
        return np.asarray(self.to_numpy(), dtype)

    __arrow_c_array__, __arrow_array__ = Vector.__arrow_c_array__, Vector.__arrow_array__
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        if other is None:
            return False
        raise InvalidTypeError("a sharded vector has no operators: use pc.transform, or its to_numpy()")

    def __copy__(self) -> ShardedVector:
        return self._target.shard(self)

    def __bool__(self) -> NoReturn:
        raise InvalidValueError("a sharded vector has no truth value: use len(v), pc.any_of or pc.all_of")

    def __repr__(self) -> str:
        return f"<{self._length} {self.dtype} in shards of {[len(shard) for shard in self.shards]}>"

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        """A slice of one shard if that holds it all, and else a read-only copy on the host."""
        if step != 1:
            raise UnsupportedError("a sharded vector cannot be sliced with a step: slice its shards")
        parts = list(self._regions[0].between(start, start + length)) or [self.shards[0][:0]]
        if len(parts) == 1:
            return parts[0]
        array = concatenated([on_host(part) for part in parts])
        array.flags.writeable = False
        return host_range(array)

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        raise UnsupportedError(
            "this call would use a sharded vector on one device: pass its group as on=, or use its to_numpy()"
        )
