"""The library's own kernels: built for one device, and launched with arguments that need no checks."""

from collections.abc import Sequence

from pycompute.opencl.building.options import BuildOptions
from pycompute.opencl.building.program_cache import build_cached
from pycompute.opencl.device import Device
from pycompute.opencl.enqueue.launcher import Launcher
from pycompute.opencl.kernel import Kernel
from pycompute.opencl.program import Program
from pycompute.opencl.queue import Queue


def build_library(queue: Queue, source: str, options: str, folder: str | None = None) -> Program:
    """Build for the queue's device alone, through the caches, with no argument info.

    The driver gets `options` as they are.
    """
    program = Program(queue.context, source, name="<pycompute>")
    program._folder = folder
    build_cached(program, BuildOptions((), (), options), [queue.device], typed=False)
    return program


class LibraryKernel(Launcher):
    """One kernel with a fixed signature.

    `codes` has a `struct` code for each parameter, or "P" for a cl_mem and "S" for an SVM address.
    """

    __slots__ = ()

    def __init__(self, program: Program, name: str, codes: Sequence[str]) -> None:
        self._kernel = Kernel(program, name)
        super().__init__(self._kernel._ptr, self._kernel._context_ptr, name, dict(enumerate(codes)))
        self._own_kernel()

    def work_group_size(self, device: Device) -> int:
        return self._kernel.work_group_size(device)

    def local_mem_size(self, device: Device) -> int:
        return self._kernel.local_mem_size(device)
