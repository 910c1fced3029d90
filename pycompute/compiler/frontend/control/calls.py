"""Calls of all kinds: of the user's functions, with or without source text, and of libraries."""

from __future__ import annotations

import builtins
import operator
import sysconfig
from collections import deque
from collections.abc import Callable, Hashable
from functools import cache, partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType, TracebackType
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.frontend import impurity
from pycompute.compiler.frontend.captures import (
    MISSING,
    is_library_module,
    is_user_function,
)
from pycompute.compiler.frontend.control import source_text
from pycompute.compiler.frontend.control.optional import Conflict, Maybe, settled
from pycompute.compiler.frontend.control.regions import Left, advance, in_region, note_iterator
from pycompute.compiler.frontend.memory import lookups
from pycompute.compiler.frontend.memory.private_arrays import MAKERS
from pycompute.compiler.frontend.memory.sequences import Indexed
from pycompute.compiler.frontend.memory.tables import Table
from pycompute.compiler.frontend.outside import (
    OuterFunction,
    OuterObject,
    attribute,
    original_of,
    outer_store,
    stand_in,
)
from pycompute.compiler.frontend.stand_ins import stand_ins
from pycompute.compiler.frontend.tracer import Handler, Line, Retrace, current, refusal
from pycompute.compiler.frontend.values import numpy_calls
from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.numbers import constant
from pycompute.compiler.frontend.values.symbols import Symbol, fixed
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.ir.code import EXIT, Jump
from pycompute.errors import Error

# Their functions treat any object alike, so they can be given stand-ins.
_GENERIC_MODULES = frozenset({
    "builtins", "operator", "_operator", "itertools", "functools", "_functools", "collections", "copy",
    "dataclasses", "heapq", "_heapq", "bisect", "_bisect",
})  # fmt: skip
# These functions depend on more than their arguments.
_UNREPEATABLE = frozenset({open, input, print, id})
_PURE_NUMPY = frozenset({np.iinfo, np.finfo, np.dtype, np.result_type, np.promote_types, np.issubdtype})


def is_traced(value: Any) -> bool:
    """Whether a value, or any inside it, is known only on the device."""
    kind = type(value)
    if kind is Traced or kind is Maybe:
        return True
    if kind is Table:
        return bool(value._is_traced)
    if kind is slice:
        return is_traced((value.start, value.stop, value.step))
    if issubclass(kind, Indexed):
        return not value._can_unroll
    if issubclass(kind, tuple | list | dict) and not hasattr(kind, "_held"):
        return any(map(is_traced, value.values() if isinstance(value, dict) else value))
    return False


def on_the_host(value: Any) -> Any:
    """A value with the real things in place of its stand-ins, for code that knows nothing of those."""
    kind = type(value)
    if kind is Symbol:
        return fixed(value)
    if kind is Table and type(array := value._on_host()) is np.ndarray:
        array = array.view()  # a store to it would be made once, and not for each element
        array.flags.writeable = False
        return array
    if hasattr(kind, "_on_host"):
        return value._on_host()
    if kind is slice:
        return slice(*on_the_host((value.start, value.stop, value.step)))
    if kind in (tuple, list):
        items = list(map(on_the_host, value))
        return value if all(map(operator.is_, items, value)) else kind(items)
    return {key: on_the_host(each) for key, each in value.items()} if kind is dict else value


def usable(value: Any) -> Any:
    if type(value) is Conflict:
        raise Retrace(*value)
    return value


