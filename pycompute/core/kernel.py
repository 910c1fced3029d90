"""The kernels of a user's program."""

import struct
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pycompute._native import lib
from pycompute.core import lifetime
from pycompute.core.arguments import Argument, convert, geometry
from pycompute.core.calls import create
from pycompute.core.context import Context
from pycompute.core.device import Device
from pycompute.core.event import Event, WaitFor, wait_list
from pycompute.core.handle import Handle
from pycompute.core.info import Info, number, query, text, words
from pycompute.core.memory import other_context
from pycompute.core.plan import HEADER, LOCAL, Plan, launch_error
from pycompute.core.queue import Queue
from pycompute.core.quick_launch import QuickLaunch, never, pack_geometry, quick_launch
from pycompute.core.signature import Parameter, Signatures, read_parameters
from pycompute.errors import Error, InvalidTypeError, InvalidValueError, Status, public
from pycompute.errors.callers import needs_exception
from pycompute.errors.policy import _find_cause, _report

if TYPE_CHECKING:
    from pycompute.core.bound import BoundLaunch
    from pycompute.core.program import Program

Size = int | Sequence[int]


class Kernel(Handle):
    """One kernel function of a built program. Many threads may call it at once."""

    _C_TYPE = "cl_kernel"
    _INVALID = Status.INVALID_KERNEL
    _PREFIX = "CL_KERNEL_"
    _PYOPENCL = "Kernel"
    _QUERY = lib.clGetKernelInfo
    _RETAIN = lib.clRetainKernel
    _RELEASE = lib.clReleaseKernel

    __slots__ = ("__dict__", "_quick")
    _quick: QuickLaunch
    _signatures: Signatures | None = None

    function_name = Info(text)
    num_args = Info(number)
    attributes = Info(text)
    reference_count = Info(number)
    context = Info(lambda raw: Context._share(number(raw)))

    def __init__(self, program: "Program", name: str) -> None:
        from pycompute.core.program import Program

        program = Program._coerce(program)
        if not isinstance(name, str):
            raise InvalidTypeError(
                f"a kernel's name must be a string, not {name!r}", Status.INVALID_KERNEL_NAME
            )
        try:
            self._ptr = create(lib.clCreateKernel, program.native_handle, name.replace("\0", "?").encode())
        except Error as error:
            if error.code != Status.INVALID_KERNEL_NAME:
                raise
            message = f"the program has no kernel {name!r}; it has {program.kernel_names}"
            raise InvalidValueError(message, error.code, error.call) from None
        self._signatures = program._signatures
        self._describe()

    def _describe(self) -> None:
        self._quick = never
        self._name = self.function_name
        self._context_ptr = number(self._query(lib.CL_KERNEL_CONTEXT))

    @cached_property
    def _parameters(self) -> Sequence[Parameter | None]:
        """None for each parameter that nothing is known of."""
        known = (self._signatures or {}).get(self._name)
        known = read_parameters(self.native_handle) if known is None else known
        self._quick = quick_launch(self.int_ptr, self._name, self._context_ptr, known)
        return [None] * self.num_args if known is None else known

    @property
    def program(self) -> "Program":
        """The program that the kernel belongs to."""
        from pycompute.core.program import Program

        program = Program._share(number(self._query(lib.CL_KERNEL_PROGRAM)))
        program._signatures = self._signatures
        return program

    def __call__(
        self,
        queue: Queue,
        global_size: Size,
        local_size: Size | None,
        *args: Any,
        global_offset: Size | None = None,
        wait_for: WaitFor = None,
    ) -> Event:
        """Enqueue the kernel. Does not block. A `local_size` of None lets the driver choose.

        Numbers are converted to the declared types, and one that does not fit is an error. A pointer takes a
        Buffer, SVM, contiguous Vector, pyopencl's buffer or array, or None; a local pointer `LocalMemory`.
        """
        # What @public does, written out: its extra call would be a fifth of a launch.
        try:
            if wait_for is None and global_offset is None:
                event = self._quick(queue, global_size, local_size, args)
                if event is not None:
                    return event
            return self._launch(queue, geometry(global_size, local_size, global_offset), args, wait_for)
        except Exception as caught:
            arguments = (queue, global_size, local_size, args, global_offset, wait_for)
            if (
                needs_exception(sys._getframe().f_back)
                or (cause := _find_cause(caught, "Kernel.__call__", arguments)) is None
            ):
                raise
        return _report(cause)  # type: ignore[return-value]

    def _launch(
        self, queue: Queue, shape: tuple[int, ...], args: tuple[Any, ...], wait_for: WaitFor
    ) -> Event:
        queue = self._check(queue, args)
        arguments = {index: self._convert(index, value, queue) for index, value in enumerate(args)}
        self._check_local(queue, list(arguments.values()))
        return self._send_tracked(queue, shape, arguments, wait_list(wait_for))

    def _send_tracked(
        self, queue: Queue, shape: tuple[int, ...], arguments: dict[int, Argument], waits: list[Event]
    ) -> Event:
        """Launch in order with the vectors' other uses, and keep the arguments' owners alive."""
        for argument in arguments.values():
            argument.order(queue, waits)
        event = Event._own(self._send(queue, shape, arguments, waits))
        for argument in arguments.values():
            if argument.storage is not None:
                argument.storage.record(queue, argument.write, event._clone())  # the user may release theirs
            elif argument.owner() is not None:
                lifetime.keep_until(event._ptr, argument.owner())
        return event

    def _check(self, queue: Queue, args: tuple[Any, ...]) -> Queue:
        queue = Queue._coerce(queue)
        for handle in (self, queue):
            if not handle._ptr:
                raise handle._released()
        if queue._context_ptr != self._context_ptr:
            raise other_context(f"kernel {self._name!r}")
        if len(args) != len(self._parameters):
            declared = ", ".join(_declaration(p) for p in self._parameters if p is not None)
            raise InvalidTypeError(
                f"kernel {self._name}({declared}) takes {len(self._parameters)} arguments after the sizes, "
                f"not {len(args)}",
                Status.INVALID_KERNEL_ARGS,
            )
        return queue

    def _convert(self, index: int, value: Any, queue: Queue) -> Argument:
        parameter = self._parameters[index]
        try:
            return convert(parameter, value, queue)
        except Error as error:
            declared = "" if parameter is None else f" ({_declaration(parameter)})"
            error.args = (f"argument {index + 1}{declared} of kernel {self._name!r}: {error.args[0]}",)
            raise

    def _check_local(self, queue: Queue, arguments: list[Argument]) -> None:
        """PoCL aborts the process if local memory runs out."""
        nbytes = sum(number(argument.packed) for argument in arguments if argument.kind == LOCAL)
        if nbytes and nbytes > queue.device.local_mem_size:
            raise InvalidValueError(
                f"kernel {self._name!r} is given {nbytes} bytes of local memory, and the device has "
                f"{queue.device.local_mem_size}",
                Status.OUT_OF_RESOURCES,
            )

    def _pack(self, queue: Queue, arguments: dict[int, Argument], wants_event: bool) -> tuple[Plan, bytes]:
        slots = [(index, argument.kind, len(argument.packed)) for index, argument in arguments.items()]
        plan = Plan(self.int_ptr, slots, wants_event)
        header = struct.pack(HEADER, plan.address, queue._ptr, 0, 0)
        return plan, header + b"".join(argument.packed for argument in arguments.values())

    def _send(
        self,
        queue: Queue,
        shape: tuple[int, ...],
        arguments: dict[int, Argument],
        waits: list[Event],
        wants_event: bool = True,
    ) -> int:
        """Set these arguments and launch. Returns the event's handle."""
        _plan, packed = self._pack(queue, arguments, wants_event)
        result: int = lib.pc_launch_with(packed, pack_geometry(shape), *queue._waits(waits))
        if result < 0:
            raise launch_error(result, self._name)
        return result

    @public
    def bind(
        self,
        queue: Queue,
        global_size: Size,
        local_size: Size | None,
        *args: Any,
        global_offset: Size | None = None,
        wait_for: WaitFor = None,
    ) -> "BoundLaunch":
        """The cheapest launch: check and set the arguments now, and leave those given as `ARG` for each call.

        It keeps its arguments alive, and other uses of this kernel do not touch it. It tracks no events:
        its launches follow `wait_for` and the vectors' uses so far, and then only the queue's own order.
        """
        from pycompute.core.bound import BoundLaunch

        queue = self._check(queue, args)
        shape = geometry(global_size, local_size, global_offset)
        return BoundLaunch(Kernel(self.program, self._name), queue._clone(), shape, args, wait_list(wait_for))

    def _group_info(self, device: Device | None, constant: int) -> bytes:
        member = self.context._member(device)
        return query(lib.clGetKernelWorkGroupInfo, self.native_handle, member.native_handle, constant)

    @public
    def work_group_size(self, device: Device | None = None) -> int:
        """The most work-items that a group of this kernel can have, by default on the context's first device."""
        return number(self._group_info(device, lib.CL_KERNEL_WORK_GROUP_SIZE))

    @public
    def preferred_work_group_size_multiple(self, device: Device | None = None) -> int:
        """Group sizes that are multiples of this run best."""
        return number(self._group_info(device, lib.CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE))

    @public
    def compile_work_group_size(self, device: Device | None = None) -> tuple[int, ...]:
        """The kernel's `reqd_work_group_size`, or three zeros."""
        return tuple(words(self._group_info(device, lib.CL_KERNEL_COMPILE_WORK_GROUP_SIZE)))

    @public
    def local_mem_size(self, device: Device | None = None) -> int:
        """The bytes of local memory that a group uses."""
        return number(self._group_info(device, lib.CL_KERNEL_LOCAL_MEM_SIZE))

    @public
    def private_mem_size(self, device: Device | None = None) -> int:
        """The least bytes of private memory that a work-item uses."""
        return number(self._group_info(device, lib.CL_KERNEL_PRIVATE_MEM_SIZE))

    def _free(self) -> None:
        self._quick = never
        super()._free()

    def _summary(self) -> str:
        return repr(self._name)


def _declaration(parameter: Parameter) -> str:
    star = "*" if parameter.kind in ("pointer", "local") else ""
    return f"{parameter.type} {star}{parameter.name}"
