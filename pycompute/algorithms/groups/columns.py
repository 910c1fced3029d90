"""The folds that a table can do, as its columns of unsigned words."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.groups.words import from_word, mapped, word_type
from pycompute.compiler import bind_operator
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, INT64, DType
from pycompute.primitives.group_table.cells import COUNT, DOUBLE_SUM, FLOAT_SUM, INTEGER_SUM, MAX32, MAX64
from pycompute.ranges.base import Range
from pycompute.runtime.arguments.key_words import reinterpreted, to_word

_KEPT = 256


class Column(NamedTuple):
    """Folds values of `dtype`. A minimum is the maximum of words in the opposite order."""

    kind: int
    dtype: DType
    is_minimum: bool = False

    def words(self, values: Range) -> Range:
        if self.kind in (MAX32, MAX64):
            return mapped(values, _to_rank, self.is_minimum)
        if self.kind in (FLOAT_SUM, DOUBLE_SUM):
            return mapped(values, reinterpreted, word_type(self.dtype.itemsize))
        return values

    def value(self, total: Any) -> Any:
        """In a traced function: the fold, from the table's total of 64 bits."""
        word = total.astype(f"u{self.dtype.itemsize}")
        if self.kind not in (MAX32, MAX64):
            return reinterpreted(word, self.dtype)
        return from_word(_reversed(word, self.dtype) if self.is_minimum else word, self.dtype, True)


COUNTS = Column(COUNT, INT64)


def column_for(op: Any, dtype: DType) -> Column | None:
    return (_ufunc_column if type(op) is np.ufunc else _column)(op, dtype)


def _column(op: Any, dtype: DType) -> Column | None:
    builtin = bind_operator(op, dtype, dtype)._code.builtin
    if builtin == "add" and dtype.kind in "iu":
        return Column(INTEGER_SUM, dtype)
    if builtin == "add" and dtype in (FLOAT32, FLOAT64):
        return Column(FLOAT_SUM if dtype == FLOAT32 else DOUBLE_SUM, dtype)
    if builtin in ("minimum", "maximum") and dtype.kind in "biufmM":
        return Column(MAX64 if dtype.itemsize == 8 else MAX32, dtype, builtin == "minimum")
    return None


_ufunc_column = lru_cache(maxsize=_KEPT)(_column)


def _reversed(word: Any, dtype: DType) -> Any:
    """The word in the opposite order, but a NaN's stays the greatest. This is its own inverse."""
    return ~word - word.dtype.type(1) if dtype.kind in "fmM" else ~word


def _to_rank(value: Any, least: bool) -> Any:
    word = to_word(value, signed_zeros=True)
    return (_reversed(word, value.dtype) if least else word).astype(word_type(value.dtype.itemsize))
