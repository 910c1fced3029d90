"""Describes the extension `pycompute._native`. Run this file to build it in place.

With `--source FILE` it writes the C source there instead, for a build with other flags.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from cffi import FFI

ROOT = Path(__file__).resolve().parent

# The code for a null handle, by the handle's type.
INVALID = {
    "cl_platform_id": "CL_INVALID_PLATFORM",
    "cl_device_id": "CL_INVALID_DEVICE",
    "cl_context": "CL_INVALID_CONTEXT",
    "cl_command_queue": "CL_INVALID_COMMAND_QUEUE",
    "cl_mem": "CL_INVALID_MEM_OBJECT",
    "cl_sampler": "CL_INVALID_SAMPLER",
    "cl_program": "CL_INVALID_PROGRAM",
    "cl_kernel": "CL_INVALID_KERNEL",
    "cl_event": "CL_INVALID_EVENT",
}
# Calls whose first parameter is not the handle to dispatch on: that handle, and the code if it is null.
INDIRECT = {
    "clCreateContext": ("num_devices && devices ? devices[0] : NULL", "CL_INVALID_VALUE"),
    "clCreateContextFromType": ("platform_named_in(properties)", "CL_INVALID_PLATFORM"),
    "clWaitForEvents": (
        "num_events && event_list ? event_list[0] : NULL",
        "num_events && event_list ? CL_INVALID_EVENT : CL_INVALID_VALUE",
    ),
}
IN_LOADER_C = {"clGetPlatformIDs", "clUnloadCompiler", "clGetExtensionFunctionAddress"}
# Each uses only those before it.
AFTER_THE_API = (
    "events transfers launch objects handles convert launcher storage waits pool ranges hazards plan lookup "
    "kernel expressions module"
)
PROTOTYPE = re.compile(r"^(\w+ \*?)(cl\w+)\(([^;]*)\); // slot (\d+)$", re.MULTILINE)


class Function(NamedTuple):
    result: str
    name: str
    parameters: str
    slot: int


def read(name: str) -> str:
    return (ROOT / "csrc" / name).read_text(encoding="utf-8")


def functions() -> list[Function]:
    return [
        Function(result.strip(), name, " ".join(parameters.split()), int(slot))
        for result, name, parameters, slot in PROTOTYPE.findall(read("opencl.h"))
    ]


def dispatcher(function: Function) -> str:
    """The C definition that forwards a call to its handle's driver."""
    result, name, parameters, slot = function
    without_callbacks = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", parameters)
    names = re.findall(r"(\w+)(?:\[\])?(?:,|$)", without_callbacks)
    handle, invalid = INDIRECT.get(name) or (names[0], INVALID[parameters.split()[0]])
    code = f"handle ? UNAVAILABLE : {invalid}"
    if result == "cl_int":
        refuse = f"return {code};"
    elif result == "void":
        refuse = "return;"
    elif names[-1] == "errcode_ret":
        refuse = f"if (errcode_ret) {{ *errcode_ret = {code}; }} return NULL;"
    else:
        refuse = "return NULL;"
    return f"""
{result} {name}({parameters})
{{
    typedef {result} (*Call)({parameters});
    const void *handle = {handle};
    Call call = (Call)find_function(handle, {slot});
    if (!call) {{ {refuse} }}
    {"memory_was_released = 1;" if name == "clReleaseMemObject" else ""}
    {"" if result == "void" else "return "}call({", ".join(names)});
}}
"""


def source() -> str:
    """The extension as one translation unit."""
    api = functions()
    # Static, so that these never stand in for the loader's functions of the same names, or the reverse.
    declarations = PROTOTYPE.sub(r"static \g<0>", read("opencl.h"))
    return "\n".join(
        [
            read("system.h"),
            declarations,
            read("native.h"),
            *(f"#define SLOT_{function.name} {function.slot}" for function in api),
            f"#define SLOT_COUNT {max(function.slot for function in api) + 1}",
            "static const char *const slot_names[SLOT_COUNT] = {",
            *(f'    [{function.slot}] = "{function.name}",' for function in api),
            "};",
            read("loader.c"),
            "static volatile int memory_was_released; // for launch.c",
            *(dispatcher(function) for function in api if function.name not in IN_LOADER_C),
            *(read(f"{name}.c") for name in AFTER_THE_API.split()),
        ]
    )


ffibuilder = FFI()
ffibuilder.cdef(read("opencl.h") + read("native.h"))
ffibuilder.set_source(
    "pycompute._native",
    source(),
    libraries=["dl", "pthread"] if sys.platform == "linux" else [],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
)


def build_in_place() -> None:
    name = "_native.pyd" if sys.platform == "win32" else "_native.abi3.so"
    with tempfile.TemporaryDirectory() as folder:
        built = ffibuilder.compile(tmpdir=folder, target=name)
        # Renaming leaves the old file intact for processes that have it loaded.
        fresh = Path(shutil.copy(built, ROOT / "pycompute" / f"new{name}"))
        fresh.replace(fresh.with_name(name))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--source"]:
        ffibuilder.emit_c_code(sys.argv[2])
    else:
        build_in_place()
