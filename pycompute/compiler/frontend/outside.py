"""Stand-ins for all that a function reaches outside itself. The user's objects are never changed.

Numbers become Symbols, ranges and arrays become Tables, containers are copied, and other objects are wrapped.
"""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from types import MethodType, ModuleType
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.frontend.captures import (
    FIXED_MODULES,
    MISSING,
    NUMBERS,
    TYPED,
    captured_values,
    is_array,
    is_constant,
    is_range,
    is_user_function,
    parts_of,
)
from pycompute.compiler.frontend.code_names import summarise
from pycompute.compiler.frontend.memory import lookups
from pycompute.compiler.frontend.memory.captured import host_table, range_table
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.numbers import operand
from pycompute.compiler.frontend.values.symbols import Symbol, constant_symbol, fixed
from pycompute.compiler.frontend.values.traced import OPERATOR_NAMES, Traced
from pycompute.compiler.scalars import as_scalar
from pycompute.compiler.symbolic import SYMBOLIC, pinned, present

# The numbers of a longer container are compiled in, if they are used one by one.
_MOST_SYMBOLS = 1024
# These look at the frame that calls them.
SEE_THEIR_CALLER = frozenset({"locals", "globals", "vars", "dir", "eval", "exec", "super"})
_SEEING = frozenset(id(vars(builtins)[name]) for name in SEE_THEIR_CALLER)


def outer_store(what: str) -> Exception:
    return refusal(
        f"a function cannot change {what}: it is traced once, and not run for each element. "
        "For a running total use pc.inclusive_scan or pc.reduce; in pc.for_each, store to a captured vector"
    )


class Rewriter:
    """If `is_proved`, it numbers the Symbols as `collect_captures` has numbered its variables."""

    def __init__(self, is_proved: bool = False) -> None:
        self._is_proved, self._variables = is_proved, 0

    def of(self, value: Any) -> Any:
        kind = type(value)
        if kind in SYMBOLIC:
            return self.of(present(value) if self._is_proved else pinned(value))
        if kind in NUMBERS or kind in TYPED:
            return self._symbol(value)
        if (
            kind in (Traced, Symbol)
            or hasattr(kind, "_held")
            or value is MISSING
            or id(value) in _SEEING
            or is_constant(value)
        ):
            return value
        if kind is tuple:
            return tuple(map(self.of, value))
        if kind is partial:
            function, args = self.of(value.func), self.of(value.args)
            return partial(function, *args, **{name: self.of(each) for name, each in value.keywords.items()})
        if kind is MethodType and is_user_function(value.__func__):
            return MethodType(self.of(value.__func__), self.of(value.__self__))
        known = current().outer
        # `collect_captures` visits a function or a container once for each use, and allows no cycle.
        if id(value) not in known or (self._is_proved and (is_user_function(value) or kind in _COPIES)):
            self._add(value)
        return known[id(value)][1]

    def _add(self, value: Any) -> None:
        tracer, kind = current(), type(value)
        made: Any
        if kind in _COPIES:
            made = _COPIES[kind]()
        elif is_user_function(value):
            made = OuterFunction(value, self)
        elif is_range(value) or is_array(value):
            made = (host_table if kind is np.ndarray else range_table)(self._symbol(value))
        elif (parts := parts_of(value)) is not None:
            made = parts[0](value, *self.of(parts[1:]))
        else:
            made = OuterObject(value)
        tracer.outer[id(value)] = value, made
        if kind in _COPIES:
            made._fill(value, self.of if len(value) <= _MOST_SYMBOLS else self._unless_number)
            tracer.copies.append(made)
        elif type(made) is OuterFunction and self._is_proved:
            made.captures  # noqa: B018

    def _unless_number(self, value: Any) -> Any:
        return value if type(value) in NUMBERS else self.of(value)

    def _symbol(self, value: Any) -> Symbol:
        if not self._is_proved:
            return constant_symbol(value)
        self._variables += 1
        return Symbol(value, operator.itemgetter(self._variables - 1), ("variable", self._variables))


stand_in = Rewriter().of


def attribute(owner: Any, name: str) -> Any:
    """The stand-in of an attribute of an object from outside."""
    value = getattr(owner, name)
    is_fixed = type(owner) is ModuleType and owner.__name__.partition(".")[0] in FIXED_MODULES
    return value if is_fixed and type(value) in NUMBERS else stand_in(value)


class _ContainerCopy:
    """A captured container. It takes a traced key, and must stay as it is."""

    _original: Any
    _saved: list[Any]

    def _held(self) -> tuple[()]:
        return ()

    def _on_host(self) -> Any:
        items = upward.calls.on_the_host(self._saved)
        return (
            dict(zip(items[::2], items[1::2], strict=True))
            if isinstance(self, dict)
            else type(self._original)(items)
        )

    def _contents(self) -> list[Any]:
        if isinstance(self, dict):
            return [each for pair in self.items() for each in pair]
        return list(self)  # type: ignore[call-overload, no-any-return]

    def _fill(self, original: Any, of: Callable[[Any], Any]) -> None:
        if isinstance(self, dict):
            self.update({key: of(value) for key, value in original.items()})
        elif isinstance(self, list):
            self.extend(map(of, original))
        elif isinstance(self, set):
            self.update(original)
        self._original, self._saved = original, self._contents()

    def _require_unchanged(self) -> None:
        contents = self._contents()
        if len(contents) != len(self._saved) or not all(map(operator.is_, contents, self._saved)):
            raise outer_store(f"a captured {type(self._original).__name__}")

    def __contains__(self, value: Any) -> bool:
        if upward.calls.is_traced(value):
            return bool(lookups.contains(self, value))
        return bool(super().__contains__(value))  # type: ignore[misc]


