"""Algorithms whose blocks need nothing from each other."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from pycompute.algorithms.elementwise import store
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import DType
from pycompute.execution.split.blocks import local, owned
from pycompute.execution.split.runner import Runner, Task
from pycompute.opencl import Queue
from pycompute.ranges.makers import bind_over, constant, counting, transformed
from pycompute.ranges.vector import Vector, allocate
from pycompute.runtime.outputs import Output


def transform(runner: Runner, algorithm: Task, x: Any, f: Any, dtype: Any, out: Any) -> Any:
    made = bind_over(runner.describe(x), f, None if dtype is None else element_type(dtype)).dtype
    columns = runner.split({"x": x}, [made])
    return runner.emit(partial(_transformed, f=f, dtype=made), columns, [out], [made], "each")[0]


def _transformed(queue: Queue, block: Any, f: Any, dtype: DType) -> tuple[Vector]:
    # As part of a view, the vectors that `f` captures come to this device too.
    source = local(transformed(local(block, queue), f, dtype), queue)
    return (store(source, allocate(queue, len(source), dtype), queue, None),)


def copy(runner: Runner, algorithm: Task, x: Any, out: Any) -> Any:
    source = runner.describe(x)
    dtype = source.dtype
    Output(out).require_fit(source)
    return runner.emit(_copied, runner.split({"x": x}, [dtype]), [out], [dtype], "each")[0]


def _copied(queue: Queue, block: Any) -> tuple[Vector]:
    return (owned(block, queue),)


def fill(runner: Runner, algorithm: Task, x: Any, value: Any) -> Any:
    target = runner.describe(x)
    return copy(runner, algorithm, constant(len(target), value, target.dtype), x)


def iota(runner: Runner, algorithm: Task, x: Any, start: Any) -> Any:
    target = runner.describe(x)
    return copy(runner, algorithm, counting(len(target), start, 1, target.dtype), x)


def generate(runner: Runner, algorithm: Task, x: Any, f: Any) -> Any:
    return transform(runner, algorithm, counting(len(runner.describe(x)), dtype=np.int64), f, None, x)


def replace(runner: Runner, algorithm: Task, x: Any, **options: Any) -> Any:
    dtype = runner.describe(x).dtype
    task = partial(_changed, change=partial(algorithm, **options))
    return runner.emit(task, runner.split({"x": x}, [dtype]), [x], [dtype], "each")[0]


def _changed(queue: Queue, block: Any, change: Task) -> tuple[Vector]:
    return (change(owned(block, queue), on=queue),)


def replace_copy(runner: Runner, algorithm: Task, x: Any, out: Any, **options: Any) -> Any:
    dtype = runner.describe(x).dtype
    task = partial(_made, make=partial(algorithm, **options))
    return runner.emit(task, runner.split({"x": x}, [dtype]), [out], [dtype], "each")[0]


def copy_if(runner: Runner, algorithm: Task, x: Any, pred: Any, mask: Any, out: Any) -> Any:
    dtype = runner.describe(x).dtype
    columns = runner.split({"x": x} if mask is None else {"x": x, "mask": mask}, [dtype])
    task = partial(_made, make=partial(algorithm, pred=pred))
    return runner.emit(task, columns, [out], [dtype], "at most")[0]


def transform_if(runner: Runner, algorithm: Task, x: Any, f: Any, pred: Any, out: Any) -> Any:
    dtype = bind_over(runner.describe(x), f).dtype
    task = partial(_made, make=partial(algorithm, f=f, pred=pred))
    return runner.emit(task, runner.split({"x": x}, [dtype]), [out], [dtype], "at most")[0]


def _made(queue: Queue, block: Any, mask: Any = None, *, make: Task) -> tuple[Vector]:
    options = {} if mask is None else {"mask": local(mask, queue)}
    return (make(local(block, queue), on=queue, **options),)
