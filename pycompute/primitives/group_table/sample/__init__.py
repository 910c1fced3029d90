"""Summarises some rows from all over the input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pycompute.opencl import Device
from pycompute.primitives.group_table.cells import ROW_ROLES, cell_constants, local_bytes, row_needs
from pycompute.ranges.base import Range
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

_SUMMARY_WORDS = 9
# Local memory has one and a half entries of four bytes for each sampled row, beside the bins.
_BYTES_PER_ROW, _BIN_BITS = 6, 9


class _SampleOptions(NamedTuple):
    kinds: tuple[int, ...]
    most_rows: int


class Sample(NamedTuple):
    """A summary of the sampled rows, whose keys lie from `least` to `greatest`."""

    least: int
    greatest: int
    # The keys that occur at least once, twice and three times.
    seen: list[int]
    # For each column, the least and greatest biased exponent of its finite floats but zero, if it has any.
    exponents: list[tuple[int, int] | None]
    # Only a GPU counts these rows.
    fullest_bin: int  # those in the fullest bin of a histogram of the keys
    clustered: int  # those whose key is near the next row's
    tiny: int  # those whose float is far below the greatest, in the column that has the most

    @classmethod
    def of(cls, summaries: np.ndarray[Any, Any]) -> Sample:
        keys, *columns = summaries.reshape(-1, _SUMMARY_WORDS).tolist()
        least, greatest = ~(keys[2] | keys[3] << 32) % (1 << 64), keys[0] | keys[1] << 32
        exponents = [((~each[2] & 0xFFFFFFFF) - 1, each[0] - 1) if each[0] else None for each in columns]
        tiny = max([each[4] for each in columns], default=0)
        return cls(least, greatest, keys[4:7], exponents, keys[7], keys[8], tiny)


class _GroupSample(Primitive):
    name = "group_table/sample"
    roles = ROW_ROLES

    def needs(self, codes: dict[str, Any], options: _SampleOptions) -> Needs:
        return row_needs(codes, 0)

    def constants(self, codes: dict[str, Any], options: _SampleOptions) -> dict[str, int | str]:
        sizes = {"MOST_SAMPLED": options.most_rows, "BIN_BITS": _BIN_BITS, "SUMMARY_WORDS": _SUMMARY_WORDS}
        return {**cell_constants(codes["keys"].dtype, options.kinds), **sizes}


_GROUP_SAMPLE = _GroupSample()


def most_sampled(device: Device) -> int:
    return max(local_bytes(device) - (4 << _BIN_BITS), 64) // _BYTES_PER_ROW // 2 * 2


def sample_rows(
    call: Call, rows: Sequence[Range], kinds: tuple[int, ...], count: int, binades: int, seed: int
) -> Vector:
    """The `Sample` of `count` rows, in which floats from `binades` below the greatest are tiny.

    `rows` has the keys and then the columns.
    """
    summaries = call.vector(len(rows) * _SUMMARY_WORDS, np.dtype(np.uint32))
    words = call.scratch(count * rows[0].dtype.itemsize)
    kernels = call.kernels(_GROUP_SAMPLE, tuple(rows), _SampleOptions(kinds, most_sampled(call.queue.device)))
    kernels.launch("sample", len(rows), summaries._args[0], words, seed, rows[0]._length, count, binades)
    return summaries
