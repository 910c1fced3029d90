"""Where the blocks of a result go. Nothing that the call reads is changed before every block is done."""

from __future__ import annotations

import tempfile
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.creation import new_copy
from pycompute.algorithms.elementwise import store
from pycompute.compiler.dtypes import DType
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.execution.devices.sharded import Front, ShardedVector, Shards
from pycompute.ranges.base import Range
from pycompute.ranges.interop.host import HostRange, host_range
from pycompute.ranges.interop.sequences import require_fitting_times
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.region import HostRegion, Region, first_queue, require_disjoint
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import DiscardLayout
from pycompute.runtime.outputs import Output

if TYPE_CHECKING:
    from pycompute.execution.devices.group import DeviceGroup


def scratch(length: int, dtype: DType, regions: list[Region]) -> np.ndarray[Any, Any]:
    """Host memory for a call on `regions`. Data in a mapped file may not fit in RAM, so it gets a file."""
    if not length or not any(map(_is_mapped, regions)):
        return np.empty(length, dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=length))


def _is_mapped(region: Region) -> bool:
    owner: Any = region.array if isinstance(region, HostRegion) else None
    while isinstance(owner, np.ndarray) and not isinstance(owner, np.memmap):
        owner = owner.base
    return isinstance(owner, np.memmap)


def download(vector: Vector, array: np.ndarray[Any, Any]) -> None:
    target = host_range(array)
    if array.dtype == vector.dtype and array.flags.c_contiguous and not target._regions[0].skips_fields():
        region = vector._regions[0]
        region.storage.download(region.queue, array, region.offset, [])
    else:
        _assign(target, vector.to_numpy())


class Sink:
    """One result of at most `most` elements, in the user's `out` or in a range of the inputs' kind."""

    def __init__(
        self, group: DeviceGroup, out: Any, dtype: DType, most: int, exact: bool, inputs: list[Region]
    ) -> None:
        self._group, self._dtype, self._output = group, dtype, Output(out)
        self._target = target = self._output._range
        self._home = first_queue(inputs)
        self._shards: dict[int, Vector] = {}
        self._array: np.ndarray[Any, Any] | None = None
        self._staged = False
        if target is None:
            if inputs and not any(isinstance(region, Shards) for region in inputs):
                self._array = np.empty(most, dtype)
            return
        _require_writable(target)
        self._output._converting(target, dtype)
        if exact:
            self._output._require_room(most)
        # An `out` that proves too short must be left as it was.
        roomy = _is_array(target) and len(target) >= most
        if roomy and not any(target._regions[0].overlaps(region) for region in inputs):
            self._array = target._regions[0].array
        elif not isinstance(target, ShardedVector):
            self._array, self._staged = scratch(most, dtype, [*inputs, *target._regions]), True

    def write(self, block: int, start: int, values: Any) -> None:
        """Take a vector or an array. Many threads may call this. Too short an `out` is found at the end."""
        if self._array is None:
            dtype = self._dtype if self._target is None else self._target.dtype
            if not isinstance(values, Vector):
                values = new_copy(values, dtype, self._group._queues[0][0])
            self._shards[block] = values if values.dtype == dtype else new_copy(values, dtype, None)
        elif start + len(values) <= len(self._array):
            place = self._array[start : start + len(values)]
            if isinstance(values, Vector):
                download(values, place)
            else:
                _assign(host_range(place), values)

    def check(self, length: int) -> None:
        if self._target is not None:
            self._output._require_room(length)

    def commit(self, length: int) -> Any:
        target = self._target
        if self._array is None:
            shards = [self._shards[block] for block in sorted(self._shards)]
            if target is None:
                return ShardedVector(self._group, Shards(shards))
            whole = target._regions[0]
            whole.replace_front(shards)
            return target if length == len(target) else ShardedVector(self._group, Front(whole, length))
        if target is None:
            made = self._array if length == len(self._array) else self._array[:length]
            return made if self._home is None else new_copy(made, None, self._home)
        if self._staged:
            _assign(target, self._array[:length])
        return self._output.result(length)


def require_separate(sinks: list[Sink], may_be_same: bool) -> None:
    regions = [region for sink in sinks if sink._target is not None for region in _written(sink._target)]
    require_disjoint(regions, may_be_same)


def _written(target: Range) -> list[Region]:
    if isinstance(target, Zipped):
        return [region for member in target._members for region in _written(member)]
    return list(target._regions) if isinstance(target, HostRange | Vector | ShardedVector) else []


def _is_array(target: Range) -> bool:
    return type(target) is HostRange and target._regions[0].source is None


def _require_writable(target: Range) -> None:
    if not target._code.writable:
        raise InvalidTypeError("this view cannot be written to: only zip, permutation and discard can")
    if type(target) is HostRange:
        target._regions[0].prepare_for_writing()
    if isinstance(target, Vector) and target._regions[0].storage.readonly:
        raise InvalidValueError("cannot write to a vector over read-only memory")
    for member in target._members if isinstance(target, Zipped) else ():
        _require_writable(member)


def _assign(target: Range, values: np.ndarray[Any, Any]) -> None:
    """Write the front of any range. Host arrays are written with no device, which they may not fit."""
    if type(target) is HostRange:
        front = target._part(0, len(values))._regions[0]
        require_fitting_times(values, front.array.dtype)
        front.array[...] = values
        front.update_source()
    elif isinstance(target, Zipped):
        for member, name in zip(target._members, values.dtype.names or (), strict=True):
            _assign(member, values[name])
    elif isinstance(target, ShardedVector):
        for part in target._regions[0].between(0, len(values)):
            _assign(part, values[: len(part)])
            values = values[len(part) :]
    elif not isinstance(target._code, DiscardLayout):
        store(host_range(values), target._part(0, len(values)), None, None)
