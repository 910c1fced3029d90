"""The one table through which a layer reaches a later one, as `Vector.__add__` must. upward.pyi lists it."""

from pycompute._stubs import load_name, read_stub

_HOMES = read_stub(__file__)


def __getattr__(name: str) -> object:
    return load_name(globals(), _HOMES, name)
