"""Refuses the calls whose results would differ from element to element, since a trace makes each once."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from pycompute.compiler.frontend.tracer import refusal

_RANDOM_MODULES = ("random", "_random", "secrets", "uuid", "numpy.random", "pycompute.random")
_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time", "clock_gettime")
_DATES = ("now", "utcnow", "today", "localtime", "gmtime")
MUTATORS = frozenset({
    "append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault", "put",
    "put_nowait", "pop", "popleft", "popitem", "remove", "discard", "clear", "sort", "reverse", "rotate",
    "set", "resize",
})  # fmt: skip


def require_pure(function: Any) -> None:
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    modules = [getattr(function, "__module__", None)]
    if owner is not None:
        modules += (
            [owner.__name__]
            if type(owner) is ModuleType
            else [each.__module__ for each in type(owner).__mro__]
        )
    if name == "urandom" or any(
        f"{module}.".startswith(f"{each}.") for module in modules for each in _RANDOM_MODULES
    ):
        raise drawing(name)
    is_clock = "time" in modules and name.removesuffix("_ns") in _CLOCKS
    if is_clock or (name in _DATES and ("time" in modules or hasattr(owner, "fromordinal"))):
        raise refusal(
            f"a function cannot read the clock with {name}(), since it is not run for each element; read it "
            "before the call"
        )


def drawing(name: str) -> Exception:
    return refusal(
        f"a function cannot draw random numbers with {name}(), since all elements would get the same. "
        "Capture `stream = rng.stream()`, of a pc.random generator, and call stream.random(i) with the "
        "element's position"
    )


def random_states() -> list[Any]:
    """The states of the global generators, which another package may draw from."""
    python, numpy = sys.modules.get("random"), sys.modules.get("numpy.random")
    states = [python.getstate()] if python else []
    return states + ([repr(numpy.get_state(legacy=False))] if numpy else [])


def written_arguments(algorithm: Any, args: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    """What one of our calls would write to. A range that it changes in place is annotated as `Kept`."""
    annotations = getattr(algorithm, "__annotations__", {})
    named = {**dict(zip(annotations, args, strict=False)), **options}
    return [
        value
        for name, value in named.items()
        if name in ("out", "result") or str(annotations.get(name)).startswith("Kept")
    ]
