"""A layer imports only from the layers before it, and importing the package loads next to nothing."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "pycompute"

# Names on one line may import each other. The empty name is the package itself.
LAYERS = [
    {"_native"},
    {"cl"},
    {"errors"},
    {"core", "cache"},
    {"lang", "types"},
    {"ranges", "views"},
    {"kernels"},
    {"algorithms"},
    {"containers", "random"},
    {"execution", "dask"},
    {""},
    {"_cli"},
    {"__main__"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def layer_of(module):
    name = module.partition(".")[2].partition(".")[0]
    return name if name in RANK else ""


def imports(node, package, scopes=()):
    """Each imported name in full, with the classes and functions around its statement."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, scopes) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield from ((f"{module}.{alias.name}", scopes) for alias in node.names)
    elif isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
        scopes = (*scopes, node)
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, scopes)


def in_vector_method(scopes):
    return len(scopes) > 1 and isinstance(scopes[0], ast.ClassDef) and scopes[0].name == "Vector"


def violations(path, source):
    package = ".".join(("pycompute", *path.parent.parts))
    layer = path.parts[0].removesuffix(".py").replace("__init__", "")
    found = []
    for name, scopes in imports(ast.parse(source), package):
        if name.partition(".")[0] != "pycompute":
            continue
        excepted = (layer, layer_of(name)) == ("ranges", "algorithms") and in_vector_method(scopes)
        if RANK[layer_of(name)] > RANK[layer] and not excepted:
            found.append(f"{path} imports {name}")
    return found


def test_each_layer_imports_only_earlier_ones():
    found = []
    for path in PACKAGE.rglob("*.py"):
        found += violations(path.relative_to(PACKAGE), path.read_bytes())
    assert found == []


@pytest.mark.parametrize(
    ("source", "allowed"),
    [
        ("from pycompute.core.queue import Queue", True),
        ("class Vector:\n def f(self):\n  from pycompute import algorithms", True),
        ("class Vector:\n def f(self):\n  import pycompute.execution", False),
        ("class Vector:\n import pycompute.algorithms", False),
        ("def f():\n from ..algorithms import sort", False),
        ("from pycompute import sort", False),
        ("import pycompute", False),
    ],
)
def test_the_rule_has_one_exception(source, allowed):
    assert (not violations(Path("ranges/vector.py"), source)) == allowed


def after_import(expression):
    script = f"import sys, numpy; before = set(sys.modules); import pycompute; print({expression})"
    return subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent, text=True)


def test_importing_loads_no_optional_or_slow_package():
    loaded = {name.partition(".")[0] for name in after_import("*set(sys.modules) - before").split()}
    assert loaded - sys.stdlib_module_names <= {"pycompute", "numpy", "_cffi_backend"}
    assert not loaded & {"argparse", "asyncio", "concurrent", "dataclasses", "hashlib", "json", "subprocess"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory map")
def test_importing_loads_no_driver():
    mapped = after_import("open('/proc/self/maps').read()")
    libraries = {Path(line.split()[-1]).name for line in mapped.splitlines() if ".so" in line}
    assert any(name.startswith("_cffi_backend") for name in libraries)
    drivers = ("libOpenCL", "libpocl", "libintelocl", "libnvidia")
    assert [name for name in libraries if name.startswith(drivers)] == []


def test_any_public_name_can_be_the_first_one_used():
    script = """
import sys, pycompute
for name in {home: name for name, home in pycompute._HOMES.items()}.values():
    for module in [each for each in sys.modules if each.startswith("pycompute") and "_native" not in each]:
        del sys.modules[module]
    getattr(__import__("pycompute"), name)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=PACKAGE.parent)
