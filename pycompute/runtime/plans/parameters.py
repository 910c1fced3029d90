"""A call's arguments, with symbolic values in place of what csrc/lookup.c has put into its frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from pycompute._native import register
from pycompute.compiler.frontend.captures import Capturing, collect_captures
from pycompute.compiler.symbolic import NoPlanError, Parameter, PlanProgram, Size, pinned
from pycompute.memory.storage import Storage
from pycompute.opencl import Queue
from pycompute.opencl.enqueue.plan import Place
from pycompute.ranges.base import Range
from pycompute.ranges.captures import rebound_function
from pycompute.ranges.computed import Computed
from pycompute.ranges.interop.adopt import adopt_range
from pycompute.ranges.lazy import Cast, Counting, Permuted, Transformed, Uniform, Zipped
from pycompute.ranges.region import DeviceRegion
from pycompute.ranges.shaped import Shaped
from pycompute.ranges.vector import Vector

# The first objects of a frame: the call's queue, and that of its vectors.
QUEUE, HOME = range(2)
# Algorithms treat the numbers under these names symbolically, and each in a tuple named `numbers`.
# A plan holds for one value of any other.
_SYMBOLIC_NAMES = frozenset(
    {"value", "values", "init", "old", "new", "start", "n", "k", "middle", "left", "right"}
)


class SymbolicStorage:
    """The storage at an index of the frame.

    A root is only compared with other roots and with zero, and the plan's key records both.
    """

    __slots__ = ("handle", "index", "is_sub_buffer", "nbytes", "origin", "readonly", "root", "svm")
    meets = Storage.meets

    def __init__(self, index: int, nbytes: Any, origin: Any = 0, given: Storage | None = None) -> None:
        self.index, self.nbytes, self.origin = index, nbytes, origin
        self.handle = Place.of(Place.HANDLE, index)
        self.root = -1 - index if given is None else given.root
        self.svm, self.readonly = (False, False) if given is None else (given.svm, given.readonly)
        self.is_sub_buffer = given is not None and given.is_sub_buffer


class _ForeignVector(Vector):
    """Stands for a pyopencl array, whose slice would have to be pyopencl's too."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> NoReturn:
        raise NoPlanError


class Parameters:
    """Takes the frame's values in the order in which csrc/lookup.c added them."""

    def __init__(self, registers: Sequence[int], objects: list[Any], storages: list[Storage]) -> None:
        self.queue: Queue = objects[QUEUE]
        self.home: Queue = objects[HOME]
        self.program = program = PlanProgram(len(registers), len(objects))
        self.storages: list[SymbolicStorage] = []
        # By id: each symbolic range, and the place of the argument that it stands for.
        self.mentions: dict[int, tuple[Range, Parameter]] = {}
        self._given = storages
        self._sizes: Iterator[Any] = (Size(program, index, value) for index, value in enumerate(registers))
        self._objects = (Parameter(program, index, objects[index]) for index in range(HOME + 1, len(objects)))
        self._regions: dict[int, DeviceRegion] = {}

    def arguments(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The call's arguments, without `on` and `wait_for`."""
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        args = (
            tuple(self._value(value, name) for value, name in zip(args, names, strict=False))
            + args[len(names) :]
        )
        named = {
            name: self._value(value, name) for name, value in kwargs.items() if name not in ("on", "wait_for")
        }
        # Another thread may have changed what a function captures.
        if next(self._sizes, None) is not None or next(self._objects, None) is not None:
            raise NoPlanError
        return args, named

    def _value(self, value: Any, name: str = "") -> Any:
        if value is None or type(value) in (bool, str, np.ufunc):
            return value
        if type(value) is tuple:
            return tuple(
                self._value(each, "value" if name in ("numbers", "extents") else "") for each in value
            )
        if isinstance(value, Range) or adopt_range(value) is not None:
            return self._range()
        variables: list[Any] = []
        collect_captures(value, [], variables)
        if len(variables) == 1 and variables[0] is value:
            return next(self._objects) if name in _SYMBOLIC_NAMES else pinned(next(self._objects))
        captures = [self._range() if isinstance(each, Range) else next(self._objects) for each in variables]
        return Capturing(value, captures) if captures or type(value) in (FunctionType, partial) else value

    def _range(self) -> Range:
        given, real, length = next(self._objects), next(self._objects).value, next(self._sizes)
        args = tuple(next(self._objects if type(arg) is bytes else self._sizes) for arg in real._args)
        symbolic = _rebuilt(real, args, tuple(map(self._region, real._regions)), length)
        if given.value is not real:
            symbolic.__class__ = _ForeignVector
        elif isinstance(symbolic, Vector) and hasattr(real, "_owner"):
            symbolic._owner = True
        self.mentions[id(symbolic)] = symbolic, given
        return symbolic

    def _region(self, real: DeviceRegion) -> DeviceRegion:
        origin, nbytes, offset, stride, length = (next(self._sizes) for _ in range(5))
        index = self._given.index(real.storage)
        if index == len(self.storages):
            self.storages.append(SymbolicStorage(index, nbytes, origin, real.storage))
        storage: Any = self.storages[index]
        region = DeviceRegion(storage, real.queue, offset, stride, length, real.itemsize)
        return self._regions.setdefault(id(real), region)


def _rebuilt(real: Range, args: tuple[Any, ...], regions: tuple[Any, ...], length: Any) -> Range:
    """A range like `real`, made of these arguments and regions."""
    if isinstance(real, Vector):
        vector, (region,) = object.__new__(Vector), regions
        vector._code, vector._regions, vector._length = real._code, (region,), region.length
        vector._args = (region.storage.handle, region.offset, region.stride)[: len(args)]
        return vector
    if type(real) in (Uniform, Counting):
        return type(real)(real._code, args, length)  # type: ignore[call-arg]
    if type(real) is Shaped:
        return Shaped(real._code, regions[0], args[2:], length)
    if isinstance(real, Zipped | Computed):
        members = []
        for member in real._members:
            members.append(
                _rebuilt(member, args[: len(member._args)], regions[: len(member._regions)], length)
            )
            args, regions = args[len(member._args) :], regions[len(member._regions) :]
        return real._over(members, length) if isinstance(real, Computed) else Zipped(*members)
    if not isinstance(real, Cast | Transformed | Permuted):
        raise NoPlanError
    count, region_count = len(real._inner._args), len(real._inner._regions)
    inner = _rebuilt(
        real._inner, args[:count], regions[:region_count], args[count] if type(real) is Permuted else length
    )
    if isinstance(real, Cast):
        return Cast(inner, real.dtype, real._code.writable)
    if isinstance(real, Transformed):
        return Transformed(
            inner, rebound_function(real._function._code, args[count:], regions[region_count:])
        )
    return Permuted(
        inner,
        _rebuilt(real._indices, args[count + 1 :], regions[region_count:], length),
        real._code.is_checked,
    )


register(collect_captures=collect_captures, range_type=Range)
