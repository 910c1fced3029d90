"""The STL's algorithms for Python on any OpenCL device.

The names in `__all__` are the public interface, with `pycompute.dask`. The rest is private.
"""

import importlib as _importlib

__version__ = "1.1.0"


def _read_interface() -> dict[str, str]:
    """The module of each public name. The stub that editors read is the one list of them."""
    import ast
    import os

    with open(os.path.join(os.path.dirname(__file__), "__init__.pyi"), encoding="utf-8") as stub:
        statements = ast.parse(stub.read()).body
    imports = [node for node in statements if isinstance(node, ast.ImportFrom)]
    return {alias.name: str(node.module) for node in imports for alias in node.names}


_HOMES = _read_interface()
__all__ = sorted(_HOMES)

# A program pays for the families of algorithms that it uses, but a broken installation shows at once.
_importlib.import_module("pycompute.core")


def __getattr__(name: str) -> object:
    home = _HOMES.get(name)
    if home is None:
        raise AttributeError(f"module 'pycompute' has no attribute {name!r}")
    if home == __name__:
        return _importlib.import_module(f"{home}.{name}")
    value = globals()[name] = getattr(_importlib.import_module(home), name)
    return value


def __dir__() -> list[str]:
    return __all__
