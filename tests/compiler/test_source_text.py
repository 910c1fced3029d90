"""Functions whose text is missing, stale, or not in a file."""

import importlib
import linecache
import subprocess
import sys

import numpy as np
import pytest

import pycompute as pc
from pycompute.compiler.frontend.code_names import summarise
from tests.compiler.support import assert_as_python, run

N = np.int32([0, 1, 5, 12])
HALVING = (
    "def f(n):\n    steps = 0\n    while n > 0:\n        n, steps = n // 2, steps + 1\n    return steps\n"
)


def typed(text, **names):
    """The function `f` of some text, which is kept nowhere."""
    namespace = {"np": np, "pc": pc, **names}
    exec(compile(text, "<prompt>", "exec"), namespace)
    return namespace["f"]


@pytest.mark.parametrize(
    "text",
    [
        "f = lambda a: float(a) if any(a == c for c in (k, 5)) else 0.0",
        "f = lambda a, o=None: a + k if o is None else 0",
        "f = lambda a: table[a] if 0 < a < 3 else {1: 2}.get(k, 9) + prices.get(a, 0) + (a in prices)",
        "f = lambda a: isinstance(a, np.integer) + 2 * (type(a) is np.int32)",
        "def f(a):\n for step in range(6):\n  if a < step:\n   return step\n assert a < 99\n return -1",
    ],
)
def test_branches_need_no_text(text, traces):
    f = typed(text, k=1, table=np.int64([4, 5, 6]), prices={5: 50})
    for _ in range(2):
        assert_as_python(f, N)
    assert traces.count(f) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("type(a) is float", True),
        ("type(a) is not float", True),
        ("[type(b) is float for b in a]", True),
        ("type(a) is (float if b else None)", True),
        ("any(b is any for b in a)", True),
        ("(a if b else c) is None or b is not None", False),
        ("any(b for b in a), all(b for b in a), tuple(b for b in a), sum(b for b in a)", False),
    ],
)
def test_an_is_in_the_text_is_told_from_one_that_python_adds(text, expected):
    assert summarise(typed(f"f = lambda a, b, c: ({text})").__code__).compares_identity == expected


def test_faults_and_stores_need_no_text():
    counts = pc.zeros(2, "i4")
    f = typed("def f(a):\n    counts[0] += 1\n    if a > 1:\n        counts[1] += a", counts=counts)
    pc.for_each(N, f)
    assert counts.to_numpy().tolist() == [4, 17]
    with pytest.raises(ValueError, match="AssertionError"):
        run(typed("def f(a):\n    assert a < 9\n    return a"), N)


def test_a_loop_without_text_is_refused():
    with pytest.raises(pc.Error, match="without source text"):
        run(typed(HALVING), N)


def test_a_notebooks_cell():
    text, name, namespace = "import numpy as np\n" + HALVING.replace("0\n", "np.int8(0)\n", 1), "<cell 1>", {}
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    exec("import numpy as np", namespace)
    exec(compile("\n" + text.partition("\n")[2], name, "exec"), namespace)
    assert run(namespace["f"], N).tolist() == [0, 1, 3, 4]


def test_python_dash_c():
    script = f"import pycompute as pc\n{HALVING}print(pc.transform([12, 1], f))"
    assert subprocess.check_output([sys.executable, "-c", script, "extra"], text=True).strip() == "[4 1]"


def test_an_edited_file_is_not_taken_for_the_function(tmp_path, monkeypatch):
    path = tmp_path / "edited_module.py"
    path.write_text(HALVING + "g = lambda n: n + 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, "edited_module", raising=False)
    module = importlib.import_module("edited_module")
    path.write_text(HALVING.replace("// 2", "// 10") + "g = lambda n: n + 2\n")
    assert run(module.g, N).tolist() == [1, 2, 6, 13]
    with pytest.raises(pc.Error, match="its file has changed"):
        run(module.f, N)
    assert run(importlib.reload(module).f, N).tolist() == [0, 1, 1, 2]


def test_lambdas_on_one_line_are_told_apart():
    pair = (lambda n: sum(k for k in range(n)), lambda m: lambda n: sum(m for _ in range(n)))
    assert_as_python(pair[0], N)
    assert_as_python(pair[1](3), N)


@pytest.mark.parametrize("options", [[], ["-X", "no_debug_ranges"]])
def test_lambdas_with_no_columns_are_told_apart(options):
    """Python 3.12 keeps none for a lambda that returns a constant."""
    script = """import pycompute as pc
f, g = lambda a: 1, lambda a: 2
h = lambda a: 3; k = lambda a: 4; m = lambda a: a + 5
print(*(pc.transform([0], each, on="host")[0] for each in (f, g, h, k, m)))
"""
    found = subprocess.check_output([sys.executable, *options, "-c", script], text=True)
    assert found.split() == ["1", "2", "3", "4", "5"]


def test_a_dask_worker_gets_the_text_of_a_function_that_loops(tmp_path):
    pytest.importorskip("dask.distributed")
    script = f"""
import dask.array, distributed, pycompute.dask
{HALVING}
with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
    print(pycompute.dask.transform(dask.array.arange(4, chunks=2), lambda n: f(n) + 1).compute())
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path).strip()
        == "[1 2 3 3]"
    )
