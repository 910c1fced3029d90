"""The Python objects that a function can change, saved where its paths part and meet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import partial
from types import BuiltinMethodType, MethodType, NoneType
from typing import Any

import numpy as np

from pycompute.compiler.frontend.values.symbols import Symbol
from pycompute.compiler.frontend.values.traced import Traced

_HOLD_NOTHING = frozenset({Traced, Symbol, int, float, bool, str, NoneType, range})


class Variables(dict[str, Any]):
    """The local names of one call."""


class Snapshot:
    """The contents of each list, dict, set, array and object that can be reached from some roots.

    The tracer's own classes name what they hold in `_held`. That leaves out all that comes from outside the
    function, which cannot change.
    """

    __slots__ = ("contents", "references")

    def __init__(self, roots: Iterable[Any], earlier: Snapshot | None = None) -> None:
        """An `earlier` snapshot's objects are saved too, since an unfinished expression may hold them."""
        self.contents: dict[int, tuple[Any, Any]] = {}
        self.references = Counter[int]()
        self._save(list(roots))
        if earlier is not None:
            references = self.references.copy()
            self._save([each for key, (each, _) in earlier.contents.items() if key not in self.contents])
            self.references = references

    def _save(self, stack: list[Any]) -> None:
        references, tuples = self.references, Counter[int]()
        while stack:
            value = stack.pop()
            if type(value) in _HOLD_NOTHING:
                continue
            if isinstance(value, tuple) and not hasattr(type(value), "_held"):
                # A second visit shows that its items are shared. More could take exponential time.
                tuples[id(value)] += 1
                stack += value if tuples[id(value)] <= 2 else ()
                continue
            references[id(value)] += 1
            if references[id(value)] > 1:
                continue
            kind = type(value)
            if hasattr(kind, "_held"):
                stack += value._held()
            elif issubclass(kind, list | set | dict | np.ndarray):
                saved = dict(value) if issubclass(kind, dict) else value.copy()
                self.contents[id(value)] = value, saved
                stack += saved.values() if issubclass(kind, dict) else saved if issubclass(kind, list) else ()
            elif kind in (MethodType, BuiltinMethodType):
                stack.append(value.__self__)
            elif kind is partial:
                stack += [value.func, value.args]
            elif is_instance_with_attributes(value):
                stack.append(vars(value))

    def of(self, value: Any) -> Any:
        """The saved contents of a container."""
        return self.contents[id(value)][1]

    def restore(self) -> None:
        for value, saved in self.contents.values():
            replace_contents(value, saved)


def is_instance_with_attributes(value: Any) -> bool:
    kind = type(value)
    return kind.__module__ != "builtins" and not isinstance(value, type) and bool(kind.__dictoffset__)


def replace_contents(value: Any, contents: Any) -> None:
    if type(value) is Counter:  # whose own update would add
        value.clear()
        dict.update(value, contents)
    elif isinstance(value, set | dict):
        value.clear()
        value.update(contents)
    elif isinstance(value, list):
        value[:] = contents
    elif value.flags.writeable:
        value[...] = contents
