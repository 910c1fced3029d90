"""A function together with the present values of its captures, traced again only when it has to be."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pycompute import upward
from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.captures import Capturing, collect_captures
from pycompute.compiler.ir.code import INPUTS, Code
from pycompute.compiler.scalars import packer
from pycompute.compiler.symbolic import NoPlanError, apply, decide

if TYPE_CHECKING:
    from pycompute.compiler.frontend.tracing import Trace

_MAX_KEYS = 2048
# The traces of one key are tried in turn, the newest first.
_TRACES_PER_KEY = 16


class Function:
    """An operand: a function's code, its kernel arguments, and the memory that it reads and writes."""

    __slots__ = ("_args", "_code", "_regions", "_writes", "dtype")

    def __init__(
        self,
        code: Code,
        args: tuple[Any, ...] = (),
        regions: tuple[Any, ...] = (),
        writes: dict[int, bool] | None = None,
    ) -> None:
        """`writes` has the position of each region that it stores to, and whether it reads that too."""
        self._code, self._args, self._regions = code, args, regions
        self._writes, self.dtype = writes, code.dtype

    @classmethod
    def composed(cls, code: Code, *parts: Function) -> Function:
        """`code`, whose inputs are the codes of these functions, in this order."""
        return cls(code, sum([part._args for part in parts], ()), sum([part._regions for part in parts], ()))


class _FunctionTemplate:
    """Makes a Function from a trace and a call's captured variables. It keeps none of the first call's."""

    __slots__ = ("_code", "_guards", "_inputs", "_written", "constant")

    def __init__(self, traced: Trace) -> None:
        self.constant: Function | None = None  # the only result, if the function captures no variable
        self._code, self._guards, self._written = traced.code, traced.guards, traced.written
        ops = [op for op in traced.code.ops if op.name in INPUTS]
        self._inputs = [
            (symbol._read, op.name == "table", None if op.attribute else packer(op.dtype))
            for op, symbol in zip(ops, traced.inputs, strict=True)
        ]

    def suits(self, variables: list[Any]) -> bool:
        return all(decide(test, read(variables)) == outcome for read, test, outcome in self._guards)

    def fill(self, variables: list[Any]) -> Function:
        args: tuple[Any, ...] = ()
        regions: tuple[Any, ...] = ()
        writes = {}
        for place, (read, is_table, pack) in enumerate(self._inputs):
            value = read(variables)
            if not is_table:
                args += (value if pack is None else apply(pack, value),)
                continue
            if place in self._written:
                writes[len(regions)] = self._written[place]
            args += value._args
            regions += value._regions
        return Function(self._code, args, regions, writes)


_templates: dict[tuple[Any, ...], list[_FunctionTemplate]] = {}


def bind(
    f: Any,
    dtypes: tuple[DType, ...],
    *,
    result: DType | None = None,
    spread: bool = False,
    distinct: tuple[int, ...] | None = None,
) -> Function:
    """Read the captures of `f`, for parameters of these types. The options are those of a `Signature`."""
    facts: list[Any] = [dtypes, result, spread, distinct]
    variables: list[Any] = []
    is_planned = type(f) is Capturing
    if is_planned:
        f, variables = f
    is_proved = collect_captures(f, facts, [] if is_planned else variables)
    key = tuple(facts) if is_proved else ()
    for template in _templates.get(key, ()):
        if template.constant is not None:
            return template.constant
        try:
            if template.suits(variables):
                return template.fill(variables)
        except NoPlanError:
            raise
        except (
            Exception
        ):  # a number no longer fits, or host arithmetic failed: a new trace gives the true error
            continue
    traced = upward.tracing.trace(f, upward.tracing.Signature(*facts[:4]), is_proved)
    template = _FunctionTemplate(traced)
    if is_proved and traced.is_repeatable:
        _remember(key, template, variables)
        template.suits(variables)  # a plan takes these guards for its own
    elif is_planned:
        raise NoPlanError
    return template.fill(variables)


def _remember(key: tuple[Any, ...], template: _FunctionTemplate, variables: list[Any]) -> None:
    if not variables:
        template.constant = template.fill(variables)
    if len(_templates) >= _MAX_KEYS:
        _templates.clear()
    _templates[key] = [template, *_templates.get(key, ())[: _TRACES_PER_KEY - 1]]