class _ListCopy(_ContainerCopy, list[Any]):
    def __getitem__(self, key: Any) -> Any:
        return lookups.item(self, key) if type(key) is Traced else list.__getitem__(self, key)


class _DictCopy(_ContainerCopy, dict[Any, Any]):
    def __getitem__(self, key: Any) -> Any:
        return lookups.mapped(self, key) if upward.calls.is_traced(key) else dict.__getitem__(self, key)

    def get(self, key: Any, default: Any = None) -> Any:
        if upward.calls.is_traced(key):
            return upward.optional.settled(lookups.mapped(self, key, default))
        return dict.get(self, key, default)


class _SetCopy(_ContainerCopy, set[Any]):
    pass


_COPIES: dict[type, type] = {list: _ListCopy, dict: _DictCopy, set: _SetCopy, frozenset: _SetCopy}


class OuterFunction:
    """A function of the user's, with stand-ins for its captures."""

    def __init__(self, function: Any, rewriter: Rewriter) -> None:
        vars(self).update(_original=function, _rewriter=rewriter, summary=summarise(function.__code__))

    def _held(self) -> tuple[()]:
        return ()

    @cached_property
    def captures(self) -> list[Any]:
        """In the order of `captured_values`."""
        return list(map(self._rewriter.of, captured_values(self._original, self.summary)))

    def __call__(self, *args: Any, **options: Any) -> Any:
        return upward.optional.settled(upward.calls.call_here(self, args, options))

    def __getattr__(self, name: str) -> Any:
        return attribute(self._original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise outer_store(f"the attribute {name!r} of a function")


class OuterObject:
    """A module, a class, a library's function or any other object. Its methods get the stand-in as `self`."""

    __slots__ = ("_original",)

    def __init__(self, original: Any) -> None:
        object.__setattr__(self, "_original", original)

    def _held(self) -> tuple[()]:
        return ()

    def _on_host(self) -> Any:
        if hasattr(type(self._original), "__next__"):
            raise _captured_iterator()
        return self._original

    def _as_operand(self) -> Any:
        value = as_scalar(self._original)
        return operand(stand_in(value) if value is not self._original else value)

    def __getattribute__(self, name: str) -> Any:
        if name in ("_original", "_held", "_on_host", "_as_operand"):
            return object.__getattribute__(self, name)
        original = self._original
        if name == "__class__":
            return type(original) if not isinstance(original, type) else OuterObject
        if (
            name == "dtype"
            and isinstance(original, type)
            and (issubclass(original, np.generic) or original in (bool, int, float, complex))
        ):
            return np.dtype(original)  # NumPy reads this where it is given a type
        getter = getattr(getattr(type(original), name, None), "fget", None)
        return stand_in(getter)(self) if is_user_function(getter) else attribute(original, name)

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise outer_store(f"the attribute {name!r} of a captured {type(self._original).__name__}")

    __delattr__ = __setattr__

    def __setitem__(self, key: Any, value: Any = None) -> None:
        raise outer_store(f"a captured {type(self._original).__name__}")

    __delitem__ = __setitem__

    def __call__(self, *args: Any, **options: Any) -> Any:
        return upward.optional.settled(upward.calls.call_here(self, args, options))

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._original)

    def __subclasscheck__(self, kind: Any) -> bool:
        return issubclass(original_of(kind), self._original)

    def __next__(self) -> Any:
        raise _captured_iterator()

    def __bool__(self) -> bool:
        return bool(self._original)

    def __iter__(self) -> Iterator[Any]:
        if is_user_function(getattr(type(self._original), "__iter__", None)):
            values: Iterable[Any] = _special(self, "__iter__")
            return iter(values)
        return map(stand_in, iter(self._on_host()))


def _captured_iterator() -> Exception:
    return refusal(
        "a function cannot take `next` of a captured iterator, since it is not run for each element. "
        "Count with pc.views.counting or a scan, and draw random numbers from rng.stream()"
    )


def _special(proxy: OuterObject, name: str, *args: Any) -> Any:
    original = proxy._original
    method = getattr(type(original), name, None)
    if method is None:
        return NotImplemented
    if is_user_function(method):
        return stand_in(method)(proxy, *args)
    if upward.calls.is_traced(args) and as_scalar(original) is not original:
        return NotImplemented  # the traced value takes it as a number
    result = OuterObject(method.__get__(original, type(original)))(*map(original_of, args))
    return NotImplemented if original_of(result) is NotImplemented else result


def _forward(name: str, gives_number: bool) -> None:
    def method(self: OuterObject, *args: Any) -> Any:
        result = _special(self, f"__{name}__", *args)
        if result is NotImplemented and (gives_number or name in ("getitem", "contains")):
            raise TypeError(f"a {type(self._original).__name__} has no __{name}__")
        return fixed(result) if gives_number else result

    setattr(OuterObject, f"__{name}__", method)


for _name in (*OPERATOR_NAMES, "matmul"):
    _forward(_name, False)
    _forward(f"r{_name}", False)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _forward(_name, False)
for _name in ("neg", "pos", "abs", "invert", "getitem", "contains", "enter", "exit"):
    _forward(_name, False)
for _name in ("len", "index", "int", "float", "complex", "hash", "str", "repr", "format"):
    _forward(_name, True)


def original_of(value: Any) -> Any:
    """The object behind a stand-in, for `is` and `type`; or else the value itself."""
    kind = type(value)
    return (
        value._original if kind in (OuterObject, OuterFunction) or issubclass(kind, _ContainerCopy) else value
    )
