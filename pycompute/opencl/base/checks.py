"""A user's sizes, words and dtypes, checked."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.errors import InvalidTypeError, InvalidValueError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def size_argument(value: Any, name: str, least: int = 0) -> int:
    """A user's size or offset, as an int that fits a size_t."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InvalidTypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not least <= number < 1 << 63:
        raise InvalidValueError(f"{name} must be at least {least} and below 2**63, not {number}")
    return number


def sizes_argument(value: Any, name: str, least: int = 0) -> tuple[int, ...]:
    """One size or a sequence of them, as a tuple."""
    if not isinstance(value, (tuple, list)):
        return (size_argument(value, name, least),)
    return tuple([size_argument(item, name, least) for item in value])


def choice(value: object, name: str, choices: dict[str, int]) -> int:
    """The constant for a user's word. The constant itself will do."""
    if isinstance(value, int) and value in choices.values():
        return value
    if not isinstance(value, str) or value not in choices:
        raise InvalidValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def device_dtype(dtype: "DTypeLike") -> np.dtype[Any]:
    """A user's dtype, which must be plain bytes."""
    try:
        checked = np.dtype(dtype)
    except TypeError as error:
        raise InvalidTypeError(str(error)) from None
    if checked.hasobject or not checked.itemsize:
        raise InvalidTypeError(f"device memory cannot hold {checked}")
    return checked
