"""Element-wise work that waits, to run inside the kernel that consumes it.

An `Expression` has the values that it would have had if it were computed at once. It is noted on each storage
that it reads, and a write there computes it first (memory/waiting.py).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from weakref import ref

from pycompute.algorithms.along_axis import transposed
from pycompute.algorithms.elementwise import copy
from pycompute.array.placement import Placement
from pycompute.array.shapes import Shape, broadcast, picked, stretched
from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Code
from pycompute.errors.user_calls import observers
from pycompute.memory.storage import Storage
from pycompute.memory.waiting import first_waiting, lock
from pycompute.opencl.base import hook
from pycompute.opencl.base.memory import other_context
from pycompute.ranges.base import Range
from pycompute.ranges.computed import Computed, Formula, applied, formula
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.vector import Vector, allocate
from pycompute.ranges.view_layouts import ConstantLayout, interned

if TYPE_CHECKING:
    from pycompute.opencl import Queue

MAX_STEPS = 96
MAX_ARRAYS = 12
# OpenCL promises a kernel 1,024 bytes of arguments. The rest is for its output and its own.
_ARGUMENT_BYTES = 704
# A shorter array stays in a cache, in whatever order it is read.
_SHORTEST_TRANSPOSED = 1 << 12


class ScalarType(NamedTuple):
    formula: Formula
    layout: Layout


@lru_cache(maxsize=LAYOUTS_KEPT)
def scalar_type(dtype: DType) -> ScalarType:
    return ScalarType(formula((dtype,), ()), interned(ConstantLayout, dtype))


class Scalar:
    """A number in an expression. It is a kernel argument."""

    __slots__ = ("formula", "vector")

    def __init__(self, kind: ScalarType, data: bytes) -> None:
        self.formula, self.vector = kind.formula, Uniform(kind.layout, (data,), 1)


class Expression:
    """`result` is None until it is computed.

    It `is_consumed` once a kernel has computed it on the way to something else, and it `repeats` steps if it
    was made from one that was.
    """

    __slots__ = (
        "__weakref__",
        "dtype",
        "formula",
        "inputs",
        "is_consumed",
        "queue",
        "recording",
        "repeats",
        "result",
        "shape",
        "size",
    )

    dtype: DType
    formula: Formula
    inputs: Sequence[Placement | Scalar]
    is_consumed: bool
    queue: Queue
    recording: object
    repeats: bool
    result: Placement | None
    shape: Shape
    size: int

    def evaluate(self) -> Placement:
        with lock:
            if self.result is None:
                if observers and hook.is_recording() and hook.current() is not self.recording:
                    with hook.unhooked():  # a graph must not record what was made outside it
                        self.result = packed(self)
                else:
                    self.result = packed(self)
                self.inputs, self.recording = (), None
            return self.result


Value: TypeAlias = Placement | Expression


class _Joined(NamedTuple):
    formula: Formula
    most_dimensions: int  # with which its arguments fit a kernel; negative if it is too large for any


@lru_cache(maxsize=LAYOUTS_KEPT)
def _joined(code: Code, arrays: int, *parts: Any) -> _Joined:
    """`parts` are each operand's formula, followed by the places of its inputs."""
    starts = [k for k, part in enumerate(parts) if type(part) is Formula]
    whole = applied(code, [(parts[k], parts[k + 1 : k + 1 + len(parts[k].inputs)]) for k in starts])
    if len(whole.steps) > MAX_STEPS or arrays > MAX_ARRAYS:
        return _Joined(whole, -1)
    # An array takes 8 bytes and 24 for each axis, or a little less.
    room = _ARGUMENT_BYTES - sum(max(dtype.itemsize, 8) for dtype in whole.inputs)
    return _Joined(whole, room // (24 * arrays))


def compute(code: Code, operands: Sequence[Value | Scalar], queue: Queue) -> Value:
    """`code` of each element of the broadcast operands, of which at least one is no scalar."""
    with lock:
        return _waiting(combine(code, operands, queue))


def _waiting(made: Expression) -> Value:
    for each in made.inputs:
        if type(each) is Placement:
            storage = each.storage
            # Others can write unseen to any memory but the pool's.
            if storage._pool is None or type(storage) is not Storage:
                return made.evaluate()
            waiting = storage.waiting
            if waiting is None:
                waiting = first_waiting(storage)
            waiting.add(ref(made, waiting.discard))
    return made


def extended(own: Value, other: Placement | Scalar, whole: Formula) -> Value | None:
    """`compute` for the commonest step, whose formula is known: that of `own`, with `other` as a new input.

    `other` needs no broadcast. None if anything else is unusual.
    """
    with lock:
        if type(own) is Expression:
            if own.result is not None or own.is_consumed or own.recording is not None:
                return None
            inputs, repeats = own.inputs, own.repeats
        else:
            inputs, repeats = (own,), False  # type: ignore[assignment]
        is_large = (
            len(inputs) >= MAX_ARRAYS or (len(inputs) + 1) * (16 + 24 * len(own.shape)) > _ARGUMENT_BYTES
        )
        if observers or is_large or other in inputs:
            return None
        made = Expression()
        made.formula, made.dtype, made.inputs, made.queue = whole, whole.dtype, (*inputs, other), own.queue
        made.shape, made.size, made.recording, made.repeats = own.shape, own.size, None, repeats
        made.result, made.is_consumed = None, False
        return _waiting(made)


def combine(code: Code, operands: Sequence[Value | Scalar], queue: Queue) -> Expression:
    """As `compute`, but nothing waits: the caller holds the lock until it has consumed the expression."""
    shape = None
    for each in operands:
        if not isinstance(each, Scalar):
            if each.queue is not queue and each.queue._context_ptr != queue._context_ptr:
                raise other_context("one of these arrays")
            shape = each.shape if shape is None or shape == each.shape else broadcast(shape, each.shape)
    assert shape is not None
    size = math.prod(shape)
    recording = hook.current() if observers and hook.is_recording() else None

    inputs: list[Any] = []
    parts: list[Any] = []
    scalars, repeats = 0, False
    for each in operands:
        if type(each) is Expression:
            # Computing it again for each use would be slower, or in a loop would build ever new kernels.
            is_wasteful = each.size != size or (each.is_consumed and each.repeats)
            if each.result is None and not is_wasteful and each.recording is recording:
                repeats = repeats or each.is_consumed or each.repeats
                parts.append(each.formula)
                for own in each.inputs:
                    if own not in inputs:
                        inputs.append(own)
                        scalars += type(own) is Scalar
                    parts.append(inputs.index(own))
                continue
            each = each.evaluate()
        if each not in inputs:
            inputs.append(each)
            scalars += type(each) is Scalar
        parts += each.formula, inputs.index(each)

    whole, most_dimensions = _joined(code, len(inputs) - scalars, *parts)
    if most_dimensions < len(shape):
        waiting = [each for each in operands if type(each) is Expression and each.result is None]
        if waiting:
            max(waiting, key=lambda each: len(each.formula.steps)).evaluate()
            return combine(code, operands, queue)
    made = Expression()
    made.formula, made.dtype, made.inputs, made.queue = whole, whole.dtype, inputs, queue
    made.shape, made.size, made.recording, made.repeats = shape, size, recording, repeats
    made.result, made.is_consumed = None, False
    return made


def stored(value: Value) -> Placement:
    return value if isinstance(value, Placement) else value.result or value.evaluate()


def current(value: Value) -> Value:
    """The memory of an expression that has some, or that may not be fused here."""
    if isinstance(value, Placement):
        return value
    recording = hook.current() if observers and hook.is_recording() else None
    if value.result is None and value.recording is recording:
        return value
    return value.evaluate()


def arrays_of(value: Value) -> list[Placement]:
    value = current(value)
    return [value] if isinstance(value, Placement) else [e for e in value.inputs if type(e) is Placement]


def elements(value: Value, order: Shape | None = None, shape: Shape | None = None) -> Range:
    """The range of a value that is broadcast to `shape`, with its axes in this order. Hold the lock."""
    return _elements(current(value), order, value.shape if shape is None else shape)


def _elements(value: Value, order: Shape | None, shape: Shape) -> Range:
    size = value.size if shape is value.shape else math.prod(shape)
    if not size:
        return allocate(value.queue, 0, value.dtype)
    if isinstance(value, Placement):
        is_plain = value.vector is not None and order is None and value.size == size
        return value.vector if is_plain else value.as_range(shape, order)[0]  # type: ignore[return-value]
    value.is_consumed = True
    members: list[Any] = []
    extents: dict[int, Shape] = {}
    for each in value.inputs:
        if isinstance(each, Scalar) or (each.vector is not None and order is None and each.size == size):
            members.append(each.vector)
            continue
        member, divisors = each.as_range(shape, order)
        if divisors is not None:
            extents[len(members)] = divisors
        members.append(member)
    if not extents:
        return Computed(value.formula, members, size)
    firsts = {divisors: place for place, divisors in reversed(extents.items())}
    leaders = tuple([firsts[extents[k]] if k in extents else None for k in range(len(members))])
    return Computed(value.formula, members, size, leaders)


def memory_order(value: Value) -> Shape | None:
    """The axes in the order in which the value's whole arrays lie, if they agree and that is not C order."""
    shape, found = value.shape, None
    for each in arrays_of(value):
        if each.size == value.size:
            if each.vector is not None:
                return None
            strides = stretched(each.shape, each.strides, shape)
            order = tuple(sorted(range(len(shape)), key=lambda axis: -abs(strides[axis] or math.inf)))
            moving = [axis for axis in order if shape[axis] > 1]
            if moving == sorted(moving) or found not in (None, order):
                return None
            found = order
    return found


def packed(value: Value, out: Vector | None = None) -> Placement:
    """A copy in C order, in new memory or in a vector that overlaps nothing that it reads. Hold the lock."""
    shape, queue = value.shape, value.queue
    if value.size >= _SHORTEST_TRANSPOSED and len(shape) > 1 and (swap := _swap_of(value)) is not None:
        order, matrices = swap
        return Placement.over(transposed(_elements(value, order, shape), matrices, out, on=queue), shape)
    return Placement.over(copy(_elements(value, None, shape), out=out, on=queue), shape)


def _swap_of(value: Value) -> tuple[Shape, Shape] | None:
    """If the value is a batch of transposed matrices: the order of axes that undoes that, and their shape."""
    whole = [value] if isinstance(value, Placement) else [e for e in value.inputs if type(e) is Placement]
    whole = [each for each in whole if each.size == value.size]
    if not whole or any(each.vector is not None for each in whole):
        return None
    shape = value.shape
    moving = [axis for axis, extent in enumerate(shape) if extent > 1]
    strides = [stretched(each.shape, each.strides, shape) for each in whole]
    fastest = {min(moving, key=lambda axis: abs(own[axis]) or math.inf) for own in strides}
    if len(fastest) > 1 or (last := fastest.pop()) == moving[-1]:
        return None
    first = last
    while first and (
        shape[first - 1] == 1
        or strides[0][first - 1] == strides[0][last] * math.prod(shape[first : last + 1])
    ):
        first -= 1
    groups = range(first), range(last + 1, len(shape)), range(first, last + 1)
    return tuple(axis for group in groups for axis in group), tuple(
        math.prod(picked(shape, g)) for g in groups
    )


def apart_from(value: Value, target: Placement) -> Value:
    """`value`, computed now if the write to `target` would compute it anyway."""
    reads_it = any(each.storage is target.storage for each in arrays_of(value))
    return stored(value) if reads_it else current(value)


def assign(target: Placement, value: Value) -> None:
    """Store a value of the target's type, which broadcasts to its shape. Hold the lock."""
    if not target.size:
        return
    shape, queue = target.shape, target.queue
    if value.queue._context_ptr != queue._context_ptr:
        raise other_context("one of these arrays")
    overlapping = [each for each in arrays_of(value) if each.may_overlap(target)]
    place, extents = target.as_range(shape)
    in_step = extents is None and all(_coincides(each, target) for each in overlapping)
    if (overlapping and not in_step) or (value.size != target.size and isinstance(value, Expression)):
        value = stored(value) if isinstance(value, Expression) else packed(value)
    elif target.vector is not None and value.shape == shape and value.queue is queue and not overlapping:
        packed(current(value), target.vector)
        return
    copy(elements(value, None, shape), out=place, on=queue)


def _coincides(source: Placement, target: Placement) -> bool:
    """Whether each element of `source` is read for the one that lies in its place."""
    same_start = source.storage is target.storage and source.offset == target.offset
    strides = (stretched(each.shape, each.strides, target.shape) for each in (source, target))
    return same_start and source.dtype.itemsize == target.dtype.itemsize and len(set(strides)) == 1


def new_placement(queue: Queue, shape: Shape, dtype: DType) -> Placement:
    return Placement.over(allocate(queue, math.prod(shape), dtype), shape)
