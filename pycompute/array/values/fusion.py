"""Lazy element-wise expressions, which run inside the kernel that consumes them.

An `Expression` has the values that it would have had if it were computed at once. It is noted on each storage
that it reads, and a write there computes it first (memory/waiting.py).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import ref

from pycompute._native import add_step, flatten, register
from pycompute.algorithms.along_axis import transposed
from pycompute.algorithms.elementwise import copy
from pycompute.array.shapes import Shape, broadcast, broadcast_strides
from pycompute.array.values.axis_order import shared_order, transposition
from pycompute.array.values.nodes import Node, node_range
from pycompute.array.values.placement import Placement
from pycompute.array.values.rows import Totals, folded, folds_alone, folds_in, in_one_pass, without_folds
from pycompute.compiler.composition import same_value
from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Code
from pycompute.errors.user_calls import observers
from pycompute.memory.waiting import first_waiting, lock
from pycompute.opencl.base import hook
from pycompute.opencl.base.memory import other_context
from pycompute.primitives.fused_rows.steps import RowFold
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.vector import Vector, allocate

if TYPE_CHECKING:
    from pycompute.opencl import Queue

# The size of an expression: 1 for each step, 2 for each number, and for each array 3 and 5 for each axis. A
# unit takes under 5.4 bytes of a kernel's arguments, of which OpenCL promises 1,024.
MAX_SIZE = 160
# A shorter array stays in a cache, in whatever order it is read.
_SHORTEST_TRANSPOSED = 1 << 12


class Expression:
    """A lazy array. `node` is its last step, and `weight` bounds the size of its steps and numbers.

    `result` is None until it is computed. It `is_consumed` once a kernel has computed it on the way to
    something else, and it `repeats` steps if it was made from one that was.

    If it has folds (rows.py), `rows` is the shape that they reduce. The `twin` of a per-row expression is
    its view with or without the last axis, which will share its memory.
    """

    __slots__ = (
        "__weakref__", "arrays", "dtype", "is_consumed", "node", "queue", "recording", "repeats",
        "result", "rows", "shape", "size", "twin", "weight",
    )  # fmt: skip

    arrays: tuple[Placement, ...]
    dtype: DType
    is_consumed: bool
    node: Node
    queue: Queue
    recording: object
    repeats: bool
    result: Placement | None
    rows: Shape | None
    shape: Shape
    size: int
    twin: ref[Expression] | None
    weight: int

    def evaluate(self) -> Placement:
        with lock:
            if self.result is None:
                if observers and hook.is_recording() and hook.current() is not self.recording:
                    self.result = hook.unhooked(packed, self)  # a graph records only what was made in it
                else:
                    self.result = packed(self)
                if self.twin and (twin := self.twin()):
                    twin.result = Placement.over(self.result.vector, twin.shape)  # type: ignore[arg-type]
                    twin.node, twin.arrays, twin.recording, twin.rows = (), (), None, None
                self.node, self.arrays, self.recording, self.rows = (), (), None, None
            return self.result

    @property
    def is_per_row(self) -> bool:
        return self.rows is not None and self.rows != self.shape


Value: TypeAlias = Placement | Expression


def compute(code: Code, operands: Sequence[Value | Uniform], queue: Queue) -> Value:
    """`code` of each element of the broadcast operands, of which at least one is an array."""
    with lock:
        made: Expression = add_step(code, tuple(operands))
        if made is not None and made.queue is queue:
            return made
        made = combine(code, operands, queue)
        return made if wait_on(made, made.arrays) else made.evaluate()


def wait_on(made: Expression, arrays: Sequence[Placement]) -> bool:
    """Note an expression on the storages of arrays that it reads, unless it has to be computed at once."""
    for each in arrays:
        storage = each.storage
        if not storage.sees_all_writes:
            return False
        waiting = storage.waiting
        if waiting is None:
            waiting = first_waiting(storage)
        waiting.add(ref(made, waiting.discard))
    return True


def reshaped_rows(value: Value, shape: Shape) -> Expression | None:
    """A lazy view of a per-row expression, if `shape` only adds or drops the last axis."""
    if type(value) is not Expression or value.rows is None:
        return None
    with lock:
        rows, recording = value.rows, hook.current() if observers and hook.is_recording() else None
        if (
            not value.is_per_row
            or value.recording is not recording
            or shape not in (rows[:-1], (*rows[:-1], 1))
        ):
            return None
        if shape == value.shape:
            return value
        if value.twin and (twin := value.twin()):
            return twin
        twin = Expression()
        for name in Expression.__slots__[1:]:
            setattr(twin, name, getattr(value, name))
        twin.shape, twin.twin, value.twin = shape, ref(value), ref(twin)
        if not wait_on(twin, twin.arrays):
            twin.evaluate()
        return twin


def array_size(shape: Shape) -> int:
    """What an array counts towards MAX_SIZE."""
    return 3 + 5 * len(shape)


def combine(code: Code, operands: Sequence[Any], queue: Queue) -> Expression:
    """As `compute`, but the expression is not noted on the storages that it reads.

    The caller must hold the lock until it has consumed the expression.
    """
    shape: Any = None
    rows = None
    for each in operands:
        if type(each) is not Uniform:
            if type(each) is Expression:
                rows = rows or each.rows
            if each.queue is not queue and each.queue._context_ptr != queue._context_ptr:
                raise other_context("one of these arrays")
            if shape is None:
                shape, size = each.shape, each.size
            elif shape != each.shape:
                size = math.prod(shape := broadcast(shape, each.shape))
    recording = hook.current() if observers and hook.is_recording() else None
    if rows is not None:
        operands, rows = _with_same_rows(operands, shape, recording)

    node: list[Any] = [code]
    weight, repeats = 1, False
    arrays: tuple[Placement, ...] = ()
    for each in operands:
        if type(each) is Uniform:
            weight += 2
        elif type(each) is Expression:
            # Computing it again for each use would be slower, or in a loop would build ever new kernels.
            is_wasteful = (each.size != size and each.rows is None) or (each.is_consumed and each.repeats)
            if each.result is None and not is_wasteful and each.recording is recording:
                repeats = repeats or each.is_consumed or each.repeats
                weight += each.weight
                arrays += tuple([own for own in each.arrays if own not in arrays]) if arrays else each.arrays
                node.append(each.node)
                continue
            each = each.evaluate()
        if type(each) is Placement and each not in arrays:
            arrays += (each,)
        node.append(each)

    room = MAX_SIZE - len(arrays) * array_size(rows or shape)
    if weight > room:  # it counts a shared step once for each use
        steps, inputs = flatten(tuple(node))
        weight = len(steps) + 2 * (len(inputs) - len(arrays))
        if rows is not None:  # a fold may yet become an array
            weight += array_size(rows) * len(folds_in(inputs))
    if weight > room:
        waiting = [each for each in operands if type(each) is Expression and each.result is None]
        if waiting:
            max(waiting, key=lambda each: each.weight).evaluate()
            return combine(code, operands, queue)
    made = Expression()
    made.node, made.weight, made.arrays = tuple(node), weight, arrays
    made.dtype, made.shape, made.size = code.dtype, shape, size
    made.queue, made.recording, made.repeats = queue, recording, repeats
    made.result, made.is_consumed, made.rows, made.twin = None, False, rows, None
    return made


def _with_same_rows(
    operands: Sequence[Any], shape: Shape, recording: object
) -> tuple[list[Any], Shape | None]:
    """A step's operands without the folds that cannot be part of it, and the rows of the other folds."""
    values = [each for each in operands if type(each) is not Uniform]
    for each in values:
        if type(each) is Expression and (
            each.recording is not recording or (each.is_consumed and each.repeats)
        ):
            each.evaluate()
    all_rows = {each.rows if type(each) is Expression and each.shape == shape else None for each in values}
    rows = shape if len(all_rows) > 1 or None in all_rows else all_rows.pop()
    kept = []
    for each in operands:
        own = each.rows if type(each) is Expression else None
        if own is not None and not (own == rows and each.shape in (shape, (*own[:-1], 1))):
            each = _apart_from_folds(each) if each.shape == shape else each.evaluate()
        kept.append(each)
    # Only now is it known which folds are left, since computing an operand also computes its twin.
    return kept, rows if any(type(each) is Expression and each.rows for each in kept) else None


