"""What all containers have."""

from __future__ import annotations

import numbers
from abc import ABCMeta
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from pycompute.compiler import element_type
from pycompute.compiler.scalars import as_scalar
from pycompute.containers.fitting import fitted, holds_objects
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, public
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.pickling import opened, sealed
from pycompute.ranges.region import first_queue
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from pycompute.opencl import Queue


class _ContainerType(PublicType, ABCMeta):
    pass


class Container(metaclass=_ContainerType):
    """Subclasses replace the named methods of `collections.abc`, which are slow and outside the policy."""

    # The attributes that are copied and pickled. The first is a vector.
    _FIELDS: ClassVar[tuple[str, ...]]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements; for a map, of the keys."""
        return self._elements().dtype

    @property
    def queue(self) -> Queue:
        """The queue that the container's work runs on."""
        vector: Vector = getattr(self, self._FIELDS[0])
        return vector.queue

    @public
    def to_vector(self) -> Vector:
        """A copy of the elements, in the order of iteration. Does not block."""
        return Vector(self._elements())

    @public
    def copy(self) -> Self:
        """An independent copy on the same queue. Does not block."""
        return self._of(*(Vector(each) if isinstance(each, Vector) else each for each in self._fields()))

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def __len__(self) -> int:
        return len(self._elements())

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_vector())

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self.to_vector())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidValueError("a container is on a device, so an array of it is always a copy")
        return np.asarray(self._elements(), dtype)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} {self.dtype}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return sealed(*self._fields())

    def __setstate__(self, state: Any) -> None:
        with opened(state, self, *[Vector] * len(self._FIELDS)) as vectors:
            common_length(**dict(zip(self._FIELDS, vectors, strict=True)))
            vars(self).update(zip(self._FIELDS, vectors, strict=True))

    def _compared_with_another_kind(self, other: object) -> bool:
        """`==` for a value that is not of the container's kind. Data must not pass for unequal in silence."""
        if not (np.iterable(other) or isinstance(as_scalar(other), numbers.Number | np.generic)):
            return NotImplemented  # type: ignore[no-any-return]
        if isinstance(other, np.ndarray):  # it compares element by element
            return NotImplemented  # type: ignore[no-any-return]
        raise InvalidTypeError(
            f"cannot compare a {type(self).__name__} with a {type(other).__name__}: make a container of it, "
            "or compare to_vector() element by element"
        )

    def _elements(self) -> Range:
        vector: Vector = getattr(self, self._FIELDS[0])
        return vector

    def _places(self) -> list[Any]:
        return [place for each in self._fields() if isinstance(each, Vector) for place in each._places()]

    def _fields(self) -> list[Any]:
        return [getattr(self, name) for name in self._FIELDS]

    @classmethod
    def _of(cls, *fields: Any) -> Self:
        made = object.__new__(cls)
        vars(made).update(zip(cls._FIELDS, fields, strict=True))
        return made


def unwrapped(values: Any) -> Any:
    """A container's elements where they lie, and anything else as it is."""
    return values._elements() if isinstance(values, Container) else values


def collected(values: Any, dtype: DTypeLike | None, on: Any) -> Vector:
    """A new vector of a range, a container or an iterable, whose values must fit `dtype`."""
    values = unwrapped(values)
    if dtype is None:
        return Vector(list(values) if holds_objects(values) else values, on=on)
    if not holds_objects(values):
        values = as_input(values)
    home = first_queue(getattr(values, "_regions", ())) or on
    return Vector(fitted(values, element_type(dtype), resolve_queue(home)), on=on)


def owned(result: Vector) -> Vector:
    """An algorithm's new output, which may be the front of a longer one, as a vector with little waste."""
    result._take_over(result)
    return Vector(result) if result.capacity > 2 * len(result) else result
