"""CUB as a peer, with the CUDA memory that it works on."""

import ctypes
from ctypes import c_size_t, c_void_p
from dataclasses import dataclass, replace

import numpy as np

import pycompute as pc
from bench.build import AbsentError, cub_recipe
from bench.device import nvidia_capability
from bench.memories import POISON, Memory
from bench.parallel import each
from bench.peers.native import Native

COPYING_THREADS, CHUNK_BYTES = 8, 8 << 20


@dataclass
class CudaRange:
    memory: c_void_p
    length: int
    dtype: np.dtype

    def __len__(self) -> int:
        return self.length

    @property
    def nbytes(self) -> c_size_t:
        return c_size_t(self.length * self.dtype.itemsize)


class CudaFront(CudaRange):
    """The first elements of a range, which follows them if a sort leaves them in its other buffer."""

    def __init__(self, whole: CudaRange, length: int) -> None:
        self.whole, self.length, self.dtype = whole, length, whole.dtype

    @property
    def memory(self) -> c_void_p:
        return self.whole.memory

    @memory.setter
    def memory(self, memory: c_void_p) -> None:
        self.whole.memory = memory


class CudaMemory(Memory):
    def __init__(self, entry) -> None:
        self.entry, self.transfer = entry, entry("peer_copy")
        pinned, nbytes = ctypes.POINTER(ctypes.c_ubyte)(), COPYING_THREADS * CHUNK_BYTES
        entry("peer_allocate_pinned")(ctypes.byref(pinned), c_size_t(nbytes))
        self.chunks = np.ctypeslib.as_array(pinned, (COPYING_THREADS, CHUNK_BYTES))

    def _through_pinned(self, part, array, move):
        """Ordinary memory moves several times faster when threads pass it through page-locked chunks."""
        host = array.view(np.uint8)
        starts = iter(range(0, len(host), CHUNK_BYTES))

        def work(chunk):
            for start in starts:
                piece = host[start : start + CHUNK_BYTES]
                move(c_void_p(part.memory.value + start), piece, chunk[: len(piece)])

        each(work, self.chunks)

    def empty(self, length, dtype):
        target = CudaRange(c_void_p(), length, dtype)
        self.entry("peer_allocate")(ctypes.byref(target.memory), target.nbytes)
        return target

    def write(self, target, array):
        def move(address, piece, chunk):
            np.copyto(chunk, piece)
            self.transfer(address, c_void_p(chunk.ctypes.data), c_size_t(len(chunk)))

        self._through_pinned(target, array, move)

    def read(self, source, array):
        def move(address, piece, chunk):
            self.transfer(c_void_p(chunk.ctypes.data), address, c_size_t(len(chunk)))
            np.copyto(piece, chunk)

        self._through_pinned(source, array, move)

    def copy(self, source, target):
        self.transfer(target.memory, source.memory, source.nbytes)

    def poison(self, target):
        self.entry("peer_fill")(target.memory, c_size_t(POISON), target.nbytes)

    def part(self, whole, start, stop):
        if not start:
            return CudaFront(whole, stop)
        return CudaRange(
            c_void_p(whole.memory.value + start * whole.dtype.itemsize), stop - start, whole.dtype
        )

    def free(self):
        self.entry("peer_free_all")()


class Cub(Native):
    def __init__(self, queue: pc.Queue) -> None:
        capability = nvidia_capability(queue.device)
        if not capability:
            raise AbsentError("the device is not an NVIDIA GPU")
        super().__init__(cub_recipe(capability), queue)
        self.memory = CudaMemory(self.entry)
        number = self.library.peer_version()
        self.version = f"CUB {number // 100_000}.{number // 100 % 1000}.{number % 100}"

    def as_promised(self, case):
        return replace(case, verify=case.verify_unordered or case.verify)

    def place(self, part, call, index):
        call.ranges[index] = part.memory
        # The range follows the call's own slot, where a sort may put its other buffer.
        part.memory = c_void_p.from_buffer(call.ranges, index * ctypes.sizeof(c_void_p))
