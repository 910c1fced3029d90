"""Modules whose names are listed once, as the imports of their stub, and loaded at their first use."""

import ast
import os
from importlib import import_module
from typing import Any


def read_stub(module_file: str) -> dict[str, str]:
    """The module that the stub beside `module_file` imports each name from."""
    with open(os.path.splitext(module_file)[0] + ".pyi", encoding="utf-8") as stub:
        statements = ast.parse(stub.read()).body
    imports = [node for node in statements if isinstance(node, ast.ImportFrom)]
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def load_name(namespace: dict[str, Any], homes: dict[str, str], name: str) -> object:
    """A module's `__getattr__`. It carries out the stub's import, and keeps the result in `namespace`."""
    if name not in homes:
        raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
    home = homes[name]
    # A package's own submodule must be named in full, or the import would ask this function again.
    is_submodule = home == namespace["__name__"]
    value = (
        import_module(f"{home}.{name}") if is_submodule else getattr(__import__(home, fromlist=[name]), name)
    )
    namespace[name] = value
    return value
