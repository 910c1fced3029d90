"""NumPy's types and Python's functions as OpenCL C."""

from pycompute.compiler import atomic
from pycompute.compiler.binding import Function, bind
from pycompute.compiler.dtypes import alignment, element_type, has_floats, tuple_dtype
from pycompute.compiler.frontend.opencl import function
from pycompute.compiler.frontend.stand_ins import cast
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.ir.code import Code
from pycompute.compiler.lowering.source import Source
from pycompute.compiler.operators import bind_operator, identity
from pycompute.compiler.scalars import as_element, scalar_bytes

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
