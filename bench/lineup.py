"""Finds out which peers can run beside pycompute on its device."""

import importlib.util
from collections.abc import Callable, Iterable
from typing import Any

import pycompute as pc
from bench import build
from bench.case import Case
from bench.contenders import Contender, NumPy, Ours
from bench.memories import OpenCLMemory
from bench.peers import native
from bench.peers.with_cub import Cub
from bench.results import OURS


def _if_installed(package: str, name: str) -> Callable[[pc.Queue], Any]:
    """A peer whose module imports its package, which can take seconds, only if the peer is wanted."""

    def make(queue: pc.Queue) -> Any:
        if not importlib.util.find_spec(package):
            raise build.AbsentError("it is not installed")
        return getattr(importlib.import_module(f"bench.peers.with_{package}"), name)(queue)

    return make


# The OpenCL peers get our queue's handle, so they run on our device even if no loader lists it.
PEERS: dict[str, Callable[[pc.Queue], Any]] = {
    "cub": Cub,
    "boost": native.Boost,
    "pyopencl": _if_installed("pyopencl", "PyOpenCL"),
    "torch": _if_installed("torch", "Torch"),
    "jax": _if_installed("jax", "Jax"),
    "numba": _if_installed("numba", "Numba"),
    "cupy": _if_installed("cupy", "CuPy"),
    "polars": _if_installed("polars", "Polars"),
    "duckdb": _if_installed("duckdb", "DuckDB"),
    "numpy": lambda _: NumPy(),
    "c": lambda _: native.load(build.PLAIN_C),
}


class Lineup:
    """pycompute and the wanted peers that are present, and why each of the others is not."""

    def __init__(self, queue: pc.Queue, wanted: Iterable[str]) -> None:
        self.ours = Ours(queue, OpenCLMemory(queue))
        self.present: dict[str, Any] = {OURS: self.ours}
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
