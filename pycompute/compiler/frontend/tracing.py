"""From a Python function to its Code.

A trace first makes every branch, loop and small array one of the IR's own. Where that fails, the function is
traced again with that construct run on the host.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import (
    BOOL,
    FLOAT64,
    MAX_NESTING,
    DType,
    element_type,
    is_tuple,
    members,
    tuple_dtype,
)
from pycompute.compiler.frontend.control.calls import call, usable
from pycompute.compiler.frontend.control.optional import Maybe
from pycompute.compiler.frontend.control.regions import Left, in_region
from pycompute.compiler.frontend.memory.races import check_stores
from pycompute.compiler.frontend.opencl import OpenCLFunction
from pycompute.compiler.frontend.outside import Rewriter
from pycompute.compiler.frontend.tracer import (
    MAX_OPERATIONS,
    WHOLE_FUNCTION,
    LimitError,
    Retrace,
    Tracer,
    active,
)
from pycompute.compiler.frontend.values.casts import convert, host_cast
from pycompute.compiler.frontend.values.choices import as_common, common_type
from pycompute.compiler.frontend.values.numbers import constant, fits, operand
from pycompute.compiler.frontend.values.symbols import Guard
from pycompute.compiler.frontend.values.traced import Traced, compute, index_of, is_array_comparison
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.checks import defer_past_where, masked_overflows
from pycompute.compiler.ir.code import INPUTS, Code
from pycompute.compiler.ir.invariants import hoist_invariants
from pycompute.compiler.ir.pruning import flattened, prune, renumbered
from pycompute.errors import Error, InvalidTypeError
from pycompute.errors.context_variables import with_value

# OpenCL promises only 1024 bytes of arguments, and the algorithm needs some of them.
MAX_ARGUMENTS = 64
_MAX_ATTEMPTS = 200
_MOST_TRIED_ALONE = 4
# A loop that the host computes better is unrolled while the function stays within this many operations.
_UNROLLED_OPERATIONS = 4000


class Signature(NamedTuple):
    """How an algorithm calls a function."""

    dtypes: tuple[DType, ...]
    result: DType | None = None  # what it returns is cast to this
    spread: bool = False  # whether the members of the one parameter are the arguments
    # For `for_each`, whose function may store: the parameters, or members, that no two elements have alike.
    distinct: tuple[int, ...] | None = None


class Trace(NamedTuple):
    code: Code
    inputs: list[Any]  # a Symbol for each of the code's INPUTS
    # The position among `inputs` of each table that the function stores to, and whether it reads that too.
    written: dict[int, bool]
    guards: list[Guard]
    is_repeatable: bool


def trace(f: Any, signature: Signature, is_proved: bool) -> Trace:
    """`is_proved` says that `collect_captures` has covered `f`.

    Whatever goes wrong becomes a pycompute error.
    """
    if not callable(f):
        raise InvalidTypeError(f"expected a function, not {type(f).__name__}")
    arity = _arity(f)

    def run(tracer: Tracer) -> Any:
        function, arguments = Rewriter(is_proved).of(f), _arguments(f, arity, tracer, signature)
        return in_region(
            WHOLE_FUNCTION, lambda _: _returned(call(None, function, arguments, {}), signature.result)
        )

    tracer, root = _attempts(run, signature, _name(f), {})
    preferred, limit = tracer.better_on_host, _UNROLLED_OPERATIONS
    if _has_avoidable_float64(tracer):
        preferred, limit = tracer.optional | tracer.joined_numbers, MAX_OPERATIONS
    if preferred:
        with suppress(Error):
            on_host = tracer.on_host | {site: "" for site in preferred if site != WHOLE_FUNCTION}
            tracer, root = _attempts(run, signature, _name(f), on_host, limit)
    return _finished(tracer, signature, root)


def code_of(build: Callable[..., Any], dtypes: tuple[DType, ...], result: DType | None = None) -> Code:
    """The Code of one of the compiler's own functions, which captures nothing."""
    signature = Signature(dtypes, result)

    def run(tracer: Tracer) -> Any:
        parameters = [compute("parameter", dtype, attribute=k) for k, dtype in enumerate(dtypes)]
        return in_region(WHOLE_FUNCTION, lambda _: build(*parameters))

    tracer, root = _attempts(run, signature, "a function", {})
    return _finished(tracer, signature, root).code


