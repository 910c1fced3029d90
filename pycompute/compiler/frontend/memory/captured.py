"""The tables behind captured vectors, views and arrays."""

from __future__ import annotations

from functools import partial
from operator import attrgetter
from typing import Any

from numpy.typing import NDArray

from pycompute.compiler.dtypes import element_type
from pycompute.compiler.frontend.memory.captured_memory import CapturedMemory
from pycompute.compiler.frontend.memory.tables import Table, extent_of
from pycompute.compiler.frontend.values.symbols import Symbol, constant_symbol, derived

_length = attrgetter("_length")


def range_table(source: Symbol) -> Table:
    value = source._value
    memory = CapturedMemory(source, value._code.dtype, not value._length, is_host=False)
    return Table(memory, [derived(source, _length, "length")], original=value)


def host_table(source: Symbol) -> Table:
    """The table of a NumPy array, which is copied to the device if a traced value indexes it."""
    array = source._value
    memory = CapturedMemory(source, element_type(array.dtype), not array.size, is_host=True)
    shape = [derived(source, partial(extent_of, axis), ("extent", axis)) for axis in range(array.ndim)]
    return Table(memory, shape, original=array)


def constant_table(array: NDArray[Any]) -> Table:
    """The table of an array that the trace has made, and that nothing changes."""
    return host_table(constant_symbol(array))


def strided_table(original: Any, elements: Table, shape: Any, strides: Any, offset: Any) -> Table:
    """The table of an array of any shape that lies among the `elements` of a vector."""
    return Table(elements._memory, shape, strides, offset, original)


def only_element(original: Any, elements: Any) -> Any:
    """The stand-in for an array of no dimensions."""
    return elements[0]
