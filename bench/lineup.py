"""Finds out which peers can run beside pycompute on its device."""

import ctypes
import importlib.util
from collections.abc import Callable, Iterable

import pycompute as pc
from bench import build
from bench.case import Case
from bench.contenders import Contender, NumPy, Ours
from bench.memories import OpenCLMemory
from bench.peers import native
from bench.peers.with_cub import Cub
from bench.results import OURS


def _pyopencl(memory: OpenCLMemory) -> Contender:
    if not importlib.util.find_spec("pyopencl"):
        raise build.AbsentError("it is not installed")
    from bench.peers.with_pyopencl import PyOpenCL

    return PyOpenCL(memory)


# The OpenCL peers get our queue's handle, so they run on our device even if no loader lists it.
PEERS: dict[str, Callable[[OpenCLMemory], Contender | ctypes.CDLL]] = {
    "cub": lambda memory: Cub(memory.queue),
    "boost": native.Boost,
    "pyopencl": _pyopencl,
    "numpy": lambda memory: NumPy(),
    "c": lambda memory: native.load(build.PLAIN_C),
}


class Lineup:
    """pycompute and the wanted peers that are present, and why each of the others is not."""

    def __init__(self, queue: pc.Queue, wanted: Iterable[str]) -> None:
        memory = OpenCLMemory(queue)
        self.ours = Ours(queue, memory)
        self.present: dict[str, Contender | ctypes.CDLL] = {OURS: self.ours}
        self.absent: dict[str, str] = {}
        for name in wanted:
            try:
                self.present[name] = PEERS[name](memory)
            except build.AbsentError as reason:
                self.absent[name] = str(reason)

    def having(self, case: Case) -> dict[str, Contender]:
        return {
            name: contender
            for name, contender in self.present.items()
            if isinstance(contender, Contender) and contender.has(case)
        }
