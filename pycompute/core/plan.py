"""How a launch passes a kernel's arguments, as csrc/launch.c reads it."""

import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from pycompute._native import NativePlan
from pycompute.core import hook
from pycompute.core.calls import failure
from pycompute.errors import public

if TYPE_CHECKING:
    from pycompute.core.arguments import Argument
    from pycompute.core.event import Event
    from pycompute.core.queue import Queue

# Beside `struct`'s codes for numbers and raw bytes. PLAIN_BUFFER takes a Buffer, and the rest an int.
MEMORY_HANDLE, PLAIN_BUFFER, SVM_ADDRESS, LOCAL_BYTES = "P", "M", "S", "L"


class Plan(NativePlan):
    """Sets some of a kernel's arguments, given by index and code, and launches it.

    `preset` are the others, which the kernel object already holds.
    """

    __slots__ = ("_codes", "_handle", "_name", "_preset")

    def __init__(
        self,
        kernel: int,
        context: int,
        name: str,
        codes: Mapping[int, str],
        preset: "Mapping[int, Argument] | None" = None,
    ) -> None:
        self._handle, self._name, self._codes, self._preset = kernel, name, codes, preset or {}
        slots = []
        for index, code in codes.items():
            is_word = code in (MEMORY_HANDLE, PLAIN_BUFFER, SVM_ADDRESS, LOCAL_BYTES)
            if not is_word and code[-1] not in "bBhHiIqQfds":
                raise ValueError(f"a launch cannot pass the code {code!r}")
            slots.append(struct.pack("=3I", index, ord(code[-1]), 8 if is_word else struct.calcsize(code)))
        if result := self._prepare(kernel, context, b"".join(slots)):
            raise failure(result, "clRetainKernel")

    def _to_hook(
        self, queue: "Queue", size: Any, group: Any, args: tuple[Any, ...], waits: Any, offset: Any
    ) -> "Event":
        return hook.current().launch(queue, Launch(self, size, group, offset, args), waits or [])

    @public  # C calls this, so the caller that the policy sees is the user's code
    def _fail(self, code: int, argument: int) -> NoReturn:
        self._raise(code, argument)

    def _raise(self, code: int, argument: int) -> NoReturn:
        error = failure(code, "clSetKernelArg" if argument else "clEnqueueNDRangeKernel")
        place = f"argument {argument} of " if argument else ""
        error.args = (f"{place}kernel {self._name!r}: {error.args[0]}",)
        raise error

    def __repr__(self) -> str:
        return f"<pycompute launch of {self._name!r}>"


class Launch(NamedTuple):
    """A launch as a hook sees it. Each size is a number, a tuple or None."""

    plan: Plan
    size: Any
    group: Any
    offset: Any
    args: tuple[Any, ...]

    def send(self, queue: "Queue", waits: list["Event"]) -> "Event":
        event: Event = self.plan._send(queue, self.size, self.group, self.args, waits, self.offset)
        return event
