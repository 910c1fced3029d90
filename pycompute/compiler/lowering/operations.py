"""Spells out each ufunc and cast of the IR as a small function of C expressions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import FLOAT16, FLOAT32, DType
from pycompute.compiler.frontend.tracer import Tracer, active, current, refusal
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.traced import Traced, compute
from pycompute.compiler.ir.code import LOOP_COST, Code, Op, walk
from pycompute.compiler.ir.pruning import prune, renumbered
from pycompute.compiler.lowering.casts import cast_scalar
from pycompute.compiler.lowering.complexes import COMPLEX
from pycompute.compiler.lowering.floats import FLOAT, HALF
from pycompute.compiler.lowering.integers import BOOLEAN, INTEGER
from pycompute.compiler.lowering.times import TIME
from pycompute.errors.context_variables import with_value

_RULES = {"b": BOOLEAN, "i": INTEGER, "u": INTEGER, "f": FLOAT, "c": COMPLEX, "m": TIME, "M": TIME}
# The rules of these are simpler for a second operand that is a constant.
_SPECIALISED = ("power", "float_power", "floor_divide", "remainder", "divmod")
_CALL_COST = 16


def is_spelt_out(op: Op) -> bool:
    return op.name == "cast" or isinstance(getattr(np, op.name, None), np.ufunc)


def operation(name: str, dtype: DType, operands: Sequence[Traced], output: int | None = None) -> Traced:
    """A cast, or a ufunc whose operands have the types of its loop. `output` picks one of two results."""
    tracer = current()
    if tracer.lowering:
        return _spell_out(name, dtype, operands, output)
    known = len(tracer.ops)
    result = compute(name, dtype, *operands, attribute=output)
    if result._index >= known:  # a rule refuses what it cannot compute
        tracer.count_work(max(len(expansion(tracer.ops, tracer.ops[result._index]).body) - 1, 0))
    return result


def expansion(ops: Sequence[Op], op: Op) -> Code:
    """The function that computes an operation from its inputs."""
    last = ops[op.inputs[-1]]
    fixed = last.attribute if op.name in _SPECIALISED and last.name == "constant" else None
    return _expansion(op.name, op.dtype, tuple([ops[each].dtype for each in op.inputs]), op.attribute, fixed)


@lru_cache(maxsize=4096)
def _expansion(name: str, dtype: DType, types: tuple[DType, ...], output: int | None, fixed: Any) -> Code:
    def trace() -> int:
        operands = [compute("parameter", each, attribute=place) for place, each in enumerate(types)]
        if fixed is not None:
            operands[-1] = compute("constant", types[-1], attribute=fixed)
        return _spell_out(name, dtype, operands, output)._index

    tracer = Tracer(lowering=True)
    result = with_value(active, tracer, trace)
    return renumbered(types, tracer.ops, tracer.block, result, prune(tracer.ops, tracer.block, result))


def _spell_out(name: str, result: DType, operands: Sequence[Traced], output: int | None) -> Traced:
    if name == "cast":
        return cast_scalar(operands[0], result)
    dtype = next((each.dtype for each in operands if each.dtype.kind in "mM"), operands[0].dtype)
    rule = _RULES[dtype.kind].get(name)
    if dtype == FLOAT16 and name in HALF:
        rule = HALF[name]
    elif dtype == FLOAT16:
        operands = [convert(each, FLOAT32) if each.dtype == FLOAT16 else each for each in operands]
    if rule is None:
        raise refusal(f"np.{name} of {dtype} cannot be traced")
    answer = rule(*operands)
    return convert(answer if output is None else answer[output], result)


def cost_of(code: Code) -> int:
    computed = (code.ops[each] for each in walk(code.body) if type(each) is int)
    return LOOP_COST * code.has_loop + sum(_cost(code, op) for op in computed)


def _cost(code: Code, op: Op) -> int:
    if is_spelt_out(op):
        return expansion(code.ops, op).cost
    if op.name == "call":
        called: Code = code.ops[op.inputs[0]].attribute
        return called.cost
    is_call = op.name == "c" and re.search(r"[\w}]\(", op.attribute[0])
    return _CALL_COST if is_call or op.name in ("math", "opencl", "load", "atomic", "update") else 1
