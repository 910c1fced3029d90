"""The memory behind a captured range, and the record of each access that `for_each` makes to it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from pycompute import upward
from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.tracer import MAX_RANGE_ARGUMENTS, LimitError, Line, current, refusal
from pycompute.compiler.frontend.values.symbols import Symbol, derived
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.errors import InvalidValueError


class Access(NamedTuple):
    """One use of captured memory by `for_each`."""

    place: int
    table: Hashable  # equal where indices mean the same
    memory: CapturedMemory
    indices: tuple[Traced, ...]
    line: Line | None


class CapturedMemory:
    """The elements of a captured range. `source` reads the range, or the NumPy array if it `is_host`."""

    def __init__(self, source: Symbol, dtype: DType, is_empty: bool, is_host: bool) -> None:
        self.source, self.dtype, self.is_empty, self.is_host = source, dtype, is_empty, is_host
        self.is_read_on_host = False

    def _held(self) -> tuple[()]:
        return ()

    def handle(self) -> Traced:
        tracer = current()
        source = derived(self.source, upward.captured_range, "range") if self.is_host else self.source
        place = tracer.add("table", self.dtype, attribute=source._value._code, identity=source._key)
        if place not in tracer.inputs:
            tracer.inputs[place] = source
            tracer.range_arguments += len(source._value._args) + 1
        if tracer.range_arguments > MAX_RANGE_ARGUMENTS:
            raise LimitError(
                f"the function's captured ranges are past the limit of {MAX_RANGE_ARGUMENTS} kernel "
                "arguments, of which each vector takes three or four: join them into fewer vectors"
            )
        return Traced(tracer, place)

    def writable_handle(self) -> Traced:
        if current().distinct is None:
            raise InvalidValueError(
                "a store or a pc.atomic call can be used only in a function given to pc.for_each; "
                "other algorithms take what the function returns"
            )
        value = self.source._value
        if self.is_host and not (value.flags.c_contiguous and value.flags.writeable):
            raise refusal("a function can store only to a NumPy array that is writable and C-contiguous")
        if not (self.is_host or hasattr(type(value), "capacity")):
            raise refusal("a function cannot store to a view; index the vector behind it")
        return self.handle()
