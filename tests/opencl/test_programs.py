"""Programs from source, files, binaries and SPIR-V, and their errors."""

import struct

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.building.build_log import relocated, with_line_directive
from tests.opencl.support import SET, download, need

BROKEN = "// größe\nkernel void f(global int *x) {\n    *x = unknown_name;\n}\n"


def result_of(queue, program, *args):
    buffer = pc.Buffer(queue.context, 4)
    program.kernel("set")(queue, 1, None, buffer, *args)
    return download(queue, buffer)[0]


def test_a_file_as_people_save_it(queue, tmp_path):
    folder = tmp_path / "my kernels é"
    (folder / "lib").mkdir(parents=True)
    files = {
        "main.cl": '#include "lib/a.h" // größe\n#define TWO \\\n 2\n'
        + SET.replace("= value", "= A * TWO + value"),
        "lib/a.h": '#pragma once\n#include "b.h"\n#define A (B + 1)\n',
        "lib/b.h": '#ifndef B\n#define B 20\n#include "a.h"\n#endif\n#if 0\n#include "missing.h"\n#endif',
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n// Latin-1: \xe9")
    program = pc.Program.from_file(queue.context, folder / "main.cl").build()
    assert result_of(queue, program, 1) == 43
    assert program.kernel_names == ["set"]
    assert "größe" in program.source


def test_a_build_error_has_the_file_and_line(context, tmp_path):
    (tmp_path / "top.cl").write_text('\n#include "broken.cl"\nint also = wrong;', encoding="utf-8")
    (tmp_path / "broken.cl").write_text(BROKEN, encoding="utf-8")
    with pytest.raises(pc.BuildError) as caught:
        pc.Program.from_file(context, tmp_path / "top.cl").build()
    for part in ("broken.cl:3:", "top.cl:3:", "unknown_name"):
        assert part in caught.value.log
        assert part in str(caught.value)
    with pytest.raises(pc.BuildError, match='a "name":3:'):
        pc.Program(context, BROKEN, name='a "name"').build()


def test_a_log_that_ignores_line_directives_is_corrected():
    source = with_line_directive('a\nb\n#line 40 "other"\nc\n#line 7\nd', "mine.cl")
    log = "<kernel>:3:1: b <kernel>:5:2: c <kernel>:7:1: d"
    assert relocated(log, source) == "mine.cl:2:1: b other:40:2: c other:7:1: d"


def test_bad_input(context, tmp_path):
    (tmp_path / "wide.cl").write_text(SET, encoding="utf-16")
    (tmp_path / "loop.cl").write_text('#include "loop.cl"\n')
    for kind, message, case in [
        (
            ValueError,
            "missing.cl: No such file",
            lambda: pc.Program.from_file(context, tmp_path / "missing.cl"),
        ),
        (ValueError, "not UTF-8", lambda: pc.Program.from_file(context, tmp_path / "wide.cl")),
        (TypeError, "from_file", lambda: pc.Program(context, tmp_path)),
        (TypeError, "options", lambda: pc.Program(context, SET).build(3)),
        (pc.Error, "build the program", lambda: pc.Program(context, SET).kernel("set")),
        (ValueError, "loop.cl, with no end", pc.Program.from_file(context, tmp_path / "loop.cl").build),
        (ValueError, "one for each device", lambda: pc.Program.from_binary(context, b"")),
        (pc.Error, "(?i)spir-?v", lambda: pc.Program.from_il(context, b"text")),
    ]:
        with pytest.raises(kind, match=message):
            case()


def test_options_and_rebuilding(queue):
    program = pc.Program(queue.context, "\ufeff" + SET.replace("= value", "= value + EXTRA"))
    with pytest.raises(pc.BuildError, match="EXTRA"):
        program.build()
    first = program.build(["-D", "EXTRA=1"]).kernel("set")
    assert result_of(queue, program.build("-DEXTRA=2"), 10) == 12
    buffer = pc.Buffer(queue.context, 4)
    first(queue, 1, None, buffer, 10)
    assert download(queue, buffer)[0] == 11


def test_from_binary(queue, set_kernel):
    program = pc.Program.from_binary(queue.context, set_kernel.program.binaries).build()
    assert result_of(queue, program, np.int32(8)) == 8


def test_compile_and_link(queue, context):
    need(queue.device, "linker")
    helper = pc.Program(context, "int twice(int x) { return 2 * x; }").compile()
    main = pc.Program(context, "int twice(int x);" + SET.replace("= value", "= twice(value)")).compile()
    assert result_of(queue, pc.Program.link(context, [main, helper]), np.int32(4)) == 8
    with pytest.raises(pc.Error):
        pc.Program.link(context, [main]).kernel("set")
    with pytest.raises(pc.BuildError, match="<source>:3:"):
        pc.Program(context, BROKEN).compile()


def spirv_module():
    """`kernel void set(global int *x, int value) { *x = value; }`, as opcodes and operands."""
    name = int.from_bytes(b"set\0", "little")
    instructions = [
        (17, 4), (17, 6), (14, 2, 2), (15, 6, 5, name),  # capabilities, memory model, entry point
        (19, 1), (21, 2, 32, 0), (32, 3, 5, 2), (33, 4, 1, 3, 2),  # void, int, int *, the function's type
        (54, 1, 5, 0, 4), (55, 3, 6), (55, 2, 7), (248, 8), (62, 6, 7), (253,), (56,),
    ]  # fmt: skip
    words = [0x07230203, 0x10000, 0, 9, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)


def test_from_il(queue):
    if queue.device.supports("spirv"):
        assert result_of(queue, pc.Program.from_il(queue.context, spirv_module()).build(), np.int32(9)) == 9
    else:
        with pytest.raises(pc.UnsupportedError, match="spirv"):
            pc.Program.from_il(queue.context, spirv_module())


def test_cpp_for_opencl(queue):
    need(queue.device, "cpp")
    source = "template <class T> T twice(T x) { return x + x; }" + SET.replace("= value", "= twice(value)")
    assert result_of(queue, pc.Program(queue.context, source).build("-cl-std=CLC++"), 4) == 8


def test_a_build_for_one_of_a_contexts_devices(device, monkeypatch, tmp_path):
    if not device.supports("sub_devices") or device.max_compute_units < 2:
        pytest.skip("the device cannot be partitioned")
    monkeypatch.setenv("PYCOMPUTE_CACHE_DIR", str(tmp_path))  # a cached binary is for one device anyway
    parts = device.partition(device.max_compute_units // 2)[:2]
    context = pc.Context(parts)
    program = pc.Program(context, "kernel void set(global int *x) { *x = 7; }")
    with pytest.raises(pc.Error) as unbuilt:
        program.kernel_names  # noqa: B018
    assert unbuilt.value.code == pc.Status.INVALID_PROGRAM_EXECUTABLE
    assert program.build(devices=parts[:1]).kernel_names == ["set"]
    assert result_of(pc.Queue(context, parts[0]), program) == 7
