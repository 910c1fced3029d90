"""Launches whose arguments are set once."""

from typing import TYPE_CHECKING, Any, Self

from pycompute._native import NativeBound
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, public
from pycompute.opencl.base import lifetime
from pycompute.opencl.enqueue.arguments import Argument, Geometry, quick_codes
from pycompute.opencl.enqueue.launcher import LOCAL_BYTES, Launcher
from pycompute.opencl.event import Event
from pycompute.opencl.kernel import Kernel
from pycompute.opencl.queue import Queue


class _Placeholder:
    """In `Kernel.bind`, an argument that each call gives."""

    def __repr__(self) -> str:
        return "pycompute.ARG"


ARG = _Placeholder()


class BoundLaunch(NativeBound, Launcher):
    """A launch from `Kernel.bind`. Call it with a value for each `ARG` place, in order.

    A call does not block and makes no event. The fixed arguments are held by a kernel object of its own.
    """

    def __init__(
        self, kernel: Kernel, queue: Queue, shape: Geometry, args: tuple[Any, ...], waits: list[Event]
    ) -> None:
        self._fixed: list[Argument] = []
        self._kernel, self._queue, self._shape = kernel, queue, shape
        self._places = [index for index, value in enumerate(args) if value is ARG]
        fixed = kernel._convert((pair for pair in enumerate(args) if pair[1] is not ARG), queue)
        kernel._check_local(queue, fixed.values())
        kernel._preset = {}  # all arguments must land on this one kernel object
        kernel._launcher_for(fixed)._set_arguments(*(argument.value for argument in fixed.values()))
        for argument in fixed.values():
            argument.order(queue, waits)
        if waits:
            queue.barrier(wait_for=waits)
        for argument in fixed.values():
            if argument.storage is not None:
                argument.storage.escape()
            # Cloned, since the user may release the argument.
            self._fixed.append(argument._replace(source=argument.source and argument.source._clone()))
        kernel._preset, kernel._latest = dict(zip(fixed, self._fixed, strict=True)), None

        codes = quick_codes({index: kernel._parameters[index] for index in self._places})
        super().__init__(kernel._ptr, kernel._context_ptr, kernel._name, codes or {})
        if codes is not None and LOCAL_BYTES not in codes.values():
            self._aim(queue._ptr, *shape)

    @public
    def _call(self, *values: Any) -> None:
        """The path for calls that csrc/kernel.c declines: it takes only numbers and plain buffers."""
        kernel, queue = self._kernel, self._queue
        if not kernel._ptr:
            raise InvalidValueError("this bound launch has been released", Status.INVALID_KERNEL)
        if len(values) != len(self._places):
            raise InvalidTypeError(
                f"this launch of {kernel._name!r} takes {len(self._places)} values, one for each ARG, "
                f"not {len(values)}",
                Status.INVALID_KERNEL_ARGS,
            )
        given = kernel._convert(zip(self._places, values, strict=True), queue)
        kernel._check_local(queue, [*self._fixed, *given.values()])
        kernel._send(queue, self._shape, given, [])

    if TYPE_CHECKING:
        __call__ = _call

    @public
    def release(self) -> None:
        """Let go of the kernel and the arguments now. Enqueued launches still run."""
        self._close()
        self.__del__()
        self._kernel.release()
        self._queue.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __del__(self, lifetime: Any = lifetime) -> None:
        fixed, self._fixed = self._fixed, []
        if lifetime.exiting is not False:
            return
        if owners := [argument.owner() for argument in fixed if argument.owner() is not None]:
            self._queue._hold_until_idle(owners)
