"""One call of an algorithm: its queue, the order of its commands, and the memory that they touch."""

from __future__ import annotations

from collections.abc import Hashable
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl.enqueue.plan import OVERWRITES, READS, WRITES
from pycompute.opencl.event import wait_list
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import ELEMENTWISE, STORED, Operand, Range
from pycompute.ranges.captures import rebound_function, relocated_function
from pycompute.ranges.layout import WIDEST_ACCESS
from pycompute.ranges.region import DeviceRegion, HostRegion, Region
from pycompute.ranges.vector import Vector, owner_of, vector_over
from pycompute.runtime.call_context import CallContext
from pycompute.runtime.kernels import tuning
from pycompute.runtime.kernels.loader import Module, Primitive, load
from pycompute.runtime.plans.builder import PlanBuilder
from pycompute.runtime.staging import Staging

if TYPE_CHECKING:
    from pycompute.compiler import Function
    from pycompute.memory.storage import Storage
    from pycompute.opencl import Event, Queue
    from pycompute.opencl.base.hook import Purpose

_BYTE = np.dtype(np.uint8)
# Use flags beside ELEMENTWISE and STORED: what a stored region held before still matters, or is read.
_KEEPS_OLD, _READS_OLD = 4, 8


class Call:
    """Used as `with Call(on, wait_for, inputs, outputs) as call`.

    Bind what is written first (`write`, `update`), then what is read (`read`, `function`), and hand the bound
    ranges to primitives. Binding puts host data on the device, and copies an input that an output overlaps.
    The launches go into a plan. Unless that is being compiled for later calls too, leaving the block runs it,
    and blocks only if host data took part.
    """

    __slots__ = (
        "_builder",
        "_context",
        "_over_host",
        "_scattered",
        "_staging",
        "_stored",
        "_waits",
        "defers",
        "host_only",
        "queue",
    )

    def __init__(
        self, on: Any, wait_for: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...] = ()
    ) -> None:
        self._context = context = on if type(on) is CallContext else CallContext(on)
        home, host = None, False
        for operand in inputs:
            for region in operand._regions:
                if region.queue is None:
                    host |= not region.is_captured
                elif home is None:
                    home = region.queue
        self.host_only = host and home is None
        if context.on is None and home is None:
            home = next((region.queue for out in outputs for region in out._regions if region.queue), None)
        self.queue: Queue = home if context.on is None and home is not None else resolve_queue(context.on)
        self.defers = context.defers
        self._waits: list[Event] = [] if wait_for is None else wait_list(wait_for)
        self._builder = context.builder or PlanBuilder(self.queue)
        self._over_host: list[Storage] = []  # the bound buffers that use host memory
        self._scattered = False  # whether an output is written through a permutation
        self._staging: Staging | None = None
        self._stored: list[DeviceRegion] = []

    def __enter__(self) -> Call:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._context.queue = self.queue
        if kind is not None or self._context.builder is not None or not self._builder.launches:
            return
        self._builder.build_kernels()
        if self._staging is None:
            self._send()
        else:
            self._staging.finish(self._send)

    def _send(self) -> Event:
        self._context.last = event = self._builder.run(self._waits)
        return event

    def write(self, target: Range, fully: bool = True) -> Range:
        """Bind an output. Without `fully`, some of its elements may keep their values."""
        return self._bind_target(target, ELEMENTWISE | STORED | (0 if fully else _KEEPS_OLD), shares=False)

    def update(self, target: Range) -> Range:
        """Bind a range that is read and written. It may share its elements with another such range."""
        if not target._code.readable:
            raise InvalidTypeError("a discard view cannot be read")
        return self._bind_target(target, ELEMENTWISE | STORED | _KEEPS_OLD | _READS_OLD, shares=True)

    def read(self, source: Range, elementwise: bool = False) -> Range:
        """Bind an input. With `elementwise`, element i is read only for output i, before its store."""
        if self._needs_relocation(source):
            source = source._relocated(self._relocate_input, ELEMENTWISE if elementwise else 0)
        self._note_reads(source)
        return source

    def function(self, function: Function) -> Operand:
        """Bind the vectors that a function has captured."""
        if not function._regions:
            return function
        bound = relocated_function(function, self._relocate_input)
        self._note_reads(bound)
        return bound

    def effects(self, function: Function) -> Operand:
        """As `function`, but for one that may store to what it has captured, and so is bound first."""
        regions, use = list(function._regions), STORED | _KEEPS_OLD | _READS_OLD
        writes = function._writes or {}
        for place, is_read in writes.items():
            region = function._regions[place]
            others = [function._regions[other] for other in writes if other != place]
            if (is_read or region.queue is None) and any(map(region.overlaps, others)):
                raise InvalidValueError("two ranges that this function stores to overlap in memory")
            regions[place] = self._on_device(region, use)
            self._claim(regions[place], use)
        for place, region in enumerate(regions):
            if place not in writes:
                regions[place] = self._relocate_input(region, 0)
        bound = rebound_function(function._code, function._args, regions)
        self._note_reads(bound)
        return bound

    def vector(self, length: int, dtype: np.dtype[Any], purpose: Purpose = "temporary") -> Vector:
        """A new vector, bound for reading and writing."""
        return owner_of(self._builder.allocate(length * dtype.itemsize, purpose), self.queue, length, dtype)

    def scratch(self, nbytes: int) -> int:
        """The handle of memory that lasts until the call's commands end."""
        return self._builder.allocate(nbytes, "temporary").handle if nbytes else 0

    def persistent_scratch(self) -> int | None:
        """The handle of the queue's buffer that kernels leave ready for the next, if it has one."""
        return self._builder.persistent_scratch()

    def fault_word(self) -> Any:
        """The handle of the word that a fault sets, or None if none of the kernels so far can fault."""
        return self._builder.fault_handle

    def kernels(
        self, primitive: Primitive, operands: tuple[Operand, ...], options: Hashable = None
    ) -> Kernels:
        """The primitive for bound ranges and functions given in the order of its roles."""
        codes: tuple[Any, ...] = ()
        args: tuple[Any, ...] = ()
        for operand in operands:
            codes += (operand._code,)
            args += operand._args
        is_short = tuning.has_short_shapes(self.queue.device, primitive.table or primitive.name) and all(
            operand._length <= tuning.SHORT_LENGTH for operand in operands if isinstance(operand, Range)
        )
        return Kernels(self, load(self.queue, primitive, codes, options, is_short), args)

    def _bind_target(self, target: Range, use: int, shares: bool) -> Range:
        if type(target) is Vector:
            if self._stored:
                self._refuse_double_store(target._regions[0], shares)
            self._claim(target._regions[0], use, is_whole=hasattr(target, "_owner"))
            return target
        if not target._code.writable:
            raise InvalidTypeError("this view cannot be written to: only zip, permutation and discard can")

        def relocate(region: Region, use: int) -> DeviceRegion:
            if not use & STORED:
                return self._on_device(region, use)
            self._scattered |= not use & ELEMENTWISE
            self._refuse_double_store(region, shares)
            placed = self._on_device(region, use if use & ELEMENTWISE else use | _KEEPS_OLD)
            self._claim(placed, use if use & ELEMENTWISE else use | _KEEPS_OLD)
            return placed

        def separate(region: Region, use: int) -> DeviceRegion:
            # A permutation's indices are an input.
            assert isinstance(region, DeviceRegion)
            if not use & STORED:
                region = self._relocate_input(region, 0)
                self._builder.use(region.storage, READS)
            return region

        return target._relocated(relocate, use)._relocated(separate, use)

    def _claim(self, region: DeviceRegion, use: int, is_whole: bool = False) -> None:
        """`is_whole` says that no other part of the storage is in use."""
        if region.storage.readonly:
            raise InvalidValueError("cannot write to a vector over read-only memory")
        if not self._admit(region.storage):
            raise InvalidValueError(
                "this call writes two buffers over the same host memory: slice one vector"
            )
        if self._aliases_stored(region.storage):
            raise InvalidValueError(
                "this call writes a sub-buffer and a buffer that overlaps it: slice one vector"
            )
        self._stored.append(region)
        storage, flags = region.storage, WRITES | READS * bool(use & _READS_OLD)
        if not use & _KEEPS_OLD and (is_whole or region.length * region.itemsize == storage.nbytes):
            flags |= OVERWRITES
        self._builder.use(storage, flags)

    def _admit(self, storage: Storage) -> bool:
        """False if another bound buffer uses the same host memory, which OpenCL leaves undefined."""
        if storage.root or storage.svm or storage in self._over_host:
            return True
        if any(other.meets(storage.origin, storage.origin + storage.nbytes) for other in self._over_host):
            return False
        self._over_host.append(storage)
        return True

    def _aliases_stored(self, storage: Storage) -> bool:
        """Whether it overlaps a written buffer, and one of the two is a sub-buffer.

        OpenCL leaves a kernel that has both undefined, whichever of their bytes it touches.
        """
        return any(
            other is not storage
            and other.root == storage.root
            and (other.is_sub_buffer or storage.is_sub_buffer)
            and other.meets(storage.origin, storage.origin + storage.nbytes)
            for other in (region.storage for region in self._stored)
        )

    def _refuse_double_store(self, region: Region, shares: bool) -> None:
        for other in self._stored if self._staging is None else (*self._stored, *self._staging.stored):
            if self._clash(region, other, shares):
                raise InvalidValueError("two ranges that this call writes overlap in memory")

    def _clash(self, region: Region, stored: Region, elementwise: bool) -> bool:
        if elementwise and not self._scattered and region.aliases_elementwise(stored):
            return False
        return region.overlaps(stored)

    def _needs_relocation(self, source: Range) -> bool:
        for region in source._regions:
            if region.queue is None or not region.root:  # host data, or a buffer over it
                return True
            for stored in self._stored:
                if stored.root == region.root:
                    return True
        return False

    def _relocate_input(self, region: Region, use: int) -> DeviceRegion:
        placed = self._on_device(region, use)
        if not self._admit(placed.storage) or self._aliases_stored(placed.storage):
            return self._copied(placed)
        for stored in self._stored:
            if self._clash(placed, stored, bool(use & ELEMENTWISE)):
                return self._copied(placed)
        return placed

    def _on_device(self, region: Region, use: int) -> DeviceRegion:
        if isinstance(region, DeviceRegion):
            return region
        assert isinstance(region, HostRegion)
        if self._staging is None:
            self._staging = Staging(self.queue, self._waits, self.defers, self._over_host)
        stored = bool(use & STORED)
        return self._staging.place(region, stored, needs_values=not stored or bool(use & _KEEPS_OLD))

    def _copied(self, region: DeviceRegion) -> DeviceRegion:
        """A copy of the bytes that `region` spans, with the same strides and alignment."""
        low, high = region.extent()
        shift, size = low % WIDEST_ACCESS, high - low
        original = DeviceRegion(region.storage, self.queue, region.offset + low - region.start, 1, size, 1)
        self._builder.use(region.storage, READS)
        copy = self.vector(shift + size, _BYTE)
        upward.copy_range(self, vector_over(original, _BYTE), copy._part(shift, size))
        storage, offset = copy._regions[0].storage, shift + region.start - low
        return DeviceRegion(storage, self.queue, offset, region.stride, region.length, region.itemsize)

    def _note_reads(self, operand: Operand) -> None:
        for region in operand._regions:
            self._builder.use(region.storage, READS)


class Kernels:
    """A primitive with the arguments of its ranges and functions, which every kernel takes first."""

    __slots__ = ("_args", "_call", "module")

    def __init__(self, call: Call, module: Module, args: tuple[Any, ...]) -> None:
        self._call = call
        self._args = args + call._builder.fault_args(call._context.name, module.fault_sites)
        self.module = module

    def launch(self, name: str, groups: int, *args: int, group: int = 0) -> None:
        """Enqueue a kernel after the call's earlier commands. `group` overrides the module's size."""
        group = group or self.module.group
        self._call._builder.launch(self.module.kernels, name, groups * group, group, self._args + args)
