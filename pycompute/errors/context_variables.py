"""Setting a context variable for the length of one call."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_Result = TypeVar("_Result")


def with_value(
    variable: ContextVar[_Value],
    value: _Value,
    function: Callable[..., _Result],
    /,
    *args: Any,
    **kwargs: Any,
) -> _Result:
    """Call `function` while `variable`, which has a default, holds `value`.

    A `with` block would not do: Ctrl-C inside its `__enter__` or `__exit__` would leave the value set.
    """
    before = variable.get()
    try:
        variable.set(value)
        return function(*args, **kwargs)
    finally:
        variable.set(before)
