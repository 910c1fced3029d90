"""The offsets that mark segments: one more than there are segments."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.compiler.symbolic import apply
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl.enqueue.plan import NEW
from pycompute.ranges.base import Range
from pycompute.ranges.inner_views import Neighbours
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.makers import transformed
from pycompute.ranges.vector import Vector, owner_of
from pycompute.runtime.call_context import DeferredResult

if TYPE_CHECKING:
    from pycompute.runtime.call import Call

_BYTE = np.dtype(np.uint8)


def as_offsets(offsets: Any) -> Range:
    bounds = as_input(offsets)
    if not bounds._length:
        raise InvalidValueError("offsets needs one more entry than there are segments, so at least one")
    if bounds.dtype.kind not in "iu":
        raise InvalidTypeError(f"offsets must be integers, not {bounds.dtype}")
    return bounds


def bad_offsets(offsets: Range, n: int, allow_empty: bool) -> Range:
    """Whether each offset is out of order or outside 0 to `n`."""
    most = apply(offsets.dtype.type, min(n, np.iinfo(offsets.dtype).max))

    def is_bad(before: Any, offset: Any, first: Any) -> Any:
        out_of_order = offset < before if allow_empty else (offset <= before) & ~first
        return out_of_order | (offset < 0) | (offset > most)

    return transformed(Neighbours(offsets), is_bad)


def require_good_offsets(bad: int | None, n: int, undone: str, allow_empty: bool = True) -> None:
    """`bad` is the device's count of `bad_offsets`, if the host has read it."""
    if bad:
        order = "not fall" if allow_empty else "rise, since an empty segment would need init="
        raise InvalidValueError(
            f"offsets must lie between 0 and {n} and must {order}, but {bad} of them "
            f"{'does' if bad == 1 else 'do'} not; nothing was {undone}"
        )


def checked_once(call: Call, outcome: Any, offsets: Any, n: int, allow_empty: bool = True) -> Any:
    """Let a call skip the wait for a check that its offsets have passed, as those of a sparse matrix do."""
    if type(outcome) is not DeferredResult or type(offsets) is not Vector:
        return outcome
    # A plan's result can name a storage only through a vector.
    given = [storage for storage, use in call._builder.uses.items() if not use & NEW]
    operands = tuple(owner_of(storage, call.queue, 0, _BYTE) for storage in given)
    return outcome._replace(checked=offsets, bounds=(n, allow_empty), operands=operands)
