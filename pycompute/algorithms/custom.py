"""Algorithms from a library writer's own `.cl` file."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pycompute._native import launch_plan
from pycompute.compiler import bind, element_type
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, public
from pycompute.opencl.building.includes import has_includes, read_source
from pycompute.primitives.common import divide_up
from pycompute.ranges.base import Operand, Range, as_integer, as_length
from pycompute.ranges.interop.adopt import as_input, as_range
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.makers import constant
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.call_context import CallContext
from pycompute.runtime.kernels.custom import KernelFile, load_custom
from pycompute.runtime.outputs import LENGTH

if TYPE_CHECKING:
    from pycompute.opencl import Event

_IDENTIFIER = re.compile(r"(?!pc_|PC_)[A-Za-z]\w*", re.ASCII)
_NOTHING: Mapping[str, Any] = {}


class Algorithm(metaclass=PublicType):
    """The kernels of a `.cl` file, built for whatever ranges and functions they are run with.

    The file is read now, as UTF-8; its `#include "..."` lines look beside it.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        name = os.fsdecode(path)
        text = read_source(name)
        folder = os.path.realpath(os.path.dirname(name))
        self._file = KernelFile(name, folder, text, object() if has_includes(text) else None)

    @public
    def run(
        self,
        kernel: str,
        global_size: int,
        local_size: int | None = None,
        *,
        reads: Mapping[str, Any] = _NOTHING,
        writes: Mapping[str, Any] = _NOTHING,
        functions: Mapping[str, tuple[Any, ...]] = _NOTHING,
        values: Mapping[str, Any] = _NOTHING,
        constants: Mapping[str, int] = _NOTHING,
        on: Any = None,
        wait_for: Any = None,
    ) -> Event:
        """Enqueue one kernel over `global_size` work-items, rounded up to a multiple of `local_size`.

        `reads` and `writes` name ranges; those in `writes` can be read too. `functions` names tuples of a
        function and, for each parameter, a dtype or a range whose elements it takes. `values` are kernel
        arguments, and `constants` are compiled in. Blocks only for host data.

        Elements of `writes` that the kernel does not store keep their values.
        """
        names = tuple(reads), tuple(writes), tuple(functions), tuple(values), tuple(constants)
        operands = (tuple(each.values()) for each in (reads, writes, functions, values, constants))
        args: tuple[Any, ...] = (self._file, kernel, global_size, local_size, names, *operands)
        context = CallContext(on)
        if launch_plan(_launch, args, {"on": on, "wait_for": wait_for}, context) is None:
            _launch(*args, on=context, wait_for=wait_for)
        assert context.last is not None
        return context.last._clone()


def _launch(
    file: KernelFile,
    kernel: str,
    n: int,
    local_size: int | None,
    names: tuple[tuple[str, ...], ...],
    reads: tuple[Any, ...],
    writes: tuple[Any, ...],
    functions: tuple[Any, ...],
    numbers: tuple[Any, ...],
    constants: tuple[Any, ...],
    *,
    on: CallContext,
    wait_for: Any = None,
) -> bool:
    """`Algorithm.run`, with the dictionaries as tuples, which a plan's key can describe."""
    _check_names([name for each in names for name in each])
    _check_names([kernel])
    on.name, size = f"kernel {kernel!r}", as_length(n, "global_size")
    group = 0 if local_size is None else as_length(local_size, "local_size")
    sources = {name: as_input(x) for name, x in zip(names[0], reads, strict=True)}
    targets = {name: as_range(x) for name, x in zip(names[1], writes, strict=True)}
    bound = {name: _bound(name, spec) for name, spec in zip(names[2], functions, strict=True)}
    values = {name: constant(1, value) for name, value in zip(names[3], numbers, strict=True)}
    macros = tuple((name, as_integer(value, name)) for name, value in zip(names[4], constants, strict=True))

    with Call(on, wait_for, (*sources.values(), *targets.values(), *bound.values())) as call:
        ranges = {name: call.write(target, fully=False) for name, target in targets.items()}
        ranges |= {name: call.read(source) for name, source in sources.items()}
        operands: dict[str, Operand] = {name: call.function(f) for name, f in bound.items()}
        values |= {f"{name}_length": constant(1, x._length, LENGTH) for name, x in ranges.items()}
        operands |= ranges | values
        roles = tuple((name, operand._code, name in values) for name, operand in operands.items())
        module = load_custom(call.queue, file, roles, macros)
        args = tuple(arg for operand in operands.values() for arg in operand._args)
        Kernels(call, module, args).launch(kernel, divide_up(size, group or module.group), 0, group=group)
    return True


def _check_names(names: list[Any]) -> None:
    for name in names:
        if not isinstance(name, str) or not _IDENTIFIER.fullmatch(name):
            raise InvalidValueError(f"{name!r} cannot be a name in OpenCL C: use ASCII letters, digits and _")
        if names.count(name) > 1:
            raise InvalidValueError(f"the name {name!r} is given twice")


def _bound(name: str, spec: Any) -> Any:
    if not isinstance(spec, tuple) or len(spec) < 2:
        raise InvalidTypeError(f"functions[{name!r}] must be a tuple of a function and its parameters' types")
    f, *parameters = spec
    dtypes = tuple(element_type(each.dtype if isinstance(each, Range) else each) for each in parameters)
    return bind(f, dtypes, spread=len(parameters) == 1 and type(parameters[0]) is Zipped)
