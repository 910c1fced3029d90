"""Reads what a function captures, so that a call with like captures can skip the trace.

`outside.Rewriter` walks the captures in the same order, which is how a Symbol finds its value in a later
call.
"""

from __future__ import annotations

import sys
from functools import lru_cache, partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from pycompute import upward
from pycompute.compiler.frontend.code_names import Summary, summaries, summarise
from pycompute.compiler.symbolic import SYMBOLIC
from pycompute.opencl.base.peer import is_pyopencl

_MAX_KEY = 400  # ends the walk of a recursive function, and of one that is quicker to trace
MISSING: Any = object()
# The attribute in which a function takes its source text to another process.
TEXTS = "_pycompute_texts"
NUMBERS = frozenset({int, float, complex, *(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")})
TYPED = (np.datetime64, np.timedelta64, np.void)
CONSTANTS = frozenset({bool, str, bytes, type(None), np.ufunc, range, type(...)})
# Nobody changes their attributes.
FIXED_MODULES = frozenset(
    {"numpy", "math", "cmath", "operator", "itertools", "functools", "builtins", "pycompute"}
)


class Capturing(NamedTuple):
    """A user's function while a plan is compiled, with symbolic values for its captured variables."""

    function: Any
    variables: list[Any]


def collect_captures(value: Any, key: list[Any], variables: list[Any], seen: list[Any] | None = None) -> bool:
    """Add all that could change a trace to `key`, and the numbers, ranges and arrays to `variables`.

    False if the value may hold other state, in which case nothing is proved about it. `seen` are the ranges
    and arrays so far, each of which counts once.
    """
    if type(value) is not FunctionType:
        return _collect_object(value, key, variables, [] if seen is None else seen)
    if is_library_function(value):
        key.append(value)
        return True
    summary = summaries.get(id(value.__code__)) or summarise(value.__code__)
    if summary.is_opaque or (value.__dict__ and value.__dict__.keys() != {TEXTS}) or len(key) > _MAX_KEY:
        return False
    key.append(summary)
    has_defaults = value.__defaults__ or value.__kwdefaults__
    if not (summary.names or has_defaults):
        return True
    captures, seen = captured_values(value, summary), [] if seen is None else seen
    if has_defaults:
        key.append(("defaults", len(captures), *(value.__kwdefaults__ or ())))
    for capture in captures:
        kind = type(capture)
        if kind in NUMBERS:
            key.append(kind)
            variables.append(capture)
        elif not (collect_captures if kind is FunctionType else _collect_object)(
            capture, key, variables, seen
        ):
            return False
    return True


def _collect_object(value: Any, key: list[Any], variables: list[Any], seen: list[Any]) -> bool:
    kind = type(value)
    if kind in CONSTANTS or value is MISSING:
        key.append((kind, value.start, value.stop, value.step) if kind is range else value)
    elif kind in SYMBOLIC:
        variables.append(value)
        return _collect_object(value.value, key, [], seen)
    elif kind in NUMBERS or kind in TYPED:
        key.append((kind, value.dtype.str, value.dtype) if kind in TYPED else kind)
        variables.append(value)
    elif kind is ModuleType:
        key.append(value)
        return value.__name__.partition(".")[0] in FIXED_MODULES
    elif kind in (tuple, list, dict, set, frozenset):
        return len(key) + len(value) < _MAX_KEY and _collect_container(value, key, variables, seen)
    elif kind is partial:
        key.append((partial, *value.keywords))
        return collect_captures(
            (value.func, value.args, tuple(value.keywords.values())), key, variables, seen
        )
    elif is_range(value) or is_array(value) or (parts := parts_of(value)) is not None:
        for place, other in enumerate(seen):
            if other is value:
                key.append(("again", place))
                return True
        seen.append(value)
        if kind is not np.ndarray and not is_range(value) and parts is not None:
            key.append(kind)
            return collect_captures(parts[1:], key, variables, seen)
        key.append(
            (value.dtype, value.ndim, not value.size, value.flags.c_contiguous)
            if kind is np.ndarray
            else (value._code, value._length == 0)
        )
        variables.append(value)
    elif is_constant(value) or is_library_callable(value):
        key.append((kind, value))
    else:
        return False
    return True


def _collect_container(value: Any, key: list[Any], variables: list[Any], seen: list[Any]) -> bool:
    kind = type(value)
    key.append((kind, len(value)))
    if kind not in (tuple, list):
        keys = [_exact(each) for each in value]
        if None in keys:
            return False
        key += keys
    items = value.values() if kind is dict else value if kind in (tuple, list) else ()
    return all(collect_captures(each, key, variables, seen) for each in items)


def _exact(value: Any) -> Any:
    """A dict's or set's key in a form that tells 1 from 1.0; None unless it is a plain value."""
    kind = type(value)
    if kind is tuple:
        items = tuple(map(_exact, value))
        return None if None in items else items
    return (kind, repr(value)) if kind in NUMBERS or kind in (bool, str) else None


def captured_values(function: Any, summary: Summary) -> list[Any]:
    """The values of a function's closure, of the globals that it names, and of its defaults."""
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            values.append(MISSING)
    for name in summary.globals:
        value = function.__globals__.get(name, MISSING)
        values.append(function.__builtins__.get(name, MISSING) if value is MISSING else value)
    if function.__defaults__:
        values += function.__defaults__
    if function.__kwdefaults__:
        values += function.__kwdefaults__.values()
    return values


def is_range(value: Any) -> bool:
    return _is_range_type(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _is_range_type(kind: type) -> bool:
    return hasattr(kind, "_regions") and hasattr(kind, "__getitem__") and not hasattr(kind, "_target")


def is_array(value: Any) -> bool:
    """Whether this is a NumPy array that could be a table."""
    return (
        type(value) is np.ndarray
        and value.ndim > 0
        and value.dtype.kind in "biufcmMV"
        and not value.dtype.hasobject
    )


def parts_of(value: Any) -> tuple[Any, ...] | None:
    """The maker of an object's stand-in, and then the vectors and numbers that it is made of; or None."""
    if hasattr(type(value), "_captured"):
        parts: tuple[Any, ...] = value._captured()
        return parts
    return upward.pyopencl_parts(value) if is_pyopencl(value, "Array", "pyopencl.array") else None


def is_constant(value: Any) -> bool:
    kind = type(value)
    if kind is type:
        return issubclass(value, BaseException)
    return kind in CONSTANTS or isinstance(value, np.dtype) or hasattr(kind, "_is_constant")


def is_library_module(name: object) -> bool:
    top = str(name).partition(".")[0]
    return top in ("numpy", "pycompute") or top in sys.stdlib_module_names


def is_library_function(function: Any) -> bool:
    """Whether a Python function is called as it is.

    The algorithms' own small functions are traced as users' are.
    """
    module = function.__globals__.get("__name__")
    return isinstance(module, str) and _has_library_functions(module)


@lru_cache(maxsize=1024)
def _has_library_functions(module: str) -> bool:
    if module.startswith("pycompute."):
        return module.startswith(
            ("pycompute.compiler.", "pycompute.errors.", "pycompute.runtime.dispatch")
        ) and not module.endswith(("composition", "routines"))
    return is_library_module(module)


def is_user_function(value: Any) -> bool:
    return type(value) is FunctionType and not is_library_function(value)


def is_library_callable(value: Any) -> bool:
    """A class, or a function that is bound to no object."""
    if type(value) is BuiltinFunctionType:
        return value.__self__ is None or type(value.__self__) is ModuleType
    return (isinstance(value, type) or type(value) is type(np.where)) and is_library_module(value.__module__)
