"""Shows the OpenCL C that Python code becomes."""

from __future__ import annotations

from typing import Any

from pycompute.compiler import bind, element_type
from pycompute.errors import public
from pycompute.ranges.layout import Prelude


@public
def source_of(f: Any, *dtypes: Any) -> str:
    """The OpenCL C of the function `f` for parameters of these types.

    The text may change between versions.
    """
    prelude = Prelude(fp64=True, vector_width=1)
    bind(f, tuple(map(element_type, dtypes)))._code.emit(prelude)
    return prelude.text()