def _attempts(
    run: Callable[[Tracer], Any],
    signature: Signature,
    name: str,
    on_host: dict[Hashable, str],
    limit: int = MAX_OPERATIONS,
) -> tuple[Tracer, int]:
    """Of several errors, the one that came furthest is the true one. The others were a construct's own."""
    best: tuple[int, Error] | None = None
    untried: list[dict[Hashable, str]] = []
    uses_source = True
    for _ in range(_MAX_ATTEMPTS):
        tracer = Tracer(on_host, limit)
        tracer.uses_source, tracer.distinct = uses_source, None if signature.distinct is None else set()
        try:
            return tracer, with_value(active, tracer, _result, tracer, run, signature)
        except Retrace as retrace:
            if retrace.site not in on_host and retrace.site != WHOLE_FUNCTION:
                on_host = on_host | {retrace.site: retrace.reason}
                continue
            error = _located(InvalidTypeError(retrace.reason), tracer, name)
        except RecursionError:
            if uses_source:  # Python's own calls take less of its stack
                uses_source = False
                continue
            error = LimitError(f"cannot trace {name}: its calls nest too deeply; write a loop")
        except Exception as caught:
            error = _located(caught, tracer, name)
        if best is None or (len(tracer.visited) > best[0] and not isinstance(error, LimitError)):
            best = len(tracer.visited), error
            sites = [
                site
                for site in dict.fromkeys([tracer.blamed, *reversed(tracer.optional)])
                if site and site not in on_host
            ]
            groups = [[site] for site in sites[:_MOST_TRIED_ALONE]] + [sites] * (len(sites) > 1)
            untried = [on_host | dict.fromkeys(group, str(error)) for group in groups]
        if not untried:
            break
        on_host = untried.pop(0)
    raise (
        best[1]
        if best
        else LimitError(f"cannot trace {name}: too many of its branches change its lists and objects")
    )


def _located(caught: Exception, tracer: Tracer, name: str) -> Error:
    error = caught
    if not isinstance(error, Error):
        error = InvalidTypeError(f"cannot trace {name}: {type(caught).__name__}: {caught}")
        error.__cause__ = caught
    line = tracer.locate()
    if line is not None and " (in " not in str(error.args[0]):
        error.args = (f"{error.args[0]} ({line})",)
    return error


def _result(tracer: Tracer, run: Callable[[Tracer], Any], signature: Signature) -> int:
    try:
        value = run(tracer)
    except Left:
        if tracer.last_failure is None:
            raise InvalidTypeError("the function never returns: its loop has no way out") from None
        what, line = tracer.last_failure
        raise InvalidTypeError(
            f"the function fails for every element: {what}" + (f" ({line})" if line else "")
        ) from None
    for each in tracer.copies:
        each._require_unchanged()
    if signature.distinct is not None:
        return constant(False, BOOL)._index
    value = usable(value)
    if _has_none(value):
        raise InvalidTypeError("the function returns None; it must return a value on every path")
    common, result = common_type([value]), signature.result
    if result is None:
        result = tuple_dtype(members(common)) if common.shape else element_type(common)
    return index_of(_as_result(value, common, result))


def _returned(value: Any, result: DType | None, depth: int = 0) -> Any:
    """A comparison of array fields is one bool if the algorithm asks for a number, and else an array."""
    if is_array_comparison(value):
        return value._with_truth(None) if result is None or result.kind == "V" else value._one_bool
    if type(value) is not tuple or depth > MAX_NESTING:
        return value
    fields = () if result is None else members(result)
    wanted = fields if len(fields) == len(value) else [None] * len(value)
    return tuple(_returned(each, dtype, depth + 1) for each, dtype in zip(value, wanted, strict=True))


def _has_none(value: Any) -> bool:
    return value is None or type(value) is Maybe