def _apart_from_folds(value: Expression) -> Value:
    """`value`, after its folds have been computed."""
    if value.is_per_row and (value.twin or _is_one_kernel(value, folds_in(flatten(value.node)[1]))):
        return value.evaluate()
    _store_folds(value)
    return value


def _is_one_kernel(value: Expression, folds: list[Totals]) -> bool:
    """Whether to compute the folds in the kernel of `value`, and not store them.

    A fold that was computed before is stored, so that no third pass is needed. So is the only fold under
    per-row steps, which costs little, and saves its other readers a pass over the rows.
    """
    for each in folds:
        if each.is_consumed:
            return False
    return len(folds) > 1 or not value.is_per_row or type(value.node[0]) is RowFold


def _store_folds(value: Expression) -> None:
    """Compute the folds, and let the expression read their results instead."""
    assert value.rows is not None
    shape = value.shape if value.is_per_row else (*value.rows[:-1], 1)
    node = without_folds(value.node, value.rows, shape, value.queue, {})
    if type(node) is Placement:
        node = same_value(node.dtype)._code, node
    arrays = tuple([each for each in flatten(node)[1] if type(each) is Placement])
    # The folds' inputs may now be freed, and a graph finds its expressions through what they read.
    wait_on(value, [each for each in arrays if each not in value.arrays])
    value.node, value.arrays, value.rows = node, arrays, None


