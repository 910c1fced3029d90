"""Built-in functions that need a loop. They are traced from this text, as a user's function is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.frontend.control.optional import required


def run(routine: Callable[..., Any], *args: Any) -> Any:
    return upward.calls.call_here(upward.outside.stand_in(routine), args, {})


def total(items: Any, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def product(items: Any, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def any_true(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_true(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def best(items: Any, pick: Callable[[Any, Any], Any], defaults: tuple[Any, ...]) -> Any:
    found = None
    for item in items:
        found = item if found is None else pick(found, item)
    if found is None:
        if not defaults:
            raise ValueError("min or max of no items")
        return defaults[0]
    return required(found)


def best_by(
    items: Any,
    key: Callable[[Any], Any],
    beats: Callable[[Any, Any], Any],
    defaults: tuple[Any, ...],
    found: Any = None,
) -> Any:
    for item in items:
        rank = key(item)
        if found is None or beats(rank, found[0]):
            found = rank, item
    if found is None:
        if not defaults:
            raise ValueError("min or max of no items")
        return defaults[0]
    return found[1]


def first(items: Any, *defaults: Any) -> Any:
    for item in items:
        return item
    if not defaults:
        raise StopIteration
    return defaults[0]


def scan(table: Any, value: Any) -> bool:
    for item in table:  # noqa: SIM110
        if value in item if table.ndim > 1 else item == value:
            return True
    return False


def bisect(keys: Any, value: Any) -> tuple[Any, Any]:
    """Whether sorted keys have the value, and a place within them that is its own if so."""
    low, count = np.int64(0), np.int64(len(keys))
    while count > 1:
        half = count >> 1
        low = low + half if keys._at(low + half) <= value else low
        count = count - half
    return (keys._at(low) == value) & (count > 0), low


def fill(table: Any, value: Any) -> None:
    for place in range(len(table)):
        table[place] = value