def _as_result(value: Any, common: DType, result: DType) -> Traced:
    # Casting numbers on the host keeps float64 out of a function that returns 1.0 as a float32.
    if common == result:
        return as_common(value, common)
    if isinstance(value, tuple | list) and result.kind == "V" and len(value) == len(members(result)):
        return convert(list(map(_as_result, value, members(common), members(result))), result)
    if common.kind == "V" or type(value := operand(value)) is Traced or not fits(value, common):
        return convert(value if type(value) is Traced else as_common(value, common), result)
    return convert(host_cast(value, common), result)


def _has_avoidable_float64(tracer: Tracer) -> bool:
    """Whether Python floats are computed at run time, which some device here cannot do."""
    return bool(tracer.wide_operations) and any(op.dtype == FLOAT64 for op in tracer.ops) and _lacks_float64()


@cache
def _lacks_float64() -> bool:
    with suppress(Error):
        return not all(device.supports("fp64") for device in upward.devices())
    return False


def _optimised(tracer: Tracer, root: int) -> tuple[list[Any], set[int]]:
    """The body, and the operations that are still used."""
    ops, body = tracer.ops, flattened(tracer.block)
    prune(ops, body, root)
    dropped = masked_overflows(ops, body, root)
    defer_past_where(tracer, body, root)
    prune(ops, body, root, dropped)
    hoist_invariants(tracer, body)
    live = prune(ops, body, root)
    numbers = [place for place in sorted(live) if ops[place].name == "argument" and not ops[place].attribute]
    for place in numbers[MAX_ARGUMENTS:]:
        ops[place] = ops[index_of(constant(tracer.inputs[place], ops[place].dtype))]
    return body, live


def _finished(tracer: Tracer, signature: Signature, root: int) -> Trace:
    ops = tracer.ops
    body, live = with_value(active, tracer, _optimised, tracer, root)
    written = check_stores(tracer, live)
    inputs = [place for place in sorted(live) if ops[place].name in INPUTS]
    return Trace(
        renumbered(signature.dtypes, ops, body, root, live),
        [tracer.inputs.get(place) for place in inputs],
        {inputs.index(table): is_read for table, is_read in written.items()},
        list(tracer.guards.values()),
        tracer.is_repeatable,
    )


def _name(f: Any) -> str:
    return str(getattr(f, "__name__", type(f).__name__))


def _arity(f: Any) -> range:
    """The numbers of positional arguments that a function takes."""
    if isinstance(f, np.ufunc):
        return range(f.nin, f.nin + 1)
    if isinstance(f, OpenCLFunction):
        return range(len(f._entry.parameters), len(f._entry.parameters) + 1)
    if isinstance(f, FunctionType):
        count = f.__code__.co_argcount
        most = sys.maxsize if f.__code__.co_flags & inspect.CO_VARARGS else count + 1
        return range(count - len(f.__defaults__ or ()), most)
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return range(sys.maxsize)
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    unlimited = any(each.kind == each.VAR_POSITIONAL for each in parameters)
    required = sum(each.default is each.empty for each in positional)
    return range(required, sys.maxsize if unlimited else len(positional) + 1)


def _arguments(f: Any, arity: range, tracer: Tracer, signature: Signature) -> tuple[Traced, ...]:
    dtypes, _, spread, distinct = signature
    # An element that tells work-items apart is a position, and so not negative.
    limits = (0, (bounds.of_type(dtypes[0]) or (0, 0))[1]) if distinct and not spread else None
    parameters = [compute("parameter", dtype, attribute=k, limits=limits) for k, dtype in enumerate(dtypes)]
    if tracer.distinct is not None:
        tracer.distinct.update((parameters[0][k] if spread else parameters[k])._index for k in distinct or ())
    if len(parameters) == 1 and is_tuple(parameters[0].dtype):
        if len(parameters[0]) in arity and (spread or 1 not in arity):
            return tuple(parameters[0])
        if spread and 1 not in arity:
            parameters = list(parameters[0])
    if len(parameters) not in arity:
        raise InvalidTypeError(
            f"{_name(f)} takes {arity.start} arguments, but here it gets {len(parameters)}"
        )
    return tuple(parameters)
