"""Several devices as one target."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from pycompute.errors import InvalidValueError, PublicType, UnsupportedError, public
from pycompute.execution.declarations import SPLITTABLE
from pycompute.execution.devices.group_runner import GroupRunner, cut
from pycompute.execution.devices.sharded import ShardedVector, Shards
from pycompute.execution.devices.user_kernel import launch
from pycompute.execution.split.blocks import blaming, owned
from pycompute.opencl import Context, Device, Queue
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.event import wait_on_host
from pycompute.opencl.target import Target, resolve_queue
from pycompute.ranges.base import as_integer
from pycompute.ranges.interop.adopt import as_input
from pycompute.runtime.call_context import CallContext

_LEAST_MEMORY = 1 << 20
# While one queue of a device computes, the other moves a block in or out.
_QUEUES_PER_DEVICE = 2
_SPEEDS_KEPT = 256
# Every device gets at least this share, or it could never be measured as faster again.
_LEAST_SHARE = 0.01


class DeviceGroup(Target, metaclass=PublicType):
    """Devices that share the work of each call that has the group as `on=`.

    `devices` is a device, a queue or a context, or a list of them, of any platforms. A context stands for all
    its devices. `memory` limits the bytes that a call takes on each device, and is half of the free memory by
    default; data that needs more is streamed. `progress` draws a bar on standard error.

    Every call on a group blocks. If a device fails, the error names it and the inputs are unchanged.
    """

    def __init__(self, devices: Any, *, memory: int | None = None, progress: bool = False) -> None:
        listed = devices if isinstance(devices, list | tuple) else [devices]
        places = [place for each in listed for place in _places(each)]
        if not places:
            raise InvalidValueError("a DeviceGroup needs at least one device")
        self._memory = None if memory is None else as_integer(memory, "memory")
        if self._memory is not None and self._memory < _LEAST_MEMORY:
            raise InvalidValueError(f"memory is in bytes and must be at least 2**20, not {memory}")
        self._progress = bool(progress)
        self._queues = [
            [Queue(context, device) for _ in range(_QUEUES_PER_DEVICE)] for context, device in places
        ]
        self._alike = len({device._identity for _, device in places}) == 1
        self._fixed = _normalised([device.max_compute_units for _, device in places])
        self._measured: dict[Hashable, list[float]] = {}

    @property
    def devices(self) -> list[Device]:
        """The devices, in the order of their parts."""
        return [own[0].device._clone() for own in self._queues]

    @public
    def shard(self, x: Any) -> ShardedVector:
        """A copy of a range that stays on the devices, split by their numbers of compute units. Blocks."""
        source, shards = as_input(x), []
        for member, start, stop in cut(len(source), self._fixed, rounds=1):
            queue = self._queues[member][0]
            with blaming(queue):
                shards.append(owned(source._part(start, stop - start), queue))
                queue.finish()
        return ShardedVector(self, Shards(shards))

    @public
    def launch(self, source: str, name: str, *args: Any, options: str = "", wait_for: Any = None) -> None:
        """Run the element-wise kernel `name` of an OpenCL C program, with one work-item for each element.

        Each pointer parameter takes a range, all of one length, and sees only its device's part, which
        `get_global_id(0)` indexes. Those that are not `const` are written back. Blocks, and needs memory for
        a copy of each range.

        Pass `views.counting(n)` to give the kernel positions in the whole range.
        """
        wait_on_host(wait_for)
        queues = [own[0] for own in self._queues]
        launch(GroupRunner(self, name, (source, name)), queues, source, name, options, args)

    def __repr__(self) -> str:
        return f"DeviceGroup({self.devices})"

    def _run(
        self,
        algorithm: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        context: CallContext,
    ) -> Any:
        name = algorithm.__name__
        declared = SPLITTABLE.get(name)
        if declared is None:
            raise UnsupportedError(
                f"{name} cannot be split into parts, so run it on one device. These can: "
                + ", ".join(sorted(SPLITTABLE))
            )
        arguments = declared.named_arguments(args, kwargs)
        wait_on_host(arguments.pop("wait_for"))
        work: tuple[Any, ...] = (
            name,
            *[getattr(value, "__code__", type(value)) for value in arguments.values()],
        )
        return declared.run_split(GroupRunner(self, name, work), arguments)

    def _memory_of(self, queue: Queue) -> int:
        """The bytes that a call may take on a queue's device."""
        with blaming(queue):
            return self._memory or free_memory(queue) // 2

    def _shares(self, work: Hashable) -> list[float]:
        return self._measured.get(work, self._fixed)

    def _note_speeds(self, work: Hashable, speeds: Any) -> None:
        """Move halfway to the shares that would have had all devices end together."""
        blend = np.add(self._shares(work), _normalised(speeds)) / 2
        if len(self._measured) >= _SPEEDS_KEPT:
            self._measured.clear()
        self._measured[work] = _normalised(np.maximum(blend, _LEAST_SHARE))


def free_memory(queue: Queue) -> int:
    """The device's memory, minus what our vectors hold. OpenCL does not tell what others use."""
    return queue.device.global_mem_size - queue.context.pool._in_use


def _places(place: Any) -> list[tuple[Context, Device]]:
    if place is None:
        raise InvalidValueError("a DeviceGroup takes devices, queues and contexts, not None")
    queue = resolve_queue(place)
    whole = isinstance(place, Context) or is_pyopencl(place, "Context")
    return [(queue.context, device) for device in (queue.context.devices if whole else [queue.device])]


def _normalised(weights: Sequence[float] | Any) -> list[float]:
    total = sum(weights)
    return [float(weight / total) for weight in weights]
