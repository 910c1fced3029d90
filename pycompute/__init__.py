"""The STL's algorithms for Python on any OpenCL device.

The names in `__all__` are the public interface, with `pycompute.dask`. The rest is private.
"""

from pycompute._stubs import load_name as _load_name, read_stub as _read_stub

__version__ = "1.1.0"

_HOMES = _read_stub(__file__)
__all__ = sorted(_HOMES)

# A program pays for the families of algorithms that it uses, but a broken installation shows at once.
try:
    import pycompute.opencl
except ModuleNotFoundError as error:
    if error.name != "pycompute._native":
        raise
    raise ImportError(
        f"{__path__[0]} has pycompute's sources but not its built extension. In a clone, run "
        "`pip install -e .`; or start Python in another folder, to use a copy that is installed."
    ) from error

del pycompute


def __getattr__(name: str) -> object:
    return _load_name(globals(), _HOMES, name)


def __dir__() -> list[str]:
    return __all__
