"""A program holds only the kernels that a plan launches."""

import re
from pathlib import Path

import numpy as np
import pytest

import pycompute as pc
from pycompute.runtime.kernels import kernel_text, loader
from tests.support import assert_same

PRIMITIVES = Path(pc.__file__).parent / "primitives"
KERNEL_NAME = re.compile(r"^(?!#|//).*\b(?:GROUP_KERNEL|kernel void) (\w+)\(", re.MULTILINE)
MACRO = re.compile(r"#define (\w+)")


def test_every_kernel_can_be_cut_from_its_file():
    def left_open(text):
        return text.count("{") - text.count("}"), text.count("\n#if") - text.count("\n#endif")

    for path in PRIMITIVES.rglob("*.cl"):
        text = path.read_text()
        names = set(KERNEL_NAME.findall(text))
        assert set(kernel_text.parameter_codes(text)) == names, path
        for kept in [set(), *({name} for name in names)]:
            rest = kernel_text.with_only(text, kept)
            assert set(KERNEL_NAME.findall(rest)) == kept, path
            assert left_open(rest) == left_open(text), path
            lost = set(MACRO.findall(text)) - set(MACRO.findall(rest))
            assert not lost & set(re.findall(r"\w+", rest)), path


def test_a_kernel_is_built_when_a_plan_first_launches_it(fresh_queue, monkeypatch):
    if not fresh_queue.device._is_cpu:
        pytest.skip("needs chunked kernels")
    programs, build = [], loader.build_source

    def spy(queue, source, *args, **kwargs):
        programs.append(KERNEL_NAME.findall(source))
        return build(queue, source, *args, **kwargs)

    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "chunked")
    monkeypatch.setattr(loader, "build_source", spy)
    for n in (100, 100_000, 101, 100_001, 50_000):
        kept = pc.copy_if(pc.asvector(np.arange(n), on=fresh_queue), lambda a: a % 3 == 0)
        assert_same(kept, np.arange(0, n, 3))
    assert programs == [["clear", "select_few"], ["select_kept"]]
