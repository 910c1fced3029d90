"""Inputs and outputs of the host's algorithms. They pass the same checks as on a device."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycompute.compiler.dtypes import DType
from pycompute.errors import UnsupportedError
from pycompute.execution.host.functions import evaluate
from pycompute.execution.synced.vector import SyncedVector
from pycompute.opencl.base.interrupts import run_to_completion
from pycompute.ranges.interop.adopt import as_range
from pycompute.ranges.interop.host import HostRange
from pycompute.ranges.makers import bind_over
from pycompute.ranges.region import HostRegion, require_disjoint
from pycompute.runtime.outputs import Output


class Data:
    """A range of real numbers or bools in host memory. `values` has them in native byte order."""

    __slots__ = ("given", "range", "region", "values")

    def __init__(self, given: Any) -> None:
        self.given = given
        if isinstance(given, SyncedVector):
            with given.host(write=False) as array:
                given = array
        self.range = found = as_range(given)
        if type(found) is not HostRange:
            raise UnsupportedError(
                f'"host" takes arrays, lists, buffers and SyncedVectors, not a {type(given).__name__}: '
                "pass np.asarray of it"
            )
        self.region: HostRegion = found._regions[0]
        if self.region.dtype.kind not in "biuf":
            raise UnsupportedError(f'"host" takes real numbers and bools, not {self.region.dtype}')
        self.values: NDArray[Any] = self.region.array.astype(self.region.dtype, copy=False)

    def mapped(self, f: Any, result: DType | None = None) -> NDArray[Any]:
        """`f` of each element. It may be `values` itself."""
        return evaluate(bind_over(self.range, f, result), self.values)

    def require_writable(self) -> None:
        if isinstance(self.given, SyncedVector):
            self.given.host()
        else:
            self.region.prepare_for_writing()

    def write(self, values: NDArray[Any]) -> None:
        """Set the first elements."""
        length = len(values)
        if isinstance(self.given, SyncedVector):
            with self.given.host() as array:
                np.copyto(array[:length], values, casting="unsafe")
        else:
            np.copyto(self.region.array[:length], values, casting="unsafe")
            if self.region.source is not None:
                self.range._part(0, length)._regions[0].update_source()


def write_all(*writes: tuple[Data, NDArray[Any]]) -> None:
    """Set the front of each target. After a refusal or Ctrl-C, all are written or none is."""
    for target, _ in writes:
        target.require_writable()
    # After Ctrl-C the writes are repeated, so their values must not alias their targets.
    safe = [
        (target, values.copy() if np.may_share_memory(values, target.region.array) else values)
        for target, values in writes
    ]

    def write() -> None:
        for target, values in safe:
            target.write(values)

    run_to_completion(write)


def require_separate(first: Data, second: Data, may_be_same: bool = False) -> None:
    first.require_writable()
    second.require_writable()
    require_disjoint((first.region, second.region), may_be_same)


def delivered(values: NDArray[Any], out: Any) -> Any:
    """What an algorithm returns for new `values`: themselves, or the part of `out` that now holds them."""
    if out is None:
        return values
    output = Output(out)
    write_all((_target(output, values), values))
    return output.result(len(values))


def delivered_pair(values: tuple[NDArray[Any], NDArray[Any]], outputs: tuple[Output, Output]) -> Any:
    """As `delivered`, but neither is written unless both can be."""
    pairs = list(zip(outputs, values, strict=True))
    targets = [(_target(output, part), part) for output, part in pairs if output._given is not None]
    if len(targets) == 2:
        require_separate(targets[0][0], targets[1][0])
    write_all(*targets)
    return tuple(part if output._given is None else output.result(len(part)) for output, part in pairs)


def _target(output: Output, values: NDArray[Any]) -> Data:
    target = Data(output._given)
    output._require_room(len(values))
    output._converting(target.range, values.dtype)
    return target
