"""The packed form of a launch, as csrc/launch.c reads it."""

from collections.abc import Iterable
from typing import Any

from pycompute._native import ffi, lib
from pycompute.core.calls import address, failure
from pycompute.errors import Error

# The plan's address, the queue, and a one-dimensional launch's global and local sizes.
HEADER = "=4Q"
VALUE, SVM_POINTER, LOCAL = lib.PC_VALUE, lib.PC_SVM, lib.PC_LOCAL

# An argument's index, kind and packed size.
Slot = tuple[int, int, int]


class Plan:
    """Which arguments of a kernel a launch sets, and how. Keep it while launches use its address."""

    __slots__ = ("_words", "address")

    def __init__(self, kernel: int, slots: Iterable[Slot], wants_event: bool = True) -> None:
        words = [word for slot in slots for word in slot]
        self._words: Any = ffi.new("uint64_t[]", [kernel, wants_event, len(words) // 3, *words])
        self.address = address(self._words)


def launch_error(result: int, kernel_name: str) -> Error:
    """The exception for a negative result of pc_launch."""
    place, code = divmod(-result, lib.PC_ARGUMENT_STEP)
    error = failure(-code, "clSetKernelArg" if place else "clEnqueueNDRangeKernel")
    where = f"argument {place} of kernel {kernel_name!r}" if place else f"kernel {kernel_name!r}"
    error.args = (f"{where}: {error.args[0]}",)
    return error
