"""Pipes."""

from pycompute._native import lib
from pycompute.errors import InvalidValueError, Status
from pycompute.opencl.base.calls import NULL, create
from pycompute.opencl.base.checks import size_argument
from pycompute.opencl.base.info import Info, number
from pycompute.opencl.base.memory import Memory
from pycompute.opencl.context import Context


class Pipe(Memory):
    """A queue of packets from one kernel to another. A device without pipes gives `UnsupportedError`."""

    _PYOPENCL = "Pipe"
    _TYPES = (lib.CL_MEM_OBJECT_PIPE,)

    packet_size = Info(number, "CL_PIPE_PACKET_SIZE", function=lib.clGetPipeInfo)
    max_packets = Info(number, "CL_PIPE_MAX_PACKETS", function=lib.clGetPipeInfo)
    reference_count = Info(number)

    def __init__(self, context: Context, packet_size: int, max_packets: int) -> None:
        context = Context._coerce(context)
        sizes = size_argument(packet_size, "packet_size", 1), size_argument(max_packets, "max_packets", 1)
        context._require("pipes")
        if sizes[0] * sizes[1] >= 1 << 31:
            raise InvalidValueError("a pipe holds less than 2 GiB", Status.INVALID_PIPE_SIZE)
        self._ptr = create(lib.clCreatePipe, context.native_handle, 0, *sizes, NULL)
        self._describe()

    def _summary(self) -> str:
        return f"for {self.max_packets} packets of {self.packet_size} bytes"
