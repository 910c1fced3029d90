"""Finds out which peers can run beside pycompute on its device."""

import ctypes
import importlib.util
from collections.abc import Callable, Iterable

import pycompute as pc
from bench import build
from bench.contenders import Contender, NumPy, Ours
from bench.peers import native

OURS = "ours"


def _cub(queue: pc.Queue) -> Contender:
    capability = queue.device._nvidia_capability
    if not capability:
        raise build.AbsentError("the device is not an NVIDIA GPU")
    return native.Native(build.cub_recipe(capability), queue)


def _pyopencl(queue: pc.Queue) -> Contender:
    if not importlib.util.find_spec("pyopencl"):
        raise build.AbsentError("it is not installed")
    from bench.peers.with_pyopencl import PyOpenCL

    return PyOpenCL(queue)


# The OpenCL peers get our queue's handle, so they run on our device even if no loader lists it.
PEERS: dict[str, Callable[[pc.Queue], Contender | ctypes.CDLL]] = {
    "cub": _cub,
    "boost": lambda queue: native.Native(build.BOOST, queue),
    "pyopencl": _pyopencl,
    "numpy": lambda queue: NumPy(),
    "c": lambda queue: native.load(build.PLAIN_C),
}


class Lineup:
    """pycompute and the wanted peers that are present, and why each of the others is not."""

    def __init__(self, queue: pc.Queue, wanted: Iterable[str]) -> None:
        self.present: dict[str, Contender | ctypes.CDLL] = {OURS: Ours(queue)}
        self.absent: dict[str, str] = {}
        for name in wanted:
            try:
                self.present[name] = PEERS[name](queue)
            except build.AbsentError as reason:
                self.absent[name] = str(reason)
