"""A user's element-wise kernel, run block by block."""

from __future__ import annotations

from functools import partial
from typing import Any

from pycompute.errors import InvalidTypeError, UnsupportedError
from pycompute.execution.split.blocks import blaming, owned
from pycompute.execution.split.runner import Runner
from pycompute.opencl import Kernel, Program, Queue
from pycompute.ranges.vector import Vector


def launch(
    runner: Runner, queues: list[Queue], source: str, name: str, options: str, args: tuple[Any, ...]
) -> None:
    kernels: dict[int, Kernel] = {}
    for queue in queues:
        with blaming(queue):
            if queue._context_ptr not in kernels:
                kernels[queue._context_ptr] = Program(queue.context, source).build(options).kernel(name)
    listed = kernels[queues[0]._context_ptr]._parameters
    parameters = [each for each in listed if each is not None]
    if len(parameters) != len(listed):
        raise UnsupportedError(f"the driver does not tell which parameters {name} writes")
    if len(args) != len(parameters):
        raise InvalidTypeError(f"{name} takes {len(parameters)} arguments, not {len(args)}")
    pointers = [place for place, each in enumerate(parameters) if each.kind == "pointer"]
    written = [place for place in pointers if not parameters[place].const]
    if not written:
        raise InvalidTypeError(f"{name} has no pointer parameter that it can write to")

    columns = runner.split({parameters[place].name: args[place] for place in pointers}, [])
    task = partial(_launched, kernels=kernels, args=args, pointers=pointers, written=written)
    outs = [args[place] for place in written]
    runner.emit(task, columns, outs, [runner.describe(out).dtype for out in outs], "each")


def _launched(
    queue: Queue,
    *blocks: Any,
    kernels: dict[int, Kernel],
    args: tuple[Any, ...],
    pointers: list[int],
    written: list[int],
) -> tuple[Vector, ...]:
    values = list(args)
    for place, block in zip(pointers, blocks, strict=True):
        # Parameters that are given one range share its memory, as they would on one device.
        twin = next(other for other in pointers if args[other] is args[place])
        values[place] = owned(block, queue) if twin == place else values[twin]
    if len(blocks[0]):
        kernels[queue._context_ptr](queue, len(blocks[0]), None, *values)
    return tuple(values[place] for place in written)
