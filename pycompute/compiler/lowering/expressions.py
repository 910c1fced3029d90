"""The C expressions that operations are spelt out in."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.values.traced import Traced, compute

if TYPE_CHECKING:
    from pycompute.compiler.lowering.source import Source


class Helper(NamedTuple):
    """A C function that is defined once however many expressions call it."""

    name: str
    text: str
    capabilities: tuple[str, ...] = ()

    def emit(self, source: Source) -> str:
        source.capabilities.update(self.capabilities)
        source.add(self.text)
        return self.name


def c_expression(template: str, dtype: DType, *inputs: Traced, helper: Helper | None = None) -> Traced:
    """The template names its inputs as {0}, {1}, ..., its type as {T}, and its {helper}."""
    return compute("c", dtype, *inputs, attribute=(template, helper))
