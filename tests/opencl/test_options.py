"""Build options, and the paths of headers: the user's text stays text on every driver."""

import re
import shlex
import tempfile

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.building.options import parse_options
from tests.opencl.support import SET, download, need

ODD = "it's (new) #2"
SET_K = SET.replace("= value", "= K")


def result_of(queue, program):
    buffer = pc.Buffer(queue.context, 4)
    program.kernel("set")(queue, 1, None, buffer, np.int32(0))
    return download(queue, buffer)[0]


def built(program, options):
    return program.build(options)


def linked(program, options):
    need(program.devices[0], "linker")
    return pc.Program.link(program.context, [program.compile(options)])


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "macros", "flags"),
    [
        *(
            (options, {"K": "(1 + 2)"}, "")
            for options in (
                ["-D", "K=(1 + 2)"],
                ["-DK=(1 + 2)"],
                ["-D K=(1 + 2)"],
                ["-D", '"K=(1 + 2)"'],
                "-D K=(1 + 2)",
                '-D "K=(1 + 2)"',
                '-DK="(1 + 2)"',
                '"-DK=(1 + 2)"',
                "-D 'K=(1 + 2)'",
                "-DK='(1 + 2)'",
                "'-DK=(1 + 2)'",
            )
        ),
        *(
            (options, {"S": '"a  -Db.h"'}, "")
            for options in (
                ["-D", 'S="a  -Db.h"'],
                ['-DS="a  -Db.h"'],
                r'-D "S=\"a  -Db.h\""',
                """-DS='"a  -Db.h"'""",
            )
        ),
        (r"-DS=\"a.h\" -w", {"S": '"a.h"'}, "-w"),
        (r"-DA='a' -DB='\'' -DC=' ' -DD='RGBA'", {"A": "'a'", "B": r"'\''", "C": "' '", "D": "'RGBA'"}, ""),
        (
            ["-DA -D B=\n-U C -cl-std=CL1.2", "", "-x clc++"],
            {"A": "1", "B": "", "C": None},
            "-cl-std=CL1.2 -x clc++",
        ),
        ("-DF(a, b)=(a -b + 1) -w", {"F(a, b)": "(a -b + 1)"}, "-w"),
        (["-D", "K=a -w"], {"K": "a -w"}, ""),
    ],
)
def test_spellings_of_macros(options, macros, flags):
    assert parse_options(options) == (tuple(macros.items()), (), flags)


