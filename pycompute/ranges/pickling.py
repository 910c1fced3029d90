"""The envelope of every pickle: a class under its public name, and a tuple that starts with a version."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pycompute.errors import InvalidValueError, UnsupportedError

FORMAT = 1

_Class = TypeVar("_Class", bound=type)


def published_in(module: str) -> Callable[[_Class], _Class]:
    """Make pickles name a class by the public module that exports it, so that its file is free to move."""

    def publish(cls: _Class) -> _Class:
        cls.__module__ = module
        return cls

    return publish


def sealed(*fields: Any) -> tuple[Any, ...]:
    """What `__getstate__` returns. The fields are built-in values, dtypes and public objects of ours."""
    return (FORMAT, *fields)


@contextmanager
def opened(state: Any, owner: object, *kinds: Any) -> Iterator[tuple[Any, ...]]:
    """The fields that `sealed` was given, of these classes. The block raises for a value that cannot be."""
    name = type(owner).__name__
    if not (isinstance(state, tuple) and state and type(state[0]) is int and state[0] >= 1):
        raise InvalidValueError(f"this pickle of a {name} is damaged: it has no format version")
    if state[0] > FORMAT:
        raise UnsupportedError(
            f"this {name} was pickled in format {state[0]}, and this release of pycompute reads up to "
            f"format {FORMAT}: upgrade pycompute-cl"
        )
    fields = state[1:]
    try:
        if len(fields) != len(kinds) or not all(map(isinstance, fields, kinds)):
            raise TypeError(f"it holds {', '.join(type(field).__name__ for field in fields) or 'nothing'}")
        yield fields
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidValueError(f"this pickle of a {name} is damaged: {error}") from None
