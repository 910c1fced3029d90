"""NumPy's types and Python's functions as OpenCL C."""

from pycompute.lang import atomic, casts, indexing, numpy_calls, stand_ins, structs, times, ufuncs
from pycompute.lang.binding import Function, bind
from pycompute.lang.code import Code
from pycompute.lang.dtypes import alignment, element_type, has_floats, tuple_dtype
from pycompute.lang.opencl import function
from pycompute.lang.operators import bind_operator, identity
from pycompute.lang.scalars import scalar_bytes
from pycompute.lang.source import Source
from pycompute.lang.stand_ins import cast
from pycompute.lang.traced import Traced

__all__ = [
    "Code",
    "Function",
    "Source",
    "Traced",
    "alignment",
    "atomic",
    "bind",
    "bind_operator",
    "cast",
    "casts",
    "element_type",
    "function",
    "has_floats",
    "identity",
    "indexing",
    "numpy_calls",
    "scalar_bytes",
    "stand_ins",
    "structs",
    "times",
    "tuple_dtype",
    "ufuncs",
]
