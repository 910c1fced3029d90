"""The namespace of `pc.Array`, by the Python Array API standard. `__init__.pyi` lists its names."""

from pycompute._stubs import load_name as _load_name, read_stub as _read_stub

_HOMES = _read_stub(__file__)
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    return _load_name(globals(), _HOMES, name)


def __dir__() -> list[str]:
    return __all__
