"""Refuses a `for_each` whose result would depend on the order of its work-items."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from pycompute.compiler.frontend.memory.captured_memory import Access
from pycompute.compiler.frontend.tracer import Tracer
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import Bounds
from pycompute.errors import InvalidTypeError


class _Affine(NamedTuple):
    """`scale * parameter + offset`.

    A captured scale is named by its key, and has an offset below it or none.
    """

    parameter: int
    scale: Hashable
    offset: Bounds | None


def check_stores(tracer: Tracer, live: set[int]) -> dict[int, bool]:
    """For each table that is written, whether it is also read.

    An update of the work-item's own element loses its atomic.
    """
    ops, by_table = tracer.ops, defaultdict[int, list[Access]](list)
    for access in tracer.accesses:
        if access.place in live:
            by_table[ops[access.place].inputs[0]].append(access)
    written = {}
    for table, accesses in by_table.items():
        names = {ops[each.place].name for each in accesses}
        if names == {"load"}:
            continue
        if accesses[0].memory.is_read_on_host:
            raise _refusal(accesses[0], "the function stores to a range that it also reads as a whole")
        is_own = _are_own(tracer, accesses)
        for access in accesses:
            op = ops[access.place]
            if op.name == "update" and is_own:
                ops[access.place] = op._replace(attribute=(op.attribute[0], False))
            elif op.name == "update":
                _require_atomics(tracer, access, names)
            elif op.name == "load" and not is_own and names != {"load", "atomic"}:
                raise _refusal(
                    access,
                    "the function reads a range that other work-items may be storing to. Read a pc.copy of "
                    "it, use `+=` and its kin, or index it only by the element of a pc.views.counting",
                )
        written[table] = is_own and bool(names & {"load", "update"})
    return written


def _require_atomics(tracer: Tracer, access: Access, names: set[str]) -> None:
    table = tracer.ops[tracer.ops[access.place].inputs[0]]
    if "store" in names:
        raise _refusal(
            access,
            "the function updates a range that other work-items may be storing to; store in an earlier call",
        )
    if table.dtype.kind not in "iuf" or table.dtype.itemsize < 4 or not table.attribute.addressable:
        raise _refusal(
            access,
            "an update that work-items share is atomic, and needs aligned 32-bit or 64-bit numbers, not "
            f"{table.dtype}",
        )


def _refusal(access: Access, why: str) -> InvalidTypeError:
    return InvalidTypeError(why if access.line is None else f"{why} ({access.line})")


def _are_own(tracer: Tracer, accesses: list[Access]) -> bool:
    """Whether along some axis each work-item keeps to indices that no other uses."""
    if len({each.table for each in accesses}) > 1:
        return False
    for axis in range(len(accesses[0].indices)):
        forms = [form for each in accesses if (form := _affine(tracer, each.indices[axis]._index))]
        if len(forms) < len(accesses) or len({form[:2] for form in forms}) > 1:
            continue
        scale, offsets = forms[0].scale, [form.offset for form in forms if form.offset]
        if len(offsets) == len(forms):
            low, high = bounds.union(offsets)
            if not isinstance(scale, int) or (low >= 0 and high - low < scale):
                return True
    return False


def _affine(tracer: Tracer, place: int) -> _Affine | None:
    op = tracer.ops[place]
    if place in (tracer.distinct or ()):
        return _Affine(place, 1, (0, 0))
    if (
        op.name == "cast"
        and op.dtype.kind in "iu"
        and op.dtype.itemsize >= tracer.ops[op.inputs[0]].dtype.itemsize
    ):
        return _affine(tracer, op.inputs[0])
    if op.name not in ("add", "multiply") or op.dtype.kind not in "iu" or op.dtype.itemsize < 4:
        return None
    for inner, other in (op.inputs, op.inputs[::-1]):
        form, limits = _affine(tracer, inner), tracer.ops[other].bounds
        if form is None or limits is None:
            continue
        if op.name == "multiply" and form[1:] == (1, (0, 0)):
            if limits[0] == limits[1]:
                return form._replace(scale=limits[0])
            return form._replace(scale=key, offset=None) if (key := _captured_key(tracer, other)) else None
        if op.name == "add" and isinstance(form.scale, int) and form.offset:
            return form._replace(offset=bounds.exact("add", [form.offset, limits]))
        if op.name == "add" and form.offset is None and limits[0] >= 0 and other in tracer.counted:
            is_below = _captured_key(tracer, tracer.counted[other][1]._index) == form.scale
            return form._replace(offset=(0, 0)) if is_below else None
    return None


def _captured_key(tracer: Tracer, place: int) -> Hashable:
    while tracer.ops[place].name == "cast":
        place = tracer.ops[place].inputs[0]
    return ("captured", tracer.inputs[place]._key) if tracer.ops[place].name == "argument" else None
