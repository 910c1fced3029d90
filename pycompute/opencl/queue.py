"""Command queues."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pycompute import upward
from pycompute._native import ffi, lib
from pycompute.errors import Error, Status, public
from pycompute.errors.user_calls import observers
from pycompute.opencl.base import hook, lifetime, waiting
from pycompute.opencl.base.calls import NULL, address, call, create
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number
from pycompute.opencl.base.memory import other_context
from pycompute.opencl.context import Context, NoContext
from pycompute.opencl.device import Device
from pycompute.opencl.enqueue import images, rectangles, transfers
from pycompute.opencl.event import Event, WaitFor, wait_list

if TYPE_CHECKING:
    from pycompute.memory.hazards import Hazard, Unseen
    from pycompute.opencl.buffer import Buffer

_OUT_OF_ORDER = lib.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE


class Queue(Handle):
    """Runs commands on one device of a context, by default its first.

    `profiling` gives events their times. With `out_of_order`, only `wait_for=` and barriers order commands
    on buffers; vectors order themselves.
    """

    _C_TYPE = "cl_command_queue"
    _INVALID = Status.INVALID_COMMAND_QUEUE
    _PREFIX = "CL_QUEUE_"
    _PYOPENCL = "CommandQueue"
    _QUERY = lib.clGetCommandQueueInfo
    _RETAIN = lib.clRetainCommandQueue
    _RELEASE = lib.clReleaseCommandQueue

    __slots__ = (
        "_context_ptr", "_fault_words", "_hazards", "_host_slots", "_plans", "_scratch", "_state",
        "_unseen_faults", "context", "device",
    )  # fmt: skip
    context: Context
    device: Device

    properties = Info(number)
    reference_count = Info(number)

    def __init__(
        self,
        context: Context,
        device: Device | None = None,
        *,
        profiling: bool = False,
        out_of_order: bool = False,
    ) -> None:
        context = Context._coerce(context)
        device = context._member(device)
        if out_of_order:
            device._require("out_of_order")
        bits = (lib.CL_QUEUE_PROFILING_ENABLE if profiling else 0) | (_OUT_OF_ORDER if out_of_order else 0)
        handles = context.native_handle, device.native_handle
        if device._version >= (2, 0):
            properties = [lib.CL_QUEUE_PROPERTIES, bits, 0] if bits else NULL
            self._ptr = create(lib.clCreateCommandQueueWithProperties, *handles, properties)
        else:
            self._ptr = create(lib.clCreateCommandQueue, *handles, bits)
        self._settle(context._clone(), device._clone(), not out_of_order)

    def _describe(self) -> None:
        context = Context._share(number(self._query(lib.CL_QUEUE_CONTEXT)))
        device = Device._share(number(self._query(lib.CL_QUEUE_DEVICE)))
        self._settle(context, device, not self.properties & _OUT_OF_ORDER)

    def _settle(self, context: Context, device: Device, in_order: bool) -> None:
        self.context, self.device = context, device
        self._context_ptr = self._runs_in = context._ptr
        self._use_state(context._shared.states.setdefault(device._ptr, upward.DeviceState()))
        self._hazards: deque[Hazard] = deque()  # hazards of calls that may be pending, oldest first
        self._unseen_faults: dict[str, Unseen] = {}  # by message
        self._in_order = in_order
        lifetime.queues[id(self)] = self

    def _use_state(self, state: "upward.DeviceState") -> None:
        self._state, self._plans, self._fault_words = state, state.plans, state.fault_words
        self._host_slots = state.host_slots
        self._scratch: Buffer | None = None

    def _enqueue(
        self, function: Any, args: Sequence[object], waits: list[Event], keep: object = None
    ) -> Event:
        """Enqueue any command but a launch or a marker. `keep` stays alive until it has ended."""
        if observers:
            return hook.current().command(self, function, args, waits, keep)
        return self._send(function, args, waits, keep)

    def _send(self, function: Any, args: Sequence[object], waits: list[Event], keep: object = None) -> Event:
        handles = [self._awaitable(event) for event in waits] if waits else NULL
        out = ffi.new("cl_event *")
        try:
            call(function, self.native_handle, *args, len(waits), handles, out)
            event = Event._own(address(out[0]))
            if keep is not None:
                lifetime.keep_until(event._ptr, keep)
        except BaseException:
            if keep is not None and out[0]:  # Ctrl-C came with the command enqueued
                self._hold_until_idle(keep)
            raise
        return event

    def _awaitable(self, event: Event) -> Any:
        """The event's handle, checked and flushed: another driver's may crash, an unflushed one hang."""
        if lib.pc_event_context(event.int_ptr) not in (self._context_ptr, 0):
            raise other_context("an event in wait_for")
        lib.pc_flush_event(event._ptr)
        return event.native_handle

    def _marker(self, waits: list[Event]) -> Event:
        if self.device._version >= (1, 2):
            return self._send(lib.clEnqueueMarkerWithWaitList, (), waits)
        return self._send(_old_marker, (), waits)

    def _let_go(self) -> None:
        self.context = NoContext(self)
        self._use_state(upward.DeviceState())

    def _end(self) -> Event:
        return self._marker([])

    def _flush(self) -> None:
        if self._ptr:  # releasing a queue flushes it
            call(lib.clFlush, self.native_handle)

    def _hold_until_idle(self, owner: object) -> None:
        """Keep `owner` alive until all commands so far have ended. For finalisers, so it never raises."""
        try:
            event = self._marker([])
        except Error:
            # After exit has begun, what was enqueued has ended or is held already.
            if not lifetime.exiting and lib.pc_finish(self._ptr):
                lifetime.keep_for_good(owner)
        else:
            lifetime.keep_until(event._ptr, owner)
            lib.pc_flush_event(event._ptr)

    @public
    def marker(self, *, wait_for: WaitFor = None) -> Event:
        """An event that ends after `wait_for`, or with none after all commands so far. Does not block."""
        return self._marker(wait_list(wait_for))

    @public
    def barrier(self, *, wait_for: WaitFor = None) -> Event:
        """As `marker`, and later commands wait for it even on an out-of-order queue. Does not block."""
        waits = wait_list(wait_for)
        if self.device._version >= (1, 2):
            return self._send(lib.clEnqueueBarrierWithWaitList, (), waits)
        event = self._marker(waits)
        call(lib.clEnqueueBarrier, self.native_handle)
        return event

    @public
    def flush(self) -> None:
        """Send the commands so far to the device. Does not block."""
        call(lib.clFlush, self.native_handle)

    @public
    def finish(self) -> None:
        """Block until all commands so far have ended. Reports once any device fault that nobody has seen."""
        waiting.block(self, "clFinish", lib.pc_finish)
        if self._hazards or self._unseen_faults:
            upward.hazards.report_unseen(self)

    read = public(transfers.read)
    write = public(transfers.write)
    read_async = public(transfers.read_async)
    write_async = public(transfers.write_async)
    copy = public(transfers.copy)
    fill = public(transfers.fill)
    migrate = public(transfers.migrate)
    map = public(transfers.map)
    read_rect = public(rectangles.read_rect)
    write_rect = public(rectangles.write_rect)
    copy_rect = public(rectangles.copy_rect)
    read_image = public(images.read_image)
    write_image = public(images.write_image)
    map_image = public(images.map_image)
    copy_image = public(images.copy_image)
    fill_image = public(images.fill_image)

    def _summary(self) -> str:
        return f"on {self.device.name!r}" + ("" if self._in_order else ", out of order")


def _old_marker(queue: Any, count: int, waits: Any, event: Any) -> int:
    """clEnqueueMarkerWithWaitList from OpenCL 1.1's calls."""
    if count:
        call(lib.clEnqueueWaitForEvents, queue, count, waits)
    call(lib.clEnqueueMarker, queue, event)
    return 0
