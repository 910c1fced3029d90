"""The search for includes, and kernel files as people save them."""

import codecs
import re

import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute.opencl.building import includes
from pycompute.opencl.building.aliases import Aliases
from pycompute.opencl.building.options import parse_options
from tests.opencl.support import download

GAPS = st.sampled_from(["", " ", "\t", "/**/", "/* a * b\n c */", "\\\n", " \\ \r\n "])
# Text that includes nothing, much of which looks as if it did, or as if it began a comment.
DECOYS = st.sampled_from(
    [
        "int x;",
        '// #include "decoy.h"',
        '/*\n#include "decoy.h"\n*/',
        '// one \\\n#include "decoy.h"',
        'constant char s[] = "/* #include <decoy.h>";',
        "constant char c = '\"';",
        "// größe /*",
        "#error don't",
    ]
)


@pytest.fixture(scope="module")
def headers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headers").resolve()
    for name in ("a.h", "größe b.h", "decoy.h"):
        (folder / name).write_text("")
    return folder


@st.composite
def directives(draw):
    name = draw(st.sampled_from(["a.h", "größe b.h"]))
    word = draw(st.sampled_from(["include", "include_next", "import", "inc\\\nlude"]))
    parts = draw(st.sampled_from(["#", "%:"])), word, draw(st.sampled_from(['"{}"', "<{}>"])).format(name)
    return "".join(draw(GAPS) + part for part in parts), name


@given(st.lists(directives() | st.tuples(DECOYS, st.none())), st.sampled_from(["\n", "\r\n", "\r"]))
def test_exactly_the_included_files_are_found(headers, lines, newline):
    source = newline.join(text for text, _ in lines)
    found = includes.find_includes(source, str(headers), parse_options(["-I", str(headers)]))
    assert set(found.texts) == {str(headers / name) for _, name in lines if name}
    assert found.complete
    with Aliases() as aliases:
        rewritten = includes.looking_beside(source, str(headers), aliases)
        assert rewritten.replace(f"{aliases.of(str(headers))}/", "") == source, "a line has moved"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"#\"'<>\n\r /*\\aé\udcff", "include", "#include ", "..", "x" * 300])))
def test_any_text_can_be_searched(pieces):
    source = "".join(pieces)
    assert includes.find_includes(source, None, parse_options("")).texts == {}
    with Aliases() as aliases:
        assert includes.looking_beside(source, None, aliases) == source


def test_a_link_is_followed_before_the_dots_after_it(tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real/inner")
    (tmp_path / "real/inner/a.h").write_text('#include "../b.h"')
    (tmp_path / "real/b.h").write_text("the one that a compiler reads")
    found = includes.find_includes('#include "link/a.h"', str(tmp_path), parse_options(""))
    assert "the one that a compiler reads" in found.texts.values()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("cp1252"),
    ],
    ids=["BOM and CRLF", "Windows-1252"],
)
def test_files_as_people_save_them(queue, tmp_path, save):
    folder = tmp_path / "mes noyaux é"
    folder.mkdir()
    (folder / "extra.h").write_bytes(save("#define EXTRA \\\n 2 // café\n"))
    text = '#include "extra.h" // größe\nkernel void set(global int *x) {\n    *x = EXTRA;\n}'
    (folder / "set.cl").write_bytes(save(text))
    buffer = pc.Buffer(queue.context, 4)
    pc.Program.from_file(queue.context, folder / "set.cl").build().kernel("set")(queue, 1, None, buffer)
    assert download(queue, buffer)[0] == 2

    (folder / "set.cl").write_bytes(save(text.replace("EXTRA", "MISSING")))
    with pytest.raises(pc.BuildError, match=re.escape("set.cl:3:")):
        pc.Program.from_file(queue.context, folder / "set.cl").build()
