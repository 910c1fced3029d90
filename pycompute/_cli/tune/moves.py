"""The shapes that a search tries from a given one."""

from collections.abc import Iterator

from pycompute.runtime.kernels.geometry import Geometry
from pycompute.runtime.kernels.tuning_file import Shape, is_allowed

_EACH_FACTORS = (0.5, 0.75, 0.9, 1.12, 1.35, 2)
# About where a compute unit has room for one more work-group.
_REGISTER_LIMITS = (0, 40, 64, 80, 128)


def neighbours(table: str, shape: Shape, geometry: Geometry) -> list[Shape]:
    """`geometry` is what `shape` came to on the device, and steps start from that."""
    start = shape._replace(group=geometry.group, items=geometry.items)
    return [other for other in _steps(start, geometry) if is_allowed(table, other)]


def _steps(shape: Shape, geometry: Geometry) -> Iterator[Shape]:
    group, items, registers, vector_bytes = shape
    for factor in _EACH_FACTORS:
        yield shape._replace(items=round(items * factor))
    # Some kernels hold an odd number of vectors.
    yield shape._replace(items=items + 2 * geometry.vector_width)
    yield shape._replace(items=items - 2 * geometry.vector_width)
    yield shape._replace(group=group // 2)
    yield shape._replace(group=group * 2)
    yield shape._replace(vector_bytes=vector_bytes // 2)
    yield shape._replace(vector_bytes=vector_bytes * 2)
    # The same tile in other proportions, which no single step would reach without a loss.
    yield Shape(group // 2, items * 2, min(registers * 2, 255), vector_bytes)
    yield Shape(group * 2, items // 2, registers // 2, vector_bytes)
    if geometry.ptx:
        for limit in _REGISTER_LIMITS:
            yield shape._replace(registers=limit)
