"""A traced function as straight-line steps, and its OpenCL C."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pycompute.compiler.dtypes import DType

if TYPE_CHECKING:
    from pycompute.compiler.lowering.source import Source

# A kernel calls a function from several unrolled loops, and compilers take quadratic time over a long
# straight line. So a longer one is not inlined, and is cut into pieces.
_MAX_INLINED_STEPS = 1000
_PIECE_STEPS = 256
_APART = "static __attribute__((noinline))"

# How the template of a call of OpenCL C starts. Its first input says whether the call is made.
GUARDED_CALL = "{0} ? {need}("

COMMUTING = frozenset(
    {"add", "multiply", "minimum", "maximum", "fmin", "fmax", "gcd", "hypot", "logaddexp", "logaddexp2"}
    | {f"{family}_{name}" for family in ("bitwise", "logical") for name in ("and", "or", "xor")}
)


class Dependency(Protocol):
    """Something that a step refers to by name: a helper, a kernel argument or a captured range."""

    def emit(self, source: Source) -> str: ...


class Helper(NamedTuple):
    """A C function that is defined once however many steps call it."""

    name: str
    text: str
    capabilities: tuple[str, ...] = ()

    def emit(self, source: Source) -> str:
        source.capabilities.update(self.capabilities)
        source.add(self.text)
        return self.name


class NumberArgument(NamedTuple):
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
    need: Dependency | None = None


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
        lines: dict[int, str] = {}
        for place, step in enumerate(self._steps):
            need = "" if step.need is None else step.need.emit(source)
            names.append(f"pc_v{place}" if step.template else need)
            if step.template:
                ctype = source.type(step.dtype)
                value = step.template.format(*(names[k] for k in step.inputs), T=ctype, need=need)
                lines[place] = f"const {ctype} pc_v{place} = {value};"
        parameters = {f"pc_p{k}": source.type(dtype) for k, dtype in enumerate(self._parameters)}
        if takes_env:
            parameters = {"e": "const Env *"} | parameters
        result = source.type(self.dtype)
        if len(lines) <= _MAX_INLINED_STEPS:
            return _define(
                source, "INLINE", result, parameters, [*lines.values(), f"return {names[self._result]};"]
            )
        return _define(source, _APART, result, parameters, self._in_pieces(source, lines, parameters))

    def _in_pieces(self, source: Source, lines: dict[int, str], parameters: dict[str, str]) -> list[str]:
        """Define a function for each run of steps, and give a body that calls them.

        A value that a later piece uses goes through a struct, unless it can simply be stated again.
        """
        computed = [place for place in lines if self._steps[place].inputs]
        pieces = [computed[first : first + _PIECE_STEPS] for first in range(0, len(computed), _PIECE_STEPS)]
        needed = [
            {used for place in piece for used in self._steps[place].inputs} - set(piece) for piece in pieces
        ]
        passed = {self._result}.union(*needed).intersection(computed)
        frame = source.fresh("frame")
        fields = "".join(f" {source.type(self._steps[place].dtype)} pc_v{place};" for place in sorted(passed))
        source.add(f"typedef struct {{{fields} }} {frame};")

        def taken(places: set[int]) -> list[str]:
            return [
                f"const {source.type(self._steps[place].dtype)} pc_v{place} = pc_frame->pc_v{place};"
                if place in passed
                else lines[place]
                for place in sorted(places & lines.keys())
            ]

        calls = [f"{frame} pc_frame[1];"]
        parameters = parameters | {"pc_frame": f"{frame} *"}
        for piece, inputs in zip(pieces, needed, strict=True):
            body = taken(inputs) + [lines[place] for place in piece]
            body += [f"pc_frame->pc_v{place} = pc_v{place};" for place in piece if place in passed]
            calls.append(f"{_define(source, _APART, 'void', parameters, body)}({', '.join(parameters)});")
        return [*calls, *taken({self._result}), f"return pc_v{self._result};"]


def _define(source: Source, linkage: str, result: str, parameters: dict[str, str], body: list[str]) -> str:
    name = source.fresh("function")
    declared = ", ".join(f"{ctype} {parameter}".replace("* ", "*") for parameter, ctype in parameters.items())
    statements = "".join(f"    {line}\n" for line in body)
    source.add(f"{linkage} {result} {name}({declared}) {{\n{statements}}}")
    return name


intern_code: Callable[..., Code] = lru_cache(maxsize=2048)(Code)