def stored(value: Value) -> Placement:
    return value if isinstance(value, Placement) else value.result or value.evaluate()


def current(value: Value) -> Value:
    """`value` if it can still be fused here, and else its memory, which is computed if need be."""
    if isinstance(value, Placement):
        return value
    recording = hook.current() if observers and hook.is_recording() else None
    if value.result is None and value.recording is recording:
        if value.rows is None or value.rows == value.shape:
            return value
        with lock:
            return _apart_from_folds(value) if value.rows else value.result or value
    return value.evaluate()


def arrays_of(value: Value) -> tuple[Placement, ...]:
    value = current(value)
    return (value,) if isinstance(value, Placement) else value.arrays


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
    if value.rows is not None:
        _store_folds(value)
    return node_range(value.node, order, shape, size)


def memory_order(value: Value) -> Shape | None:
    """The axes in the memory order of the value's full-size inputs; None for C order or if they differ."""
    if type(value) is Placement and value.vector is not None:
        return None
    return shared_order(arrays_of(value), value.shape, value.size)


def packed(value: Value, out: Vector | None = None) -> Placement:
    """A copy in C order, in new memory or in a vector that overlaps nothing that it reads. Hold the lock."""
    shape, queue = value.shape, value.queue
    if type(value) is Expression and value.rows is not None:
        if (made := _with_folds(value, value.rows, out)) is not None:
            return Placement.over(made, shape)
        _store_folds(value)
    if value.size >= _SHORTEST_TRANSPOSED and len(shape) > 1:
        arrays = (value,) if isinstance(value, Placement) else value.arrays
        if (swap := transposition(arrays, shape, value.size)) is not None:
            order, matrices = swap
            return Placement.over(transposed(_elements(value, order, shape), matrices, out, on=queue), shape)
    return Placement.over(copy(_elements(value, None, shape), out=out, on=queue), shape)


def _with_folds(value: Expression, rows: Shape, out: Vector | None) -> Vector | None:
    """The value from one kernel, if its folds can and should be computed there."""
    steps, members = flatten(value.node)
    folds = folds_in(members)
    if not _is_one_kernel(value, folds) or (
        rows == value.shape and transposition(value.arrays, rows, value.size)
    ):
        return None
    is_fold = type(value.node[0]) is RowFold
    if is_fold and len(folds) == 1 and out is None and folds_alone(value.queue):
        return folded(value.node[0], value.node[1], rows, value.queue)
    made = in_one_pass(steps, members, rows, value.queue, out)
    if made is not None:
        value.is_consumed = True
        # If the value is itself a fold, expressions that were made from it may still fuse that fold.
        for each in folds[: -1 if is_fold else None]:
            each.is_consumed = True
    return made


def new_packed(value: Value) -> Placement:
    """A copy in C order in new memory. Unlike `packed`, it takes the lock itself."""
    with lock:
        return packed(current(value))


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
    is_elementwise = extents is None and all(_coincides(each, target) for each in overlapping)
    if (overlapping and not is_elementwise) or (value.size != target.size and isinstance(value, Expression)):
        value = stored(value) if isinstance(value, Expression) else packed(value)
    elif target.vector is not None and value.shape == shape and value.queue is queue and not overlapping:
        packed(current(value), target.vector)
        return
    copy(elements(value, None, shape), out=place, on=queue)


def _coincides(source: Placement, target: Placement) -> bool:
    """Whether `source` aliases `target` element by element."""
    same_start = source.storage is target.storage and source.offset == target.offset
    strides = (broadcast_strides(each.shape, each.strides, target.shape) for each in (source, target))
    return same_start and source.dtype.itemsize == target.dtype.itemsize and len(set(strides)) == 1


def new_placement(queue: Queue, shape: Shape, dtype: DType) -> Placement:
    return Placement.over(allocate(queue, math.prod(shape), dtype), shape)


register(placement_type=Placement, expression_type=Expression)
