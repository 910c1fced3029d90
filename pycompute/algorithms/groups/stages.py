"""The frame of a call that reads from the device between its plans."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pycompute.compiler.dtypes import DType
from pycompute.errors import OutOfMemoryError, UnsupportedError
from pycompute.opencl import Queue
from pycompute.opencl.base.hook import is_recording
from pycompute.opencl.event import wait_on_host
from pycompute.ranges.base import Range
from pycompute.ranges.region import DeviceRegion, HostRegion, Region
from pycompute.ranges.vector import Vector, allocate
from pycompute.runtime.call import Call
from pycompute.runtime.staging import Staging

# A sum of counts stops here, so that it cannot wrap.
LONGEST = (1 << 62) - 1


class Stages:
    """Puts a call's `inputs` on its queue once, for all the algorithms that it then calls with `on=queue`.

    Unlike calls with the outer call's context, those have plans of their own.
    """

    def __init__(self, name: str, on: Any, wait_for: Any, *inputs: Range) -> None:
        if is_recording():
            raise UnsupportedError(
                f"a graph cannot record {name}, which chooses its launches from the data. Call it outside "
                "the graph, or sort the keys and use the algorithms for sorted ranges"
            )
        call = Call(on, None, inputs)
        self.queue: Queue = call.queue
        self._name, self._context, self._to_host = name, on, call.host_only
        self._staging: Staging | None = None
        wait_on_host(wait_for)
        self.inputs = [
            each._relocated(self._place, 0) if any(part.queue is None for part in each._regions) else each
            for each in inputs
        ]

    def _place(self, region: Region, use: int) -> DeviceRegion:
        if isinstance(region, DeviceRegion):
            return region
        assert isinstance(region, HostRegion)
        self._staging = self._staging or Staging(self.queue, [])
        return self._staging.place(region, stored=False, needs_values=True)

    def allocate(self, length: int, dtypes: Sequence[DType]) -> list[Vector]:
        """Results whose length the data has set."""
        nbytes = length * sum(dtype.itemsize for dtype in dtypes)
        try:
            if nbytes <= self.queue.device.global_mem_size:
                return [allocate(self.queue, length, dtype) for dtype in dtypes]
        except OutOfMemoryError:
            pass
        raise OutOfMemoryError(
            f"the result of {self._name} would have {'at least ' * (length >= LONGEST)}{length:,} rows and "
            f"take {nbytes:,} bytes, for which {self.queue.device.name} has no room"
        )

    def finish(self, results: Any) -> Any:
        """A vector or nested tuples of them, as arrays if all inputs were host data."""
        self._context.queue = self.queue
        if self._staging is None:
            return results
        if self._to_host:
            return _downloaded(results)
        self.queue.finish()  # kernels may be reading the host data where it lies
        return results


def _downloaded(results: Any) -> Any:
    return tuple(map(_downloaded, results)) if isinstance(results, tuple) else results.to_numpy()
