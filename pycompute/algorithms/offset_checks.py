"""The check of its offsets that a segmented call hands to its primitive."""

from __future__ import annotations

from functools import partial

from pycompute.algorithms.folds.reduction import count_into
from pycompute.primitives.common import OffsetCheck
from pycompute.ranges.base import Range
from pycompute.runtime.arguments.offsets import bad_offsets
from pycompute.runtime.call import Call


def offset_check(call: Call, offsets: Range, n: int, faults: Range, allow_empty: bool = True) -> OffsetCheck:
    """`offsets` are bound and cut `n` elements. `faults` is readable, and gets the number of bad ones."""
    wrong = bad_offsets(offsets, n, allow_empty)
    return OffsetCheck(wrong, faults, partial(count_into, call, wrong, faults))
