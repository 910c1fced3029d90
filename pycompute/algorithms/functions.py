"""Small functions that algorithms are composed with."""

from __future__ import annotations

import operator
from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.lang import Function, bind

_KEPT = 512


def first_member(pair: Any) -> Any:
    return pair[0]


def second_member(pair: Any) -> Any:
    return pair[1]


@lru_cache(maxsize=_KEPT)
def same_value(dtype: np.dtype[Any]) -> Function:
    return bind(lambda x: x, (dtype,))


@lru_cache(maxsize=_KEPT)
def equality(dtype: np.dtype[Any]) -> Function:
    """`==` as one bool, for structs too."""
    return bind(operator.eq, (dtype, dtype), result=np.dtype(np.bool_))
