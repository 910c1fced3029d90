"""A traced function as straight-line steps, and its OpenCL C."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pycompute.lang.dtypes import DType

if TYPE_CHECKING:
    from pycompute.lang.source import Source

# A kernel calls a function from several unrolled loops, and copies of a longer one take minutes to build.
_MAX_INLINED_STEPS = 1000

COMMUTING = frozenset(
    {"add", "multiply", "minimum", "maximum", "fmin", "fmax", "gcd", "hypot", "logaddexp", "logaddexp2"}
    | {f"{family}_{name}" for family in ("bitwise", "logical") for name in ("and", "or", "xor")}
)


class Need(Protocol):
    """Something that a step refers to by name: a helper, a kernel argument or a captured range."""

    def emit(self, source: Source) -> str: ...


class Helper(NamedTuple):
    """A C function that is defined once however many steps call it."""

    name: str
    text: str

    def emit(self, source: Source) -> str:
        source.add(self.text)
        return self.name


class Argument(NamedTuple):
    """A number that is passed to the kernel."""

    dtype: DType

    def emit(self, source: Source) -> str:
        return source.value(self.dtype)


class Step(NamedTuple):
    """One C variable. The template names earlier steps as {0}, {1}, ..., its type as {T} and its {need}.

    A step with no template has no variable, and stands for the name of its need.
    """

    template: str
    dtype: DType
    inputs: tuple[int, ...] = ()
    need: Need | None = None


class Code:
    """The structure of a function, with no values in it. Equal structures share one Code."""

    __slots__ = ("_parameters", "_result", "_steps", "builtin", "commutes", "dtype")

    def __init__(
        self, parameters: tuple[DType, ...], steps: tuple[Step, ...], result: int, builtin: str | None
    ) -> None:
        self._parameters = parameters
        self._steps = steps
        self._result = result
        self.dtype = steps[result].dtype
        self.builtin = builtin
        self.commutes = builtin in COMMUTING

    def emit(self, source: Source, takes_env: bool = True) -> str:
        """Declare the kernel parameters, define the C function, and give its name."""
        names: list[str] = []
        body = []
        for step in self._steps:
            need = "" if step.need is None else step.need.emit(source)
            if not step.template:
                names.append(need)
                continue
            ctype = source.type(step.dtype)
            value = step.template.format(*(names[k] for k in step.inputs), T=ctype, need=need)
            names.append(f"pc_v{len(names)}")
            body.append(f"    const {ctype} {names[-1]} = {value};\n")
        parameters = [f"{source.type(dtype)} pc_p{k}" for k, dtype in enumerate(self._parameters)]
        if takes_env:
            parameters.insert(0, "const Env *e")
        name = source.fresh("function")
        linkage = "INLINE" if len(body) <= _MAX_INLINED_STEPS else "static __attribute__((noinline))"
        source.add(
            f"{linkage} {source.type(self.dtype)} {name}({', '.join(parameters)}) {{\n"
            f"{''.join(body)}    return {names[self._result]};\n}}"
        )
        return name


intern_code: Callable[..., Code] = lru_cache(maxsize=2048)(Code)
