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


def _pyopencl(queue: pc.Queue) -> Contender:
    if not importlib.util.find_spec("pyopencl"):
        raise build.AbsentError("it is not installed")
    from bench.peers.with_pyopencl import PyOpenCL

    return PyOpenCL(queue)


# The OpenCL peers get our queue's handle, so they run on our device even if no loader lists it.
PEERS: dict[str, Callable[[pc.Queue], Contender | ctypes.CDLL]] = {
    "cub": Cub,
    "boost": native.Boost,
    "pyopencl": _pyopencl,
    "numpy": lambda _: NumPy(),
    "c": lambda _: native.load(build.PLAIN_C),
}


class Lineup:
    """pycompute and the wanted peers that are present, and why each of the others is not."""

    def __init__(self, queue: pc.Queue, wanted: Iterable[str]) -> None:
        self.ours = Ours(queue, OpenCLMemory(queue))
        self.present: dict[str, Contender | ctypes.CDLL] = {OURS: self.ours}
        self.absences: list[str] = []
        for name in wanted:
            try:
                self.present[name] = PEERS[name](queue)
            except build.AbsentError as reason:
                self.absences.append(f"{name} cannot run: {reason}")

    def admits(self, who: str | None) -> bool:
        """Whether a side of a row can run. One that is no peer's always can."""
        return who in self.present or who not in PEERS

    def having(self, case: Case) -> dict[str, Contender]:
        return {
            name: contender
            for name, contender in self.present.items()
            if isinstance(contender, Contender) and contender.has(case)
        }
