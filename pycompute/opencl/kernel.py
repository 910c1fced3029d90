"""The kernels of a user's program."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pycompute import upward
from pycompute._native import NativeKernel, lib
from pycompute.errors import Error, InvalidTypeError, InvalidValueError, Status, public
from pycompute.errors.user_calls import observers
from pycompute.opencl.base import hook, lifetime, waiting
from pycompute.opencl.base.calls import create
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number, query, text, words
from pycompute.opencl.base.memory import other_context
from pycompute.opencl.base.peer import is_pyopencl, register_pyopencl_classes
from pycompute.opencl.building.signature import KernelParameter, Signatures, read_parameters
from pycompute.opencl.context import Context
from pycompute.opencl.device import Device
from pycompute.opencl.enqueue.arguments import Argument, Geometry, apart, convert, geometry, quick_codes
from pycompute.opencl.enqueue.launcher import LOCAL_BYTES, MEMORY_HANDLE, SVM_ADDRESS, Launcher
from pycompute.opencl.enqueue.plan import READS, WRITES, Launch, Plan, enqueue_plan
from pycompute.opencl.event import Event, WaitFor, wait_list
from pycompute.opencl.queue import Queue

if TYPE_CHECKING:
    from pycompute.opencl.enqueue.bound import BoundLaunch
    from pycompute.opencl.program import Program

Size = int | Sequence[int]


class Kernel(NativeKernel, Handle):
    """One kernel function of a built program. Many threads may call it at once.

    `kernel(queue, global_size, local_size, *args, global_offset=None, wait_for=None)` enqueues it, does not
    block, and returns an Event. A `local_size` of None lets the driver choose.

    Numbers are converted to the declared types, and one that does not fit is an error. A pointer takes a
    Buffer, SVM, contiguous Vector, pyopencl's buffer or array, or None; a local pointer takes `LocalMemory`.
    """

    _C_TYPE = "cl_kernel"
    _INVALID = Status.INVALID_KERNEL
    _PREFIX = "CL_KERNEL_"
    _PYOPENCL = "Kernel"
    _QUERY = lib.clGetKernelInfo
    _RETAIN = lib.clRetainKernel
    _RELEASE = lib.clReleaseKernel

    __slots__ = ("__dict__", "_quick")
    _quick: Launcher | None
    _latest: tuple[dict[int, str], Launcher] | None = None
    _twin: "tuple[tuple[int, ...], Kernel] | None" = None
    _program: "Program | None" = None
    _signatures: Signatures | None = None
    _preset: Mapping[int, Argument] | None = None  # a bound launch's fixed arguments

    function_name = Info(text)
    num_args = Info(number)
    attributes = Info(text)
    reference_count = Info(number)
    context = Info(lambda raw: Context._share(number(raw)))

    def __init__(self, program: "Program", name: str) -> None:
        program = upward.Program._coerce(program)
        if not isinstance(name, str):
            raise InvalidTypeError(
                f"a kernel's name must be a string, not {name!r}", Status.INVALID_KERNEL_NAME
            )
        # PoCL renames a kernel that has the name of a built-in function, such as "step".
        for spelling in (name, f"_cl_{name}"):
            try:
                self._ptr = create(
                    lib.clCreateKernel, program.native_handle, spelling.replace("\0", "?").encode()
                )
                break
            except Error as error:
                if error.code != Status.INVALID_KERNEL_NAME:
                    raise
        else:
            message = f"the program has no kernel {name!r}; it has {program.kernel_names}"
            raise InvalidValueError(message, Status.INVALID_KERNEL_NAME, "clCreateKernel")
        self._signatures = program._signatures
        self._describe(program._clone())

    def _describe(self, program: "Program | None" = None) -> None:
        self._quick = None
        self._local_bytes: dict[int, tuple[int, int]] = {}  # by device: bytes declared, bytes available
        self._name = self.function_name
        self._context_ptr = number(self._query(lib.CL_KERNEL_CONTEXT))
        # Intel's driver refuses a program's handle after its last release, though its kernels live on.
        if program is None:
            with suppress(Error):  # A foreign kernel may have outlived its program, and still launches.
                program = self.program
        if program is not None:
            program._let_go()  # or the program would keep the context's pool alive
        self._program = program

    def _let_go(self) -> None:
        self._program = None

    @cached_property
    def _parameters(self) -> Sequence[KernelParameter | None]:
        """None for each parameter that nothing is known of."""
        known = (self._signatures or {}).get(self._name)
        known = read_parameters(self.native_handle) if known is None else known
        waiting.expect_long_wait()
        return [None] * self.num_args if known is None else known

    @cached_property
    def _quick_codes(self) -> dict[int, str] | None:
        return quick_codes(dict(enumerate(self._parameters)))

    @property
    def program(self) -> "Program":
        """The program that the kernel belongs to."""
        program = upward.Program._share(number(self._query(lib.CL_KERNEL_PROGRAM)))
        program._signatures = self._signatures
        return program

    @public
    def _call(
        self,
        queue: Queue,
        global_size: Size,
        local_size: Size | None,
        *args: Any,
        global_offset: Size | None = None,
        wait_for: WaitFor = None,
    ) -> Event:
        """The first call, and any that csrc/kernel.c does not understand."""
        shape = geometry(global_size, local_size, global_offset)
        queue = self._check(queue, args)
        arguments = self._convert(enumerate(args), queue)
        self._check_local(queue, arguments.values())
        if self._quick_codes is not None:
            self._prepare_quick(self._quick_codes, args, arguments)
        return self._send(queue, shape, arguments, wait_list(wait_for))

    def _prepare_quick(
        self, codes: dict[int, str], args: tuple[Any, ...], arguments: dict[int, Argument]
    ) -> None:
        """Set up csrc/kernel.c's fast path, and let it accept the vector layouts that passed the checks."""
        quick = self._quick
        if quick is None:
            quick = Launcher(self.int_ptr, self._context_ptr, self._name, codes)
            quick._layouts = tuple(set() for _ in codes)
            quick._uses = bytes(READS | WRITES * (not (each and each.const)) for each in self._parameters)
        quick._local_room = min(room - declared for declared, room in self._local_bytes.values())
        register_pyopencl_classes()
        for index, argument in arguments.items():
            if argument.storage is not None and argument.code == MEMORY_HANDLE:
                with suppress(Error):  # pyopencl has types that no vector can have
                    value = args[index]
                    vector: Any = value if hasattr(value, "_code") else upward.adopt_memory(value)
                    if len(vector._args) == 2:  # misaligned vectors share their layout with strided ones
                        quick._layouts[index].add(vector._code)
        self._quick = quick

    if TYPE_CHECKING:
        __call__ = _call

    def _send(
        self, queue: Queue, shape: Geometry, arguments: dict[int, Argument], waits: list[Event]
    ) -> Event:
        """Launch in order with the vectors' other uses, and keep the arguments' owners alive."""
        uses: dict[Any, int] = {}
        for argument in arguments.values():
            if argument.storage is not None:
                uses[argument.storage] = uses.get(argument.storage, READS) | WRITES * argument.write
        launch = Launch(
            self._launcher_for(arguments), *shape, tuple(each.value for each in arguments.values())
        )
        event = enqueue_plan(Plan((launch,), bytes(uses.values())), queue, list(uses), waits)
        if uses:
            event = event._clone()  # the storages hold the original, which the user must not release
        for argument in arguments.values():
            if argument.storage is None and argument.owner() is not None:
                lifetime.keep_until(event._ptr, argument.owner())
        if observers:
            for argument in (*arguments.values(), *(self._preset or {}).values()):
                hook.current().passed(argument)
        return event

    def _check(self, queue: Queue, args: tuple[Any, ...]) -> Queue:
        queue = upward.resolve_queue(queue) if is_pyopencl(queue, "CommandQueue") else Queue._coerce(queue)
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

    def _convert(self, values: Iterable[tuple[int, Any]], queue: Queue) -> dict[int, Argument]:
        return apart({index: self._convert_one(index, value, queue) for index, value in values})

    def _convert_one(self, index: int, value: Any, queue: Queue) -> Argument:
        parameter = self._parameters[index]
        try:
            return convert(parameter, value, queue)
        except Error as error:
            declared = "" if parameter is None else f" ({_declaration(parameter)})"
            error.args = (f"argument {index + 1}{declared} of kernel {self._name!r}: {error.args[0]}",)
            raise

    def _check_local(self, queue: Queue, arguments: Iterable[Argument]) -> None:
        """PoCL aborts the process if local memory runs out."""
        device = queue.device
        if device._ptr not in self._local_bytes:
            # A fresh kernel, since the query also counts arguments that are set. A GPU's figure is inexact.
            fresh = Kernel(self.program, self.function_name) if device._is_cpu else None
            declared = 0 if fresh is None else fresh.local_mem_size(device)
            self._local_bytes[device._ptr] = declared, device.local_mem_size
        declared, room = self._local_bytes[device._ptr]
        nbytes = declared + sum(int(argument.value) for argument in arguments if argument.code == LOCAL_BYTES)
        if nbytes > room:
            raise InvalidValueError(
                f"kernel {self._name!r} needs {nbytes} bytes of local memory, and the device has {room}",
                Status.OUT_OF_RESOURCES,
            )

    def _launcher_for(self, arguments: dict[int, Argument]) -> Launcher:
        """The launcher for these arguments, which is nearly always the previous call's."""
        codes = {index: argument.code for index, argument in arguments.items()}
        latest = self._latest
        if latest is None or latest[0] != codes:
            kernel = self._object_for(codes)
            launcher = Launcher(kernel.int_ptr, self._context_ptr, self._name, codes, self._preset)
            latest = self._latest = codes, launcher
        return latest[1]

    def _object_for(self, codes: dict[int, str]) -> "Kernel":
        """NVIDIA's driver may refuse a buffer where the kernel object once had SVM, so SVM gets its own."""
        places = tuple(index for index, code in codes.items() if code == SVM_ADDRESS)
        if not places or self._preset is not None:
            return self
        twin = self._twin
        if twin is None or twin[0] != places:
            twin = self._twin = places, Kernel(self.program, self._name)
        return twin[1]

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
        queue = self._check(queue, args)
        shape = geometry(global_size, local_size, global_offset)
        return upward.BoundLaunch(
            Kernel(self.program, self._name), queue._clone(), shape, args, wait_list(wait_for)
        )

    def _group_info(self, device: Device | None, constant: int) -> bytes:
        member = self.context._member(device)
        return query(lib.clGetKernelWorkGroupInfo, self.native_handle, member.native_handle, constant)

    @public
    def work_group_size(self, device: Device | None = None) -> int:
        """The most work-items that a group can have, by default on the context's first device."""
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
        self._quick = self._latest = self._preset = self._twin = None
        super()._free()

    def _summary(self) -> str:
        return repr(self._name)


def _declaration(parameter: KernelParameter) -> str:
    star = "*" if parameter.kind in ("pointer", "local") else ""
    return f"{parameter.type} {star}{parameter.name}"
