"""Running a Python function along each of its paths, and joining the results into one Code."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.dtypes import BOOL, DType, element_type, is_tuple, members, tuple_dtype
from pycompute.compiler.frontend.captures import FunctionRewriter
from pycompute.compiler.frontend.choices import as_common, common_type, select
from pycompute.compiler.frontend.numbers import constant, fits, operand
from pycompute.compiler.frontend.opencl import OpenCLFunction
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import Code, NumberArgument, Step, intern_code
from pycompute.compiler.ir.graph import MAX_PATHS, Tracer, active, not_pure, too_many_paths
from pycompute.compiler.lowering.casts import convert, host_cast
from pycompute.errors import Error, InvalidTypeError

Path = list[tuple[int, bool]]


class Trace(NamedTuple):
    code: Code
    inputs: list[tuple[Any, DType | None]]  # each argument with its type, and each range with None
    written: list[Any]


def trace(f: Any, dtypes: tuple[DType, ...], result: DType | None, spread: bool, symbolic: bool) -> Trace:
    """Trace `f` for parameters of these types. Whatever goes wrong becomes a pycompute error."""
    if not callable(f):
        raise InvalidTypeError(f"expected a function, not {type(f).__name__}")
    graph = Tracer(symbolic)
    token = active.set(graph)
    try:
        parameters = [graph.add(Step(f"pc_p{k}", dtype)) for k, dtype in enumerate(dtypes)]
        paths, leaves = _explore(graph, _traceable(f, symbolic), _arguments(f, parameters, spread))
        root = constant(False, BOOL) if graph.effects else _join(graph, paths, _unify(leaves, result))
        return _finish(graph, dtypes, root._index)
    except Error:
        raise
    except Exception as error:
        raise InvalidTypeError(f"cannot trace {_name(f)}: {type(error).__name__}: {error}") from error
    finally:
        active.reset(token)


def conversion(source: DType, target: DType) -> Code:
    """The function that casts one type to another."""
    return trace(lambda value: value, (source,), target, spread=False, symbolic=False).code


def _name(f: Any) -> str:
    return str(getattr(f, "__name__", type(f).__name__))


def _traceable(f: Any, symbolic: bool) -> Any:
    if isinstance(type(f).__call__, FunctionType):
        f = MethodType(type(f).__call__, f)
    return FunctionRewriter(symbolic).of(f)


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


def _arguments(f: Any, parameters: list[Traced], spread: bool) -> list[Traced]:
    arity = _arity(f)
    if len(parameters) == 1 and is_tuple(parameters[0].dtype):
        if len(parameters[0]) in arity and (spread or 1 not in arity):
            return list(parameters[0])
        if spread and 1 not in arity:
            parameters = list(parameters[0])
    if len(parameters) not in arity:
        raise InvalidTypeError(
            f"{_name(f)} takes {arity.start} arguments, but here it gets {len(parameters)}"
        )
    return parameters


def _explore(graph: Tracer, f: Callable[..., Any], arguments: list[Traced]) -> tuple[list[Path], list[Any]]:
    """Every path, depth first and true before false, with what the function returns on it."""
    paths: list[Path] = []
    leaves = []
    forced: list[bool] = []
    while len(paths) < MAX_PATHS:
        graph.start(forced)
        leaves.append(f(*arguments))
        if graph.refusal is not None:
            raise graph.refusal
        path = list(graph.path.items())
        expected = [index for index, _ in paths[-1][: len(forced)]] if paths else []
        if [index for index, _ in path[: len(forced)]] != expected:
            raise not_pure()
        paths.append(path)
        forced = [outcome for _, outcome in path]
        while forced and not forced[-1]:
            forced.pop()
        if not forced:
            return paths, leaves
        forced[-1] = False
    raise too_many_paths()


def _unify(leaves: list[Any], result: DType | None) -> list[Traced]:
    """The results of all paths, promoted to one type and then cast to `result`."""
    if any(leaf is None for leaf in leaves):
        raise InvalidTypeError("the function returns None; it must return a value on every path")
    common = common_type(leaves)
    if result is None:
        result = tuple_dtype(members(common)) if common.shape else element_type(common)
    return [_as_result(leaf, common, result) for leaf in leaves]


def _as_result(leaf: Any, common: DType, result: DType) -> Traced:
    # Casting numbers on the host keeps float64 out of `1.0 if x else 0.0` with a float32 result.
    if common == result:
        return as_common(leaf, common)
    if isinstance(leaf, tuple | list) and result.kind == "V" and len(leaf) == len(members(result)):
        return convert(list(map(_as_result, leaf, members(common), members(result))), result)
    if common.kind == "V" or isinstance(leaf, Traced) or not fits(leaf, common):
        return convert(as_common(leaf, common), result)
    return convert(host_cast(operand(leaf), common), result)


def _join(graph: Tracer, paths: list[Path], values: list[Traced]) -> Traced:
    """Fold the tree of paths from its leaves. A false side is complete as soon as its last leaf is seen."""
    waiting: list[Traced] = []
    for path, value in zip(paths, values, strict=True):
        for index, outcome in reversed(path):
            if outcome:
                break
            value = select(graph.value(index), waiting.pop(), value)
        waiting.append(value)
    return waiting.pop()


def _finish(graph: Tracer, dtypes: tuple[DType, ...], root: int) -> Trace:
    """Drop the steps that nothing uses, and number the rest afresh."""
    live = {root, *graph.effects.values()}
    for index in reversed(range(len(graph.steps))):
        if index in live:
            live.update(graph.steps[index].inputs)
    numbers = {index: position for position, index in enumerate(sorted(live))}
    steps = []
    inputs = []
    for index in numbers:
        template, dtype, used, need = graph.steps[index]
        steps.append(Step(template, dtype, tuple([numbers[each] for each in used]), need))
        if index in graph.bound:
            inputs.append((graph.bound[index], dtype if isinstance(need, NumberArgument) else None))
    own_type = dtypes == (graph.steps[root].dtype,) * 2
    code = intern_code(dtypes, tuple(steps), numbers[root], graph.builtins.get(root) if own_type else None)
    return Trace(code, inputs, [graph.bound[index] for index in sorted(graph.written)])
