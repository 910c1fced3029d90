"""The common launch, of plain buffers and numbers, as a function written for one signature.

It checks just enough to be safe, and returns None for anything else. The general launch then either does the
work or explains what is wrong.
"""

import functools
import struct
from collections.abc import Callable
from typing import Any

from pycompute._native import lib
from pycompute.core.arguments import geometry
from pycompute.core.calls import NULL
from pycompute.core.event import Event
from pycompute.core.plan import HEADER, VALUE, Plan, launch_error
from pycompute.core.signature import Parameter

QuickLaunch = Callable[[Any, Any, Any, tuple[Any, ...]], Event | None]

_TEMPLATE = """
def make(plan, context, pack, name):
    address = plan.address

    def quick_launch(queue, size, group, args):
        try:
            [{names}] = args
            if not queue._context_ptr == {contexts} context:
                return None
            if type(size) is tuple and len(size) == 1 and group is None:
                size, = size
            if type(size) is not tuple and (group is None or type(group) is int and group):
                result = launch(pack(address, queue._ptr, size, group or 0, {values}))
            else:
                result = launch_with(pack(address, queue._ptr, 0, 0, {values}), shape(size, group), 0, NULL)
        except Exception:
            return None
        if result < 0:
            raise launch_error(result, name) if queue._ptr else queue._released()
        event = new(Event)
        event._ptr = result
        return event

    quick_launch.plan = plan
    return quick_launch
"""


def pack_geometry(words: tuple[int, ...]) -> bytes:
    return struct.pack("=10Q", *words)


@functools.lru_cache(maxsize=256, typed=True)
def _shape(size: Any, group: Any) -> bytes:
    return pack_geometry(geometry(size, group, None))


@functools.lru_cache(maxsize=256)
def _maker(pointers: tuple[bool, ...]) -> Any:
    names = [f"a{index}" for index in range(len(pointers))]
    pairs = list(zip(names, pointers, strict=True))
    source = _TEMPLATE.format(
        names=", ".join(names),
        contexts="".join(f"{name}._plain_in == " for name, pointer in pairs if pointer),
        values=", ".join(f"{name}._ptr" if pointer else name for name, pointer in pairs),
    )
    scope: dict[str, Any] = {
        "__name__": __name__,
        "launch": lib.pc_launch,
        "launch_with": lib.pc_launch_with,
        "launch_error": launch_error,
        "shape": _shape,
        "new": object.__new__,
        "Event": Event,
        "NULL": NULL,
    }
    exec(source, scope)
    return scope["make"]


def never(queue: Any, size: Any, group: Any, args: tuple[Any, ...]) -> None:
    """The quick launch of a kernel that has none."""


def is_number(parameter: Parameter) -> bool:
    return parameter.kind == "value" and bool(parameter.code) and parameter.width == 1


def quick_launch(kernel: int, name: str, context: int, parameters: list[Parameter] | None) -> QuickLaunch:
    if parameters is None or not all(p.kind == "pointer" or is_number(p) for p in parameters):
        return never
    codes = ["Q" if p.kind == "pointer" else p.code for p in parameters]
    plan = Plan(kernel, [(index, VALUE, struct.calcsize("=" + code)) for index, code in enumerate(codes)])
    make = _maker(tuple(p.kind == "pointer" for p in parameters))
    launch: QuickLaunch = make(plan, context, struct.Struct(HEADER + "".join(codes)).pack, name)
    return launch
