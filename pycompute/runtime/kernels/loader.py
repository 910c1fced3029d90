"""Builds a primitive's `.cl` file for given ranges and functions, and remembers the result."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

from pycompute.errors import UnsupportedError
from pycompute.memory.persistent_scratch import PERSISTENT_SLOT_BYTES
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.building.disk_cache import key_of
from pycompute.opencl.enqueue.library_kernel import LibraryKernel, build_library
from pycompute.ranges.layout import Layout, Prelude
from pycompute.runtime.device_state import remember
from pycompute.runtime.kernels import kernel_text
from pycompute.runtime.kernels.geometry import Geometry, Needs, fit
from pycompute.runtime.kernels.strategy import CHUNKED, LOOKBACK, choose_strategy, forced_strategy
from pycompute.runtime.kernels.volatile import with_volatile_members

if TYPE_CHECKING:
    from pycompute.compiler import Source
    from pycompute.opencl import Device, Program, Queue

MODULES_KEPT = 1024
DUMP_VARIABLE = "PYCOMPUTE_DUMP_DIR"

_FLOAT_ATOMICS_CAPABILITY = 60
_STACK_BYTES = 1 << 20
_building = new_lock()

_RANGE_FUNCTIONS = ("load", "store", "load_vector", "store_vector", "wide", "address", "fetch")
_STAGE_NAMES = ("stage_t", "stage", "staged", "store_span")


class Primitive:
    """The host side of `NAME/cpu.cl` and `NAME/gpu.cl`, in the folder `primitives`.

    `roles` names the ranges and functions that the files use, in the order that they are passed. The methods
    get their codes by role, and the options that were given to `load`.
    """

    name: str
    roles: tuple[str, ...]
    table = ""  # its name in the tuning tables, where that differs
    # Whether its kernel loads an element in just one place. Elsewhere on a GPU, a function that loops is not
    # inlined, since a tile would hold dozens of copies.
    calls_once = False
    # Kernels that join its first program even if that plan does not launch them: a later plan of the same
    # call will, or they take less time to build than an empty program does.
    built_early: tuple[str, ...] = ()

    def needs(self, codes: dict[str, Any], options: Any) -> Needs:
        raise NotImplementedError

    def constants(self, codes: dict[str, Any], options: Any) -> dict[str, int | str]:
        """Macros for the `.cl` files. WIDE_INDEX and STREAMS are off unless they are set here."""
        return {}

    def generated(self, source: Source, codes: dict[str, Any], options: Any) -> dict[str, int | str]:
        """Macros that need the program's prelude, such as a fault site's number from `source.fault`."""
        return {}


class KernelTable(dict[str, LibraryKernel]):
    """The kernels that have been built, by name."""

    def build(self, queue: Queue, names: Collection[str]) -> None:
        """Add those of these kernels that are missing."""
        raise NotImplementedError


class Module:
    """A primitive for given ranges and functions: its kernels, and the geometry to launch them with."""

    __slots__ = (
        "chunked",
        "fault_sites",
        "group",
        "kernels",
        "most_group",
        "one_pass",
        "ptx",
        "tile",
        "units",
    )

    def __init__(
        self, strategy: str, geometry: Geometry, device: Device, kernels: KernelTable, prelude: Prelude
    ) -> None:
        self.chunked = strategy == CHUNKED
        self.one_pass = strategy == LOOKBACK
        self.ptx = geometry.ptx
        self.group = geometry.group
        self.tile = geometry.group * geometry.items
        self.units = device.max_compute_units
        self.most_group = largest_group(device, prelude)  # for kernels that require no size
        self.kernels = kernels
        self.fault_sites = tuple(prelude.fault_sites)


def load(
    queue: Queue, primitive: Primitive, codes: tuple[Any, ...], options: Hashable, is_short: bool
) -> Module:
    key = (primitive, codes, options, is_short, forced_strategy())
    module = queue._state.modules.get(key)
    if module is not None:
        return module
    by_role = dict(zip(primitive.roles, codes, strict=False))
    return remembered(
        queue,
        key,
        partial(_build, queue, primitive, by_role, options, is_short, choose_strategy(queue.device)),
    )


def remembered(queue: Queue, key: Hashable, build: Callable[[], Module]) -> Module:
    modules = queue._state.modules
    # Threads that start on the same call would each build it.
    with _building:
        return modules.get(key) or remember(modules, key, build(), MODULES_KEPT)


def _build(
    queue: Queue, primitive: Primitive, codes: dict[str, Any], options: Any, is_short: bool, strategy: str
) -> Module:
    device = queue.device
    body = kernel_text.read(f"{primitive.name}/{'cpu' if strategy == CHUNKED else 'gpu'}.cl")
    needs, group_limit = primitive.needs(codes, options), device.max_work_group_size
    while True:
        geometry = fit(device, strategy, needs, group_limit, is_short)
        constants = _constants(device, strategy, geometry, primitive.constants(codes, options))
        constants["SHORT"] = int(is_short)
        constants["SUB_GROUPS"] = int(_uses_sub_groups(device, geometry, body, constants))
        prelude = Prelude(device.supports("fp64"), geometry.vector_width, bool(constants["STREAMS"]))
        prelude.inlines_loops = primitive.calls_once or strategy == CHUNKED
        names = _emit_roles(prelude, codes)
        if geometry.group > (most := largest_group(device, prelude)):
            group_limit = most
            continue
        constants |= primitive.generated(prelude, codes, options)
        macros = "".join(f"#define {name} {value}\n" for name, value in constants.items())
        head = prelude_text(prelude, device) + names + macros
        flags = f" -cl-nv-maxrregcount={geometry.registers}" if geometry.registers else ""
        if device._quirks.without_sub_groups and not (constants["SUB_GROUPS"] or prelude.has_user_text):
            flags += f" {device._quirks.without_sub_groups}"
        build = partial(build_source, options=flags, sub_groups=bool(constants["SUB_GROUPS"]))
        kernels = _PrimitiveKernels(
            build, head, body, prelude.kernel_codes, ("clear", *primitive.built_early)
        )
        unlimited = geometry.group == 1 or device._quirks.understates_group_limit
        if unlimited or kernels.allow(queue, geometry.group):
            return Module(strategy, geometry, device, kernels, prelude)
        group_limit = geometry.group // 2


def largest_group(device: Device, prelude: Prelude) -> int:
    """A CPU driver may put the private arrays of a whole work-group on one thread's stack, and not check."""
    if not (device._is_cpu and prelude.private_bytes):
        return device.max_work_group_size
    fitting = max(_STACK_BYTES // prelude.private_bytes, 1)
    return min(1 << fitting.bit_length() - 1, device.max_work_group_size)


def prelude_text(prelude: Prelude, device: Device) -> str:
    """Raises an UnsupportedError for what the device lacks, where its compiler would only fail."""
    for capability in sorted(prelude.capabilities):
        device._require(capability)
    prelude.vectorises_loops = not device._quirks.miscompiles_last_values
    prelude.unrolls_branches = not device._quirks.crashes_on_unrolled_branches
    prelude.has_irregular_loop |= (
        prelude.has_shared_recurrence and device._quirks.crashes_on_shared_recurrences
    )
    is_native = (
        device._quirks.adds_floats_atomically and device._nvidia_capability >= _FLOAT_ATOMICS_CAPABILITY
    )
    may_tear = not device._quirks.loads_64_bits_whole
    return (
        "#define ADDS_FLOATS_ATOMICALLY\n" * is_native
        + "#define LOADS_MAY_TEAR\n" * may_tear
        + prelude.text()
    )


def build_source(
    queue: Queue, source: str, options: str, folder: str | None = None, sub_groups: bool = False
) -> Program:
    """`folder` is where the source's includes are."""
    device = queue.device
    if device._quirks.cuts_loops_short:
        raise UnsupportedError(
            f"{device.name} in Mesa {device.driver_version} ends long loops early, which gives wrong "
            "results. Install Mesa 25.0 or newer, or PoCL"
        )
    if not device.endian_little:
        raise UnsupportedError(
            f"{device.name} is big-endian, and pycompute's kernels are for little-endian devices"
        )
    if device._quirks.drops_copied_stores:
        source = with_volatile_members(source)
    if dump := os.environ.get(DUMP_VARIABLE):
        os.makedirs(dump, exist_ok=True)
        with open(os.path.join(dump, f"{key_of(source)[:16]}.cl"), "wb") as file:
            file.write(source.encode(errors="surrogateescape"))
    language = "1.2" if not sub_groups else "3.0" if device._version >= (3, 0) else "2.0"
    return build_library(queue, source, f"-cl-std=CL{language} {device._exact_options}{options}", folder)


def _constants(
    device: Device, strategy: str, geometry: Geometry, own: dict[str, int | str]
) -> dict[str, int | str]:
    host_compiler = strategy == CHUNKED and device._quirks.host_compiler
    constants = {
        "GROUP": geometry.group,
        "ITEMS_PER_THREAD": geometry.items,
        "VECTOR_WIDTH": geometry.vector_width,
        "PTX": geometry.ptx,
        "ONE_PASS": strategy == LOOKBACK,
        "UNROLLED": strategy == CHUNKED or not device._is_cpu,
        "HOST_COMPILER": host_compiler,
        "WIDE_INDEX": False,
        "PERSISTENT_SLOT_BYTES": PERSISTENT_SLOT_BYTES,
        **own,
        "STREAMS": host_compiler and own.get("STREAMS", False),
    }
    return {name: value if isinstance(value, str) else int(value) for name, value in constants.items()}


def _uses_sub_groups(device: Device, geometry: Geometry, body: str, constants: dict[str, int | str]) -> bool:
    """Only kernels that scan sums gain from them. The rest stays OpenCL C 1.2."""
    sums = "SUM_TYPE" in constants or "#define SUM_TYPE" in body
    able = device._version >= (2, 0) and not device._nvidia_capability and device.supports("sub_groups")
    return sums and geometry.group > 1 and able and not device._quirks.sums_sub_groups_wrongly


def _emit_roles(prelude: Prelude, codes: dict[str, Any]) -> str:
    """Defines each range and function, and returns the lines that give them their roles' names."""
    prelude.fit_stages([code for code in codes.values() if isinstance(code, Layout)])
    lines = []
    for role, code in codes.items():
        name = code.emit(prelude)
        if isinstance(code, Layout):
            lines.append(f"typedef {prelude.type(code.dtype)} {role}_t;")
            lines += [f"#define {role}_{function} {name}_{function}" for function in _RANGE_FUNCTIONS]
            if code.is_staged:
                lines.append(f"#define {role}_IS_STAGED 1")
                lines += [f"#define {role}_{each} {name}_{each}" for each in _STAGE_NAMES]
        else:
            lines.append(f"#define {role} {name}")
    return "\n".join(lines) + "\n"


class _PrimitiveKernels(KernelTable):
    """A program holds only the kernels that a plan is the first to launch, since each adds to the build."""

    def __init__(
        self,
        build: Callable[[Queue, str], Program],
        head: str,
        body: str,
        shared_codes: list[str],
        early: tuple[str, ...],
    ) -> None:
        self._build, self._head, self._body = build, head, body
        self._shared_codes, self._early = shared_codes, early

    def build(self, queue: Queue, names: Collection[str]) -> None:
        with _building:
            if all(name in self for name in names):
                return
            missing = {*names, *self._early} - self.keys()
            body = kernel_text.with_only(self._body, missing)
            program = self._build(queue, self._head + kernel_text.read("common.cl") + body)
            codes = kernel_text.parameter_codes(self._body)
            for name in program.kernel_names:
                self[name] = LibraryKernel(program, name, self._shared_codes + codes[name])

    def allow(self, queue: Queue, group: int) -> bool:
        """Whether the compiler leaves every kernel enough registers for a work-group of this size.

        A plan depends on the answer, so all are built.
        """
        self.build(queue, kernel_text.parameter_codes(self._body))
        return all(kernel.work_group_size(queue.device) >= group for kernel in self.values())
