"""Launches whose arguments are set once."""

import functools
import struct
import sys
from collections.abc import Callable
from typing import Any

from pycompute._native import lib
from pycompute.core.arguments import Argument
from pycompute.core.calls import NULL
from pycompute.core.event import Event
from pycompute.core.kernel import Kernel
from pycompute.core.plan import HEADER, VALUE, Plan, launch_error
from pycompute.core.queue import Queue
from pycompute.core.quick_launch import is_number, pack_geometry
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, public
from pycompute.errors.callers import needs_exception
from pycompute.errors.policy import _find_cause, _report


class _Placeholder:
    def __repr__(self) -> str:
        return "pycompute.ARG"


ARG = _Placeholder()
"""In `Kernel.bind`, an argument that each call gives."""


def _refuse(*values: object) -> bytes:
    raise TypeError


class BoundLaunch:
    """A launch from `Kernel.bind`. It has a kernel object of its own, which holds the fixed arguments."""

    __slots__ = (
        "__weakref__",
        "_fixed",
        "_kernel",
        "_launch",
        "_pack",
        "_places",
        "_plan",
        "_queue",
        "_shape",
    )

    def __init__(
        self, kernel: Kernel, queue: Queue, shape: tuple[int, ...], args: tuple[Any, ...], waits: list[Event]
    ) -> None:
        self._fixed: list[Argument] = []
        self._kernel, self._queue, self._shape = kernel, queue, shape
        self._places = [index for index, value in enumerate(args) if value is ARG]
        fixed = {
            index: kernel._convert(index, value, queue)
            for index, value in enumerate(args)
            if value is not ARG
        }
        kernel._check_local(queue, list(fixed.values()))
        for argument in fixed.values():
            argument.order(queue, waits)
        _plan, packed = kernel._pack(queue, fixed, wants_event=False)
        if result := lib.pc_set_arguments(packed):
            raise launch_error(result, kernel._name)
        if waits:
            queue.barrier(wait_for=waits)
        for argument in fixed.values():
            if argument.storage is not None:
                argument.storage.escape()
            # A reference of our own, in case the user releases theirs.
            self._fixed.append(argument._replace(source=argument.source and argument.source._clone()))
        self._prepare_numbers()

    def _prepare_numbers(self) -> None:
        """If every open place is a number, a call is one pack and one C call."""
        parameters = [self._kernel._parameters[index] for index in self._places]
        codes = [p.code for p in parameters if p is not None and is_number(p)]
        self._pack: Callable[..., bytes] = _refuse
        self._launch: Callable[[bytes], int] = lib.pc_launch
        if len(codes) < len(parameters):
            return
        slots = [
            (index, VALUE, struct.calcsize("=" + code))
            for index, code in zip(self._places, codes, strict=True)
        ]
        self._plan = Plan(self._kernel._ptr, slots, wants_event=False)
        rank, size, _, _, group, _, _, offset, _, _ = self._shape
        header = struct.pack(HEADER, self._plan.address, self._queue._ptr, size, group)
        self._pack = functools.partial(struct.Struct(f"={len(header)}s{''.join(codes)}").pack, header)
        if rank > 1 or offset:
            shape = pack_geometry(self._shape)
            self._launch = lambda packed: lib.pc_launch_with(packed, shape, 0, NULL)

    def __call__(self, *values: Any) -> None:
        """Enqueue the kernel with `values` in the `ARG` places, in order. Does not block, and makes no event."""
        # What @public does, written out: its extra call would be half of the cost above C's.
        try:
            try:
                packed = self._pack(*values)
            except Exception:
                packed = None
            if packed is None:
                self._check_and_launch(values)
            elif result := self._launch(packed):
                raise launch_error(result, self._kernel._name)
            return None
        except Exception as caught:
            if (
                needs_exception(sys._getframe().f_back)
                or (cause := _find_cause(caught, "BoundLaunch.__call__", values)) is None
            ):
                raise
        return _report(cause)  # type: ignore[return-value]

    def _check_and_launch(self, values: tuple[Any, ...]) -> None:
        kernel, queue = self._kernel, self._queue
        if not kernel._ptr:
            raise InvalidValueError("this bound launch has been released", Status.INVALID_KERNEL)
        if len(values) != len(self._places):
            raise InvalidTypeError(
                f"this launch of {kernel._name!r} has {len(self._places)} ARG places, and got {len(values)} values",
                Status.INVALID_KERNEL_ARGS,
            )
        given = {
            index: kernel._convert(index, v, queue) for index, v in zip(self._places, values, strict=True)
        }
        kernel._check_local(queue, [*self._fixed, *given.values()])
        if any(argument.storage is not None or argument.owner() is not None for argument in given.values()):
            kernel._send_tracked(queue, self._shape, given, [])
        else:
            kernel._send(queue, self._shape, given, [], wants_event=False)

    @public
    def release(self) -> None:
        """Let go of the kernel and the arguments now. Enqueued launches still run."""
        self._pack = _refuse
        self.__del__()
        self._kernel.release()
        self._queue.release()

    def __enter__(self) -> "BoundLaunch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __del__(self) -> None:
        fixed, self._fixed = self._fixed, []
        if owners := [argument.owner() for argument in fixed if argument.owner() is not None]:
            self._queue._hold_until_idle(owners)

    def __repr__(self) -> str:
        return f"<pycompute bound launch of {self._kernel._name!r}, with {len(self._places)} open places>"
