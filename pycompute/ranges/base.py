"""What every range has, whether it is a vector, a view or host data."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, cast

import numpy as np

from pycompute.compiler.symbolic import SYMBOLIC, Size
from pycompute.errors import InvalidIndexError, InvalidTypeError, InvalidValueError
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.ranges.layout import Layout
from pycompute.ranges.region import DeviceRegion, Region

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage
    from pycompute.opencl import Queue

MAX_LENGTH = 1 << 62

# How a region is used, as flags: element i is touched for position i alone; a store lands in it.
ELEMENTWISE = 1
STORED = 2

Relocate: TypeAlias = Callable[[Region, int], DeviceRegion]


class Operand(Protocol):
    """A range or a bound function: what is compiled, the kernel arguments, and the memory behind them."""

    @property
    def _code(self) -> Any: ...
    @property
    def _args(self) -> tuple[Any, ...]: ...
    @property
    def _regions(self) -> tuple[Any, ...]: ...


class Range:
    __slots__ = ("_args", "_code", "_length", "_regions")

    _args: tuple[Any, ...]
    _code: Layout
    _regions: tuple[Any, ...]
    _length: int
    _makes: Any  # for type checkers alone: the kind of range that an algorithm makes from this one
    _depth = 0

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type."""
        return self._code.dtype

    def __len__(self) -> int:
        return self._length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        """`length` elements from `start`, with no copy. The caller has checked the bounds."""
        raise NotImplementedError

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        """The same range over the regions that `relocate` gives for its own."""
        return self

    def _places(self) -> list[tuple[Storage, Queue]]:
        """The device memory behind it, for `wait_for=`."""
        return [place for region in self._regions for place in region.places()]

    def _place(self, index: Any) -> int:
        """The position of a Python index."""
        if isinstance(index, Range | list | np.ndarray) and not is_one_value(index, self.dtype):
            raise InvalidTypeError(
                "an index is one integer or a slice. For a mask use pc.copy_if(v, mask=) or pc.replace_if, "
                "and for a range of positions pc.gather or pc.scatter"
            )
        place = as_integer(index, "an index")
        if not -self._length <= place < self._length:
            raise InvalidIndexError(f"index {place} is out of range for {self._length} elements")
        return place % self._length

    def _slice_bounds(self, key: slice) -> tuple[int, int, int]:
        """The arguments of `_part` for a Python slice."""
        places = slice_range(key, self._length)
        length = len(places)
        return places.start if length else 0, length, places.step if length > 1 else 1


class ShapedData:
    """What the layers below `pc.Array` know of it."""

    __slots__ = ()

    @property
    def ndim(self) -> int:
        raise NotImplementedError

    def _places(self: Any) -> list[tuple[Storage, Queue]]:
        """The device memory behind the array, for `wait_for=`. An expression is computed now."""
        place = self._place
        return [(place.storage, place.queue)]

    def _as_vector(self) -> Any:
        """The vector over the memory of an array of one dimension."""
        raise NotImplementedError


def as_integer(value: Any, name: str) -> int:
    try:
        if type(value) in SYMBOLIC:
            return cast(int, value if type(value) is Size else value.as_size())
        return operator.index(value)
    except TypeError:
        raise InvalidTypeError(f"{name} must be an integer, not {type(value).__name__}") from None


def as_length(value: Any, name: str = "the length") -> int:
    length = as_integer(value, name)
    if not 0 <= length <= MAX_LENGTH:
        raise InvalidValueError(f"{name} must be between 0 and 2**62, not {length}")
    return length


def slice_range(key: slice, extent: int) -> range:
    """The positions that a slice selects from `extent` elements."""
    try:
        return range(*key.indices(extent))
    except TypeError as error:
        raise InvalidTypeError(f"cannot slice with {key!r}: {error}") from None
    except ValueError as error:
        raise InvalidValueError(f"cannot slice with {key!r}: {error}") from None


def common_length(**ranges: Range) -> int:
    """The length that all ranges must share. The keywords are their names in the error message."""
    first, *others = [part._length for part in ranges.values()]
    if any(other != first for other in others):
        found = ", ".join(f"{name} has {part._length}" for name, part in ranges.items())
        raise InvalidValueError(f"the lengths must be equal, but {found}")
    return first


def is_one_value(values: Any, dtype: np.dtype[Any]) -> bool:
    if isinstance(values, str | np.generic) or (isinstance(values, tuple) and dtype.kind == "V"):
        return True
    if isinstance(values, np.ndarray) or is_pyopencl(values, "Array", "pyopencl.array"):
        return not values.shape
    return not (hasattr(values, "__len__") or hasattr(values, "__iter__"))
