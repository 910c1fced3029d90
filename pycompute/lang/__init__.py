"""NumPy's types and Python's functions as OpenCL C."""

import importlib
from typing import TYPE_CHECKING

from pycompute.lang import atomic
from pycompute.lang.binding import Function, bind
from pycompute.lang.code import Code
from pycompute.lang.dtypes import alignment, element_type, has_floats, tuple_dtype
from pycompute.lang.opencl import function
from pycompute.lang.operators import bind_operator, identity
from pycompute.lang.scalars import as_element, scalar_bytes
from pycompute.lang.source import Source
from pycompute.lang.stand_ins import cast
from pycompute.lang.traced import Traced

__all__ = [
    "Code",
    "Function",
    "Source",
    "Traced",
    "alignment",
    "as_element",
    "atomic",
    "bind",
    "bind_operator",
    "cast",
    "element_type",
    "function",
    "has_floats",
    "identity",
    "scalar_bytes",
    "tuple_dtype",
]

# These are reached as `lang.name`, and load with the first trace to keep `import pycompute` cheap.
if TYPE_CHECKING:
    from pycompute.lang import (
        numpy_calls as numpy_calls,
        times as times,
        tracing as tracing,
        ufuncs as ufuncs,
    )
else:

    def __getattr__(name):
        if name not in ("numpy_calls", "times", "tracing", "ufuncs"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
