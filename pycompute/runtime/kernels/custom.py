"""Builds a library writer's `.cl` file behind a prelude of its ranges and functions."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from pycompute.opencl.building.build_log import with_line_directive
from pycompute.opencl.enqueue.library_kernel import LibraryKernel
from pycompute.ranges.layout import Layout, Prelude
from pycompute.runtime.kernels.geometry import Geometry
from pycompute.runtime.kernels.loader import (
    KernelTable,
    Module,
    build_source,
    largest_group,
    prelude_text,
    remembered,
)
from pycompute.runtime.kernels.strategy import TILED

if TYPE_CHECKING:
    from pycompute.opencl import Program, Queue

DEFAULT_GROUP = 256

# A name, its code, and whether it stands for the one element of that range.
Role = tuple[str, Any, bool]

_FRAME = """\
#undef INLINE
#define PC_PARAMS ENV_PARAMS uint pc_unused
#define PC_BEGIN const Env pc_arguments = ENV_INIT, *pc_env = &pc_arguments
#define PC_SCOPE const Env *pc_env
#define PC_PASS pc_env
"""


class KernelFile(NamedTuple):
    name: str
    folder: str
    text: str
    # Headers may change between two readings of the file, so a reading with includes equals no other.
    reading: object

    def _is_constant(self) -> None:
        """Marks the class as one whose objects a plan's key may hold."""


class _CustomKernels(KernelTable):
    def __init__(self, program: Program, codes: list[str]) -> None:
        self._program, self._codes = program, [*codes, "I"]

    def build(self, queue: Queue, names: Collection[str]) -> None:
        for name in names:
            self.setdefault(name, LibraryKernel(self._program, name, self._codes))


def load_custom(
    queue: Queue, file: KernelFile, roles: tuple[Role, ...], constants: tuple[tuple[str, int], ...]
) -> Module:
    def build() -> Module:
        device = queue.device
        prelude = Prelude(device.supports("fp64"), vector_width=1)
        lines = [line for role in roles for line in _define(prelude, *role)]
        lines += [f"#define {name} {value}" for name, value in constants]
        lines.append(with_line_directive(file.text, file.name))
        source = prelude_text(prelude, device) + _FRAME + "\n".join(lines)
        program = build_source(queue, source, "", file.folder)
        geometry = Geometry(min(DEFAULT_GROUP, largest_group(device, prelude)), 1, 1)
        return Module(TILED, geometry, device, _CustomKernels(program, prelude.kernel_codes), prelude)

    return remembered(queue, (file, roles, constants), build)


def _define(prelude: Prelude, name: str, code: Any, is_value: bool) -> list[str]:
    target = code.emit(prelude)
    lines = [f"typedef {prelude.type(code.dtype)} {name}_t;"]
    if is_value:
        lines.append(f"#define {name} {target}_load(pc_env, 0)")
    elif isinstance(code, Layout):
        lines.append(f"#define {name}_load(i) {target}_load(pc_env, i)")
        lines.append(f"#define {name}_store(i, value) {target}_store(pc_env, i, value)")
    else:
        parameters = ", ".join(f"p{place}" for place in range(len(code.parameters)))
        lines.append(f"#define {name}({parameters}) {target}(pc_env, {parameters})")
    return lines
