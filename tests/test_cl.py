"""The raw API: it agrees with the Khronos headers, and returns codes whatever it is given."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import build_ffi
from pycompute import cl
from tests.opencl.support import run

ffi = cl.ffi
HEADER = Path("/usr/include/CL/cl.h")
FUNCTIONS = build_ffi.functions()
NEED_NO_HANDLE = ("clUnloadCompiler", "clCreateContextFromType")
needs_headers = pytest.mark.skipif(
    not (HEADER.exists() and shutil.which("cc")), reason="needs opencl-headers"
)


def header_complaints(declarations):
    """Compile our declarations after the real headers, and assert what C would not check."""
    lines = ["#define CL_TARGET_OPENCL_VERSION 300", "#include <stddef.h>", "#include <CL/cl_icd.h>"]
    for name, value in re.findall(r"#define (\w+) (\S+)", declarations):
        lines.append(f'_Static_assert({name} == {value}, "{name}");')
    for _, name, _, slot in build_ffi.PROTOTYPE.findall(declarations):
        lines.append(
            f'_Static_assert(offsetof(cl_icd_dispatch, {name}) == {slot} * sizeof(void *), "{name}");'
        )
    structure = r"typedef struct \w+ \{.*?\n\} (\w+);"
    for name in re.findall(structure, declarations, re.DOTALL):
        lines.append(f'_Static_assert(sizeof({name}) == {ffi.sizeof(name)}, "{name}");')
        for field, layout in ffi.typeof(name).fields:
            lines.append(f'_Static_assert(offsetof({name}, {field}) == {layout.offset}, "{field}");')
    # C accepts a repeated typedef or prototype only if it is the same.
    lines.append(re.sub(rf"{structure}|#define [^\n]*", "", declarations, flags=re.DOTALL))
    command = ["cc", "-std=c11", "-fsyntax-only", "-w", "-x", "c", "-"]
    return subprocess.run(command, input="\n".join(lines), text=True, capture_output=True).stderr


@needs_headers
def test_declarations_match_the_headers():
    assert header_complaints(build_ffi.read("opencl.h")) == ""


@needs_headers
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("CL_INVALID_VALUE -30", "CL_INVALID_VALUE -31"),
        ("// slot 47\n", "// slot 48\n"),
        ("clFinish(cl_command_queue", "clFinish(cl_context"),
        ("typedef int64_t cl_long", "typedef int32_t cl_long"),
    ],
)
def test_the_header_check_sees_a_mistake(right, wrong):
    assert "error" in header_complaints(build_ffi.read("opencl.h").replace(right, wrong))


@needs_headers
def test_nothing_in_the_header_is_missing():
    text = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.DOTALL)
    wanted = {
        *re.findall(r"^(cl[A-Z]\w+)\(", text, re.MULTILINE),
        *re.findall(r"#define (CL_\w+)[ \t]+\S", text),
    }
    assert len(wanted) > 500
    assert wanted - set(dir(cl)) == set()


@pytest.mark.parametrize("function", [f.name for f in FUNCTIONS if f.name not in NEED_NO_HANDLE])
def test_null_arguments_give_a_code(function):
    call = getattr(cl, function)
    signature, code = ffi.typeof(call), ffi.new("cl_int *")
    args = [ffi.cast(kind, 0) for kind in signature.args]
    if signature.args[-1] is ffi.typeof(code):
        assert call(*args[:-1], code) == ffi.NULL
        assert code[0] < 0
    elif signature.result is ffi.typeof("cl_int"):
        assert call(*args) <= cl.CL_INVALID_VALUE
    else:
        assert not call(*args)


def test_a_call_that_the_driver_lacks_gives_a_code():
    empty_table = ffi.new("void *[]", len(FUNCTIONS) * 2)
    handle = ffi.new("void **", empty_table)
    assert cl.clFinish(ffi.cast("cl_command_queue", handle)) == cl.CL_INVALID_OPERATION
    code = ffi.new("cl_int *")
    assert cl.clCreateUserEvent(ffi.cast("cl_context", handle), code) == ffi.NULL
    assert code[0] == cl.CL_INVALID_OPERATION


def test_raw_calls_mix_with_objects(queue, context):
    data, back, code = np.arange(8, dtype=np.int32), np.zeros(8, np.int32), ffi.new("cl_int *")
    memory = cl.clCreateBuffer(
        context.native_handle, cl.CL_MEM_COPY_HOST_PTR, 32, ffi.from_buffer(data), code
    )
    assert code[0] == cl.CL_SUCCESS
    rest = ffi.from_buffer(back), 0, ffi.NULL, ffi.NULL
    assert cl.clEnqueueReadBuffer(queue.native_handle, memory, cl.CL_TRUE, 0, 32, *rest) == cl.CL_SUCCESS
    assert back.tolist() == data.tolist()
    assert (
        cl.clEnqueueReadBuffer(queue.native_handle, memory, cl.CL_TRUE, 8, 32, *rest) == cl.CL_INVALID_VALUE
    )
    assert cl.clReleaseMemObject(memory) == cl.CL_SUCCESS


def test_the_raw_api_finds_drivers_by_itself():
    script = """
        count = pc.cl.ffi.new("cl_uint *")
        print(pc.cl.clGetPlatformIDs(0, pc.cl.ffi.NULL, count), count[0] == len(pc.platforms()) > 0)
    """
    assert run(script) == "0 True"


def test_only_the_api_is_exposed():
    assert not hasattr(cl, "pc_close")
    assert not hasattr(cl, "clNothing")
