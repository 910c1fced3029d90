"""Fits a tuned shape to a device's limits."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pycompute.errors import UnsupportedError
from pycompute.runtime.kernels import tuning
from pycompute.runtime.kernels.strategy import CHUNKED
from pycompute.runtime.kernels.tuning_file import Shape

if TYPE_CHECKING:
    from pycompute.opencl import Device

WARP = 32
PORTABLE_WARP = 16
# For what the estimates leave out: a look-back's few items, and padding.
_LOCAL_MARGIN = 256
# A CPU moves a cache line at a time.
_CPU_VECTOR_BYTES = 64
# Kernels keep a bit for each element of a vector in half a word.
_WIDEST_VECTOR = 16


class Geometry(NamedTuple):
    group: int
    items: int
    vector_width: int
    ptx: bool = False
    registers: int = 0

    @property
    def rows(self) -> int:
        return self.items // self.vector_width

    @property
    def warps(self) -> int:
        return -(-self.group // (WARP if self.ptx else PORTABLE_WARP))

    def group_scan_bytes(self, item_size: int) -> int:
        """Local memory for group/scan.cl and a look-back."""
        return item_size * (3 + self.warps * (1 if self.ptx else PORTABLE_WARP + 2))

    def tile_scan_bytes(self, item_size: int) -> int:
        """Local memory for group/tile_scan.cl and a look-back."""
        return item_size * self.rows * self.group + self.group_scan_bytes(item_size)


class Needs(NamedTuple):
    """What one build of a primitive asks of its geometry."""

    table: str  # its name in the tuning tables
    size: int  # bytes that a work-item holds per element
    width: int  # bytes per element of the widest memory that it moves
    local_bytes: Callable[[Geometry], int]
    in_vectors: bool = True  # whether a work-item holds whole vectors
    odd_rows: bool = True  # whether it scans its vectors' totals in local memory
    widest_vector: int = _WIDEST_VECTOR  # in elements
    shape: Shape | None = None  # for a primitive that has no table


def fit(device: Device, strategy: str, needs: Needs, group_limit: int, is_short: bool = False) -> Geometry:
    if strategy == CHUNKED:
        vector_width = min(
            _power_of_two_within(_CPU_VECTOR_BYTES // (needs.width or needs.size)), needs.widest_vector
        )
        return Geometry(1, vector_width, vector_width)

    nvidia = tuning.uses_ptx(device, strategy)
    shape = needs.shape or tuning.look_up(device, strategy, needs, is_short)
    vector_width = _power_of_two_within(
        min(shape.vector_bytes // (needs.width or needs.size), shape.items, needs.widest_vector)
    )
    step = vector_width if needs.in_vectors else 1
    group, steps = min(shape.group, group_limit), shape.items // step
    while True:
        if needs.odd_rows and steps % 2 == 0:
            steps -= 1
        # The PTX look-back needs two whole warps.
        ptx = nvidia and group % WARP == 0 and group >= 2 * WARP
        geometry = Geometry(group, steps * step, vector_width, ptx, shape.registers if nvidia else 0)
        if needs.local_bytes(geometry) + _LOCAL_MARGIN <= device.local_mem_size:
            return geometry
        if steps > 1:
            steps -= 1
        elif group > 1:
            group //= 2
        else:
            raise UnsupportedError(f"{device.name} has too little local memory for elements of this size")


def _power_of_two_within(limit: int) -> int:
    return 1 << max(limit.bit_length() - 1, 0)
