"""How a launch passes a kernel's arguments, as csrc/launch.c reads it."""

import struct
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from pycompute._native import NativeLauncher
from pycompute.errors import public
from pycompute.opencl.base.calls import failure

if TYPE_CHECKING:
    from pycompute.opencl.enqueue.arguments import Argument
    from pycompute.opencl.kernel import Kernel

# Argument codes, beside `struct`'s for numbers and raw bytes. BUFFER takes an object, and the others an int.
MEMORY_HANDLE, BUFFER, SVM_ADDRESS, LOCAL_BYTES = "P", "M", "S", "L"


class Launcher(NativeLauncher):
    """Sets some of a kernel's arguments, given by index and code, for its launches.

    `preset` are the others, which the kernel object already holds. `_kernel` is that object, if it is the
    launcher's own.
    """

    __slots__ = ("_codes", "_handle", "_kernel", "_name", "_preset")
    _kernel: "Kernel"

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
            is_word = code in (MEMORY_HANDLE, BUFFER, SVM_ADDRESS, LOCAL_BYTES)
            if not is_word and code[-1] not in "bBhHiIqQfds":
                raise ValueError(f"a launch cannot pass the code {code!r}")
            slots.append(struct.pack("=3I", index, ord(code[-1]), 8 if is_word else struct.calcsize(code)))
        if result := self._prepare(kernel, context, b"".join(slots)):
            raise failure(result, "clRetainKernel")

    @partial(public, noted=False)  # C calls this, so the caller that the policy sees is the user's code
    def _fail(self, code: int, argument: int) -> NoReturn:
        self._raise(code, argument)

    def _raise(self, code: int, argument: int) -> NoReturn:
        error = failure(code, "clSetKernelArg" if argument else "clEnqueueNDRangeKernel")
        place = f"argument {argument} of " if argument else ""
        error.args = (f"{place}kernel {self._name!r}: {error.args[0]}",)
        raise error

    def __repr__(self) -> str:
        return f"<pycompute launch of {self._name!r}>"