@pytest.mark.parametrize("name", ["my headers", ODD, "a = b", "größe  $HOME"])
def test_spellings_of_folders(tmp_path, name):
    path = str(tmp_path.resolve() / name)
    for options in (
        ["-I", path, "-w"],
        [f"-I{path}", "-w"],
        [f'-I "{path}"', "-w"],
        f"-I {path} -w",
        f'-I"{path}" -w',
        shlex.join(["-I", path, "-w"]),
        shlex.join([f"-I{path}", "-w"]),
    ):
        assert parse_options(options) == ((), (path,), "-w")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-w -I", "needs a value"),
        (["-D", ""], "needs a value"),
        ("-D =1", "NAME=value"),
        (["-D", "two words"], "NAME=value"),
        ("-U K=1", "write NAME"),
        ("-D 'K=1", "closing quotation"),
        (["-D", "K=1\n#define L 2"], "one line"),
        (["-D", "K=1 \\"], "backslash"),
        (["-D", "K=1 /* open"], "open comment"),
    ],
)
def test_bad_options_are_named(context, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        pc.Program(context, SET).build(options)
    assert caught.value.code == pc.Status.INVALID_BUILD_OPTIONS


@pytest.mark.parametrize("finish", [built, linked])
def test_values_reach_the_kernel(queue, finish):
    text = "a  'b' -w /* #"
    source = SET.replace("= value", "= sizeof(TEXT) * 100 + TWICE(K)") + "\n#ifdef GONE\n#error\n#endif"
    options = ["-D", "K=(1 + 2)", "-DTWICE(x)=2 * x // twice", "-D", f'TEXT="{text}"', "-DGONE -UGONE"]
    assert result_of(queue, finish(pc.Program(queue.context, source), options)) == (len(text) + 1) * 100 + 6


@pytest.mark.parametrize("finish", [built, linked])
@pytest.mark.parametrize("name", ["my headers", ODD, 'a "b" \\ -w é'])
def test_any_folder_can_be_searched(queue, tmp_path, monkeypatch, finish, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / name, {"a.h": '#include <b.h>\n#include "../c.h"', "b.h": "#define K (C + 1)"})
    for c in (1, 2):
        write(tmp_path, {"c.h": f"#define C {c}"})
        program = pc.Program(queue.context, "#include <a.h>\n" + SET_K)
        assert result_of(queue, finish(program, ["-I", "no such folder", "-I", name])) == c + 1


def test_the_cache_follows_macros_and_the_order_of_folders(queue, tmp_path):
    write(tmp_path, {"one 1/a.h": "#define K (10 + L)", "two 2/a.h": "#define K (20 + L)"})
    one, two = (f"-I{tmp_path / name}" for name in ("one 1", "two 2"))
    program = pc.Program(queue.context, "#include <a.h>\n" + SET_K)
    cases = [([one, two, "-DL=1 + 1"], 12), ([two, one, "-DL=1 + 1"], 22), ([one, two, "-DL=1 + 2"], 13)]
    for expected_builds in (3, 0):
        before = pc.cache.stats().builds
        assert [result_of(queue, program.build(options)) for options, _ in cases] == [k for _, k in cases]
        assert pc.cache.stats().builds - before == expected_builds


def test_the_cache_follows_a_header_that_is_only_looked_for(queue, tmp_path):
    source = '#if __has_include("a.h")\n#define K 1\n#else\n#define K 0\n#endif\n' + SET_K
    write(tmp_path, {"k.cl": source})
    program = pc.Program.from_file(queue.context, tmp_path / "k.cl")
    assert result_of(queue, program.build()) == 0
    write(tmp_path, {"a.h": ""})
    assert result_of(queue, program.build()) == 1


@pytest.mark.parametrize("finish", [built, linked])
@pytest.mark.parametrize("name", ["plain", ODD])
def test_a_macro_names_a_header_beside_the_file(queue, tmp_path, monkeypatch, finish, name):
    source = '#define TEXT(x) #x\n#include NAME // beside\n#include TEXT( \\\n../up.h)\n#include "b.h"\n'
    write(
        tmp_path / name,
        {"k.cl": source + SET.replace("= value", "= A + B + UP + __LINE__"), "b.h": "#define B 10"},
    )
    write(tmp_path, {"up.h": "#define UP 100"})
    # Headers of the same names in the working folder and in an -I folder come later.
    write(tmp_path / "else/where", {"a.h": "#error", "b.h": "#error", "../up.h": "#error"})
    monkeypatch.chdir(tmp_path / "else/where")
    program = pc.Program.from_file(queue.context, tmp_path / name / "k.cl")
    for a in (1000, 2000):
        write(tmp_path / name, {"a.h": f"#define A {a}"})
        assert result_of(queue, finish(program, ["-I.", "-D", 'NAME="a.h"'])) == a + 116
    assert {path.name for path in (tmp_path / name).iterdir()} == {"k.cl", "a.h", "b.h"}


@pytest.mark.parametrize("source", ["#define K 7\n", '#include "a.h"\n'], ids=["alone", "with a header"])
def test_a_kernel_file_in_any_folder(queue, tmp_path, source):
    write(tmp_path / ODD, {f"{ODD}.cl": source + SET_K, "a.h": "#define K 7"})
    program = pc.Program.from_file(queue.context, tmp_path / ODD / f"{ODD}.cl")
    assert result_of(queue, program.build()) == 7


def test_a_log_has_the_real_paths_and_no_links_remain(context, tmp_path, monkeypatch):
    folder, temporary = tmp_path.resolve() / ODD, tmp_path / "temporary"
    write(folder, {"k.cl": '\n#include "a.h"\nint b = wrong;', "a.h": "int a = unknown;"})
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with pytest.raises(pc.BuildError, match=re.escape(f"{folder}/k.cl:3:")) as caught:
        pc.Program.from_file(context, folder / "k.cl").build("-DA -DB")
    assert f"{folder}/a.h:1:" in caught.value.log
    assert (list(temporary.iterdir()), len(list(folder.iterdir()))) == ([], 2)


def test_the_temporary_folder_may_have_a_space(queue, tmp_path, monkeypatch):
    write(tmp_path / "my files", {"a.h": "#define K 4"})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "my files"))
    program = pc.Program(queue.context, "#include <a.h>\n" + SET_K)
    assert result_of(queue, program.build(["-I", str(tmp_path / "my files")])) == 4


def test_a_shared_handle_is_built_with_the_new_options_alone(queue, tmp_path):
    source = "#ifndef K\n#define K 0\n#endif\n" + SET_K
    first = pc.Program(queue.context, source).build("-DK=5")
    for options, k in (("-DK=6", 6), ("", 0)):
        assert result_of(queue, pc.Program.from_int_ptr(first.int_ptr).build(options)) == k
    write(tmp_path / ODD, {"a.h": "#define K (L + 1)"})
    unbuilt = pc.Program(queue.context, "#include <a.h>\n" + SET_K)
    shared = pc.Program.from_int_ptr(unbuilt.int_ptr).build(["-I", str(tmp_path / ODD), "-DL=8"])
    assert (result_of(queue, shared), shared.int_ptr) == (9, unbuilt.int_ptr)


@pytest.mark.parametrize("include", ['#include "a.h"', '#define NAME "a.h"\n#include NAME'])
def test_a_new_algorithm_sees_a_changed_header(tmp_path, include):
    kernel = "kernel void set(PC_PARAMS) { PC_BEGIN; if (get_global_id(0) == 0) y_store(0, K); }"
    y = pc.zeros(1, "i4")
    for k in (1, 2):
        write(tmp_path / ODD, {"k.cl": f"{include}\n{kernel}", "a.h": f"#define K {k}"})
        pc.Algorithm(tmp_path / ODD / "k.cl").run("set", 1, writes={"y": y})
        assert y[0] == k