def call_here(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A call made by code that the tracer cannot see into.

    No snapshot holds that code's state. So a library's tests are that code's own, and its iterators are
    noted.
    """
    tracer, original = current(), original_of(function)
    site = tracer.call_site, getattr(original, "__code__", None) or getattr(original, "__name__", None)
    tracer.shared_sites.add(site)
    for each in (*args, *options.values()):
        if hasattr(type(each), "__next__") and type(each) is not OuterObject:
            note_iterator(each)
    return usable(call(site, function, args, options))


def call(site: Hashable, function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    tracer = current()
    outer, tracer.call_site = tracer.call_site, site
    try:
        return _call(site, function, args, options)
    finally:
        tracer.call_site = outer


def _call(site: Hashable, function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    kind, original = type(function), original_of(function)
    if hasattr(kind, "_interpret"):
        return function._interpret(site, args, options)
    if kind is partial:
        return _call(site, function.func, (*function.args, *args), function.keywords | options)
    if kind is MethodType and (
        hasattr(type(function.__func__), "_held") or is_user_function(function.__func__)
    ):
        return _call(site, function.__func__, (function.__self__, *args), options)
    if is_user_function(original):
        return _call_users(site, stand_in(function), args, options)
    if (
        hasattr(original, "registry") and hasattr(original, "dispatch") and args
    ):  # of functools.singledispatch
        current().is_repeatable = False
        return _call(site, stand_in(original.dispatch(stand_ins()[type](args[0]))), args, options)
    if not isinstance(original, type) and is_user_function(method := type(original).__call__):
        return _call(site, method, (function, *args), options)
    if (
        kind is OuterObject
        and is_traced(args)
        and is_user_function(getattr(original, "__wrapped__", None))
        and hasattr(original, "cache_info")
    ):
        return _call(site, original.__wrapped__, args, options)
    return natively(
        site, partial(_call_library, original, kind is OuterObject, options), *args, roots=(function, options)
    )


def natively(site: Hashable, function: Callable[..., Any], *args: Any, roots: tuple[Any, ...] = ()) -> Any:
    """Run Python's own code, which may test traced values."""
    tracer = current()

    def run(_: object) -> Any:
        for each in args:
            advance(each)
        try:
            result = function(*args)
        except Exception as error:
            is_pythons = not (isinstance(error, Error) or is_traced(args) or is_traced(roots))
            if is_pythons:
                _note_host_error(error, args)
            elif tracer.host_error is not error:
                tracer.host_error = None
            raise
        if hasattr(type(result), "__next__") or type(result) in (deque, bytearray):
            note_iterator(result, args)
        return result

    if site in tracer.shared_sites or (
        not roots and all(type(each) in (Traced, Symbol, int, float, bool) for each in args)
    ):
        return run(None)
    return in_region(site, run, (args, roots))


def _note_host_error(error: Exception, args: tuple[Any, ...]) -> None:
    """Note an error that Python would raise too.

    If only some elements reach it and nothing catches it, it becomes a device fault for those.
    """
    tracer = current()
    for each in args:
        fixed(each)
    tracer.host_error = error
    is_caught = any(isinstance(error, each.kinds) for each in tracer.handlers)
    if (
        isinstance(error, LookupError | ArithmeticError)
        and not is_caught
        and any(each.path for each in tracer.regions)
    ):
        fail(type(error), f"{type(error).__name__}: {error}")


def _call_library(function: Any, is_outer: bool, options: dict[str, Any], *args: Any) -> Any:
    tracer = current()
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    owner = None if type(owner) is ModuleType or isinstance(owner, type) else owner
    module = str(getattr(function, "__module__", None) or type(owner).__module__)
    if isinstance(function, type | BuiltinFunctionType | FunctionType | type(np.where)) and owner is None:
        if function in stand_ins():
            return stand_ins()[function](*args, **options)
        if function in MAKERS and tracer.call_site not in tracer.on_host:
            return MAKERS[function](*args, **options)
        if function is getattr and type(args[0]) is not Traced:
            return getattr(*args)
    if isinstance(owner, dict) and name == "get" and is_traced(args[0]):
        return lookups.mapped(owner, args[0], args[1] if args[1:] else options.get("default"))
    if module.startswith("pycompute.compiler.") or hasattr(type(function), "_is_constant"):
        return function(*args, **options)
    if isinstance(function, np.ufunc) or (type(function) is type(np.where) and function in numpy_calls.CALLS):
        return _call_numpy(function, args, options)
    if isinstance(owner, np.ufunc) and name == "at" and type(args[0]) is Table:
        raise refusal(
            f"np.{owner.__name__}.at cannot be traced; write `v[j] += x` or its kin, or use pc.atomic"
        )
    impurity.require_pure(function)
    if is_outer and owner is not None:
        return _call_outer_method(function, owner, name, args, options)
    if module in _GENERIC_MODULES or (isinstance(function, type) and not is_library_module(module)):
        tracer.is_repeatable &= module in _GENERIC_MODULES and not (
            owner is None and type(function) is BuiltinFunctionType and function in _UNREPEATABLE
        )
        advance(owner)
        result = function(*(map(settled, args) if owner is None else args), **options)
        targets: tuple[Any, ...] = (owner, *args[:1])
        for each in targets:
            if hasattr(type(each), "_require_unchanged") and module != "_operator":
                each._require_unchanged()
        return result
    tracer.is_repeatable &= (
        type(function) in (type, BuiltinFunctionType, FunctionType, type(np.where))
        and function in _PURE_NUMPY
    )
    return _call_foreign(function, module, args, options)


def _call_numpy(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if not is_traced((args, options)):
        args = tuple(
            each if type(each) is Symbol and isinstance(function, np.ufunc) else on_the_host(each)
            for each in args
        )
        return function(*args, **on_the_host(options))
    if not isinstance(function, np.ufunc):
        return numpy_calls.call(function, args, options)
    return Traced.__array_ufunc__(args[0], function, "__call__", *args, **options)


def _call_outer_method(
    function: Any, owner: Any, name: str, args: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    if name in impurity.MUTATORS and not isinstance(owner, np.ufunc):
        raise outer_store(f"a captured {type(owner).__name__}")
    current().is_repeatable = False
    result = _call_foreign(function, type(owner).__module__, args, options)
    if result is None and is_traced((args, options)):
        raise outer_store(f"a captured {type(owner).__name__}")
    return map(stand_in, result) if hasattr(type(result), "__next__") else stand_in(result)


def _call_foreign(function: Any, module: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Call another package's function, which knows nothing of stand-ins."""
    tracer, name = current(), getattr(function, "__name__", type(function).__name__)
    written = impurity.written_arguments(function, args, options) if module.startswith("pycompute") else ()
    if Table in map(type, written):
        raise refusal(
            f"{name} would change a captured range once, on the host, and not for each element; call it "
            "outside the function, or store with `v[j] = x` in pc.for_each"
        )
    if not is_traced((args, options)):
        states = None if is_library_module(module) else impurity.random_states()
        result = function(*on_the_host(args), **on_the_host(options))
        if states is not None and states != impurity.random_states():
            raise impurity.drawing(name)
        return result
    if module.startswith("pycompute"):
        raise refusal(
            f"{name} runs on the host, so it cannot take a traced value; use `in`, an index or a loop"
        )
    tracer.pending = None
    result = function(
        *[each if is_traced(each) else on_the_host(each) for each in map(settled, args)], **options
    )
    if tracer.pending is not None and not module.startswith("numpy"):
        raise tracer.pending
    return result


@cache
def _packages() -> str:
    return sysconfig.get_path("purelib")


def _call_users(
    site: Hashable, function: OuterFunction, args: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    tracer, original = current(), function._original
    code, module = original.__code__, original.__globals__.get("__name__") or ""
    is_ours = module.startswith("pycompute.")
    # Another package's work on the host's own values is none of the trace's business.
    if (
        not is_ours
        and code.co_filename.startswith(_packages())
        and tracer.frames
        and args
        and not is_traced((args, options))
        and not any(type(each) is Table for each in args)
    ):
        tracer.is_repeatable = False
        return natively(site, lambda: stand_in(_call_foreign(original, module, args, options)))
    is_read = module.endswith(".routines") if is_ours else tracer.uses_source
    definition = source_text.definition_of(code, original.__globals__) if is_read else None
    if isinstance(definition, source_text.Definition):
        return upward.statements.closure_of(function, definition, is_ours)._interpret(site, args, options)
    return natively(
        (site, "code"),
        partial(_run_bytecode, function, definition, is_ours, options),
        *args,
        roots=(options,),
    )


def _run_bytecode(
    function: OuterFunction, why: Any, is_ours: bool, options: dict[str, Any], *args: Any
) -> Any:
    """Call a private copy of a function whose text cannot be used, for the reason `why`."""
    tracer, original, summary = current(), function._original, function.summary
    code, values = original.__code__, function.captures
    # `type(a) is float` must stay true, even though float(a) then cannot be traced.
    if summary.compares_identity:
        values = [
            original_of(each)
            if isinstance(original_of(each), type | ModuleType) and original_of(each) is not type
            else each
            for each in values
        ]
    rest = iter(values)
    cells = tuple(
        CellType() if value is MISSING else CellType(value)
        for _, value in zip(code.co_freevars, rest, strict=False)
    )
    names = {name: value for name, value in zip(summary.globals, rest, strict=False) if value is not MISSING}
    names["__builtins__"] = {"__import__": _import, "__build_class__": builtins.__build_class__}
    names["__name__"] = original.__globals__.get("__name__")
    copy = FunctionType(
        code, names.copy(), original.__name__, tuple(next(rest) for _ in original.__defaults__ or ()), cells
    )
    copy.__kwdefaults__ = dict(zip(original.__kwdefaults__ or (), rest, strict=True))
    kinds = tuple(each for each in values if type(each) is type and issubclass(each, BaseException))
    locate, handlers = tracer.locate, tracer.handlers
    if not is_ours:
        tracer.locate = lambda: Line(code.co_name, code.co_filename, code.co_firstlineno)
    tracer.handlers = handlers + [Handler(kinds, 0)] * bool(summary.has_handlers and kinds)
    tracer.pending = None
    try:
        result = copy(*map(settled, args), **options)
        if tracer.pending is not None and summary.has_handlers:
            raise tracer.pending
    except Exception as error:
        if not is_ours and (number := _line_in(error.__traceback__, code)):
            tracer.locate = lambda: Line(
                code.co_name, code.co_filename, number, why if isinstance(why, str) else ""
            )
        is_raised = (
            type(error) in (AssertionError, *kinds)
            and tracer.pending is None
            and not isinstance(error, Error)
        )
        if not (is_raised and any(each.has_branched for each in tracer.regions)):
            raise
        tracer.handlers = handlers
        fail(type(error), f"{type(error).__name__} was raised")
    finally:
        tracer.handlers = handlers
    changed = [
        name
        for name, value in copy.__globals__.items()
        if names.get(name, MISSING) is not value and name[0] != "_"
    ]
    changed += [
        name
        for name, cell, value in zip(code.co_freevars, cells, values, strict=False)
        if value is not MISSING and cell.cell_contents is not value
    ]
    if changed:
        raise outer_store(f"the outer name {changed[0]!r}")
    tracer.locate = locate if locate() else tracer.locate
    return result


def _line_in(trace: TracebackType | None, code: Any) -> int:
    number = 0
    while trace is not None:
        number, trace = trace.tb_lineno if trace.tb_frame.f_code is code else number, trace.tb_next
    return number


def _import(*args: Any, **options: Any) -> Any:
    current().is_repeatable = False
    return stand_in(builtins.__import__(*args, **options))


def fail(kind: type[BaseException], what: str) -> Any:
    """End this path with a fault."""
    tracer = current()
    check(constant(False, np.dtype(bool)), kind, what)
    tracer.block.append(Jump(EXIT))
    tracer.last_failure = what, tracer.locate()
    raise Left


def get_attribute(site: Hashable, owner: Any, name: str) -> Any:
    """An attribute of an object that the function has made, whose class still comes from outside."""
    kind = type(owner)
    if hasattr(kind, "_held") or kind in (Traced, Symbol) or is_library_module(kind.__module__):
        return (
            attribute(owner, name)
            if isinstance(owner, type) and not hasattr(kind, "_held") and kind not in (Traced, Symbol)
            else getattr(owner, name)
        )
    shared = getattr(kind, name, MISSING)
    if is_user_function(getattr(shared, "fget", None)):
        return call(site, shared.fget, (owner,), {})
    value = getattr(owner, name)
    return stand_in(value) if value is shared else value
