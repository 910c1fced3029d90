"""What a function captures: reading it to skip a trace, and replacing it to make one.

`collect_captures` and `FunctionRewriter` walk a function's captures in the same order, which is how a Symbol
finds its value in a later call.
"""

from __future__ import annotations

import builtins
import math
import operator
import sys
from functools import cache, partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from pycompute import upward
from pycompute.compiler.frontend.bytecode import Summary, summaries, summarise
from pycompute.compiler.frontend.opencl import OpenCLFunction
from pycompute.compiler.frontend.stand_ins import cast, stand_ins
from pycompute.compiler.frontend.symbols import Symbol
from pycompute.compiler.symbolic import SYMBOLIC, pinned, present

_MAX_KEY = 200  # ends the walk of a recursive function, and of one that is quicker to trace
_MISSING = object()
_NUMBERS = frozenset({int, float, complex, *(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")})
_TIMES = (np.datetime64, np.timedelta64)
_CONSTANTS = frozenset({bool, str, type(None), np.ufunc, OpenCLFunction})
_PURE_BUILTINS = "abs all any divmod enumerate list map pow range reversed round sorted sum tuple zip"
_LIBRARY = ("numpy.", "pycompute.compiler.", "pycompute.errors.")


class Capturing(NamedTuple):
    """A user's function while a plan is compiled, with symbolic values for its captured variables."""

    function: Any
    variables: list[Any]


def collect_captures(value: Any, key: list[Any], variables: list[Any]) -> bool:
    """Add all that could change a trace to `key`, and the numbers and ranges to `variables`.

    False if the value may hold other state, in which case nothing is proved about it.
    """
    kind = type(value)
    if kind is not FunctionType:
        return _collect_object(value, key, variables)
    summary = summaries.get(id(value.__code__)) or summarise(value.__code__)
    if not summary.transparent or value.__dict__ or len(key) > _MAX_KEY:
        key.append(value)
        return value is cast
    key.append(summary)
    has_defaults = value.__defaults__ or value.__kwdefaults__
    if not (summary.names or has_defaults):
        return True
    captures = _captured(value, summary)
    if has_defaults:
        key.append(("defaults", len(captures), *(value.__kwdefaults__ or ())))
    for place, capture in enumerate(captures):
        kind = type(capture)
        if kind in _NUMBERS:
            key.append(kind)
            variables.append(capture)
        elif kind is ModuleType:
            key.append(capture)
            if (place, capture) not in summary.pure_modules and not _is_pure_module(summary, place, capture):
                return False
        elif not collect_captures(capture, key, variables):
            return False
    return True


def _collect_object(value: Any, key: list[Any], variables: list[Any]) -> bool:
    kind = type(value)
    if kind in _CONSTANTS:
        key.append(value)
    elif kind in SYMBOLIC:
        variables.append(value)
        return _collect_object(value.value, key, [])
    elif kind in _NUMBERS or kind in _TIMES:
        key.append((kind, value.dtype.str) if kind in _TIMES else kind)
        variables.append(value)
    elif kind is tuple:
        key.append(("tuple", len(value)))
        return len(key) + len(value) < _MAX_KEY and all(
            collect_captures(each, key, variables) for each in value
        )
    elif kind is partial:
        key.append((partial, *value.keywords))
        return collect_captures((value.func, value.args, tuple(value.keywords.values())), key, variables)
    elif _is_pure(value):
        key.append((kind, value))
    elif _is_range(value):
        key.append((value._code, value._length == 0))
        variables.append(value)
    else:
        return False
    return True


def _captured(function: Any, summary: Summary) -> list[Any]:
    """The values of a function's closure, of the globals that it names, and of its defaults."""
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            values.append(_MISSING)
    for name in summary.globals:
        value = function.__globals__.get(name, _MISSING)
        values.append(function.__builtins__.get(name, _MISSING) if value is _MISSING else value)
    if function.__defaults__:
        values += function.__defaults__
    if function.__kwdefaults__:
        values += function.__kwdefaults__.values()
    return values


def _is_range(value: Any) -> bool:
    return hasattr(type(value), "__getitem__") and hasattr(value, "_regions")


@cache
def _pure_callables() -> frozenset[Any]:
    names = [name for name in operator.__all__ if not name.startswith(("is_", "length_hint"))]
    functions = [getattr(operator, name) for name in names if not name.endswith(("getter", "caller"))]
    return frozenset(
        [
            *stand_ins(),
            *upward.numpy_calls.CALLS,
            *functions,
            *(vars(builtins)[name] for name in _PURE_BUILTINS.split()),
        ]
    )


def _is_pure(value: Any) -> bool:
    if isinstance(value, np.dtype):
        return True
    return type(value) in (BuiltinFunctionType, type, type(np.where)) and value in _pure_callables()


def _is_pure_module(summary: Summary, place: int, module: ModuleType) -> bool:
    """Whether the code takes only constants and pure functions from a module that nobody changes."""
    if place >= len(summary.names):  # a default, whose uses the summary does not follow
        return False
    attributes = summary.attributes.get(summary.names[place], set())
    if module.__name__ == "pycompute":
        pure = attributes <= {"cast", "types", "atomic"}
    elif module in (np, math, operator):
        values = [vars(module).get(attribute or "", _MISSING) for attribute in attributes]
        pure = all(type(value) in (float, np.ufunc) or _is_pure(value) for value in values)
    else:
        pure = (
            module.__name__ in ("pycompute.types", "pycompute.compiler.frontend.atomic")
            and None not in attributes
        )
    if pure:
        summary.pure_modules.add((place, module))
    return pure


class FunctionRewriter:
    """Makes private copies of functions, in which `math`, `min` and the like take traced values.

    If `symbolic`, captured numbers and ranges become Symbols too. The user's objects are never changed.
    """

    def __init__(self, symbolic: bool) -> None:
        self._symbolic = symbolic
        self._variables = 0
        self._copies: dict[Any, Any] = {}

    def of(self, value: Any) -> Any:
        """The replacement for a captured value, or the value itself."""
        kind = type(value)
        if kind in SYMBOLIC:
            return self.of(present(value) if self._symbolic else pinned(value))
        if kind is FunctionType:
            return self._function(value)
        if kind is BuiltinFunctionType or kind is type:
            return stand_ins().get(value, value)
        if kind is ModuleType:
            return _ModuleStandIn(value)
        if kind is MethodType:
            return MethodType(self.of(value.__func__), value.__self__)
        if kind is partial:
            function, args = self.of(value.func), self.of(value.args)
            return partial(function, *args, **{name: self.of(each) for name, each in value.keywords.items()})
        if kind is tuple:
            items = tuple(map(self.of, value))
            return value if all(map(operator.is_, items, value)) else items
        if self._symbolic and (kind in _NUMBERS or kind in _TIMES or _is_range(value)):
            self._variables += 1
            return Symbol(value, operator.itemgetter(self._variables - 1))
        return value

    def _function(self, function: Any) -> Any:
        module = f"{function.__globals__.get('__name__')}."
        if function is cast or (not self._symbolic and _is_library(module)):
            return function
        if function in self._copies:
            return self._copies[function]
        summary = summarise(function.__code__)
        if summary.assigns_captures:
            return function
        cells = tuple(CellType() for _ in function.__closure__ or ())
        namespace = {"__builtins__": function.__builtins__} if self._symbolic else dict(function.__globals__)
        copy = FunctionType(function.__code__, namespace, function.__name__, None, cells)
        copy.__dict__ = function.__dict__
        if not self._symbolic:  # `collect_captures` visits a function once for each use, and allows no cycle
            self._copies[function] = copy
        values = iter([self._captured(value, summary) for value in _captured(function, summary)])
        for cell, value in zip(cells, values, strict=False):
            if value is not _MISSING:
                cell.cell_contents = value
        namespace.update(
            item for item in zip(summary.globals, values, strict=False) if item[1] is not _MISSING
        )
        copy.__defaults__ = tuple(next(values) for _ in function.__defaults__ or ())
        copy.__kwdefaults__ = dict(zip(function.__kwdefaults__ or (), values, strict=True))
        return copy

    def _captured(self, value: Any, summary: Summary) -> Any:
        # `type(a) is float` must stay true, even though float(x) then cannot be traced.
        if summary.compares_identity and (isinstance(value, type) or value is np):
            return value
        return self.of(value)


def _is_library(module: str) -> bool:
    return module.startswith(_LIBRARY) or module.partition(".")[0] in sys.stdlib_module_names


class _ModuleStandIn:
    def __init__(self, module: ModuleType) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        return FunctionRewriter(symbolic=False).of(getattr(self.__module, name))
