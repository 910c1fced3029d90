"""The columns of pandas, Polars and Arrow as arrays. A null is NaN or NaT, or else an error."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import TEXT_CURE, DType
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl.base.peer import import_extra, is_instance
from pycompute.ranges.base import ShapedData
from pycompute.ranges.interop.sequences import COLUMNS_CURE, Array, array_of, nulls_error

_PANDAS = (("pandas", "Series"), ("pandas", "Index"), ("pandas.api.extensions", "ExtensionArray"))


def is_column(data: Any) -> bool:
    """True for tables too, which `column_array` refuses with the cure."""
    kind = type(data)
    return (
        (hasattr(kind, "__arrow_c_array__") and not issubclass(kind, ShapedData))
        or hasattr(kind, "__arrow_c_stream__")
        or any(is_instance(data, *name) for name in _PANDAS)
        or is_instance(data, "polars", "LazyFrame")
    )


def table_columns(data: Any) -> list[Any] | None:
    """The columns of a table, or None for anything else."""
    if is_instance(data, "pandas", "DataFrame"):
        return [column for _, column in data.items()]
    if is_instance(data, "polars", "DataFrame"):
        return list(data.get_columns())
    if is_instance(data, "pyarrow", "Table") or is_instance(data, "pyarrow", "RecordBatch"):
        return list(data.columns)
    return None


def column_array(column: Any, wanted: DType | None) -> Array:
    """The values, writable only if their owner allows that. `wanted` is a type that they will be cast to."""
    if table_columns(column) is not None or is_instance(column, "polars", "LazyFrame"):
        raise _not_one_column(column)
    if any(is_instance(column, *name) for name in _PANDAS):
        array = _from_pandas(column, wanted)
    elif is_instance(column, "polars", "Series"):
        array = read_only(_from_polars(column, wanted))
    else:
        array = read_only(_from_arrow(column, wanted))
    if wanted is not None and wanted.kind in "biu" and array.dtype.kind in "fcmM" and np.isnan(array).any():
        raise nulls_error("column", wanted)
    return array


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _not_one_column(data: Any) -> InvalidValueError:
    return InvalidValueError(
        f"a range has one dimension, but this {type(data).__name__} has columns: {COLUMNS_CURE}"
    )


def _text_error(dtype: object) -> InvalidTypeError:
    return InvalidTypeError(f"a device cannot hold a column of {dtype}: {TEXT_CURE}")


def _from_pandas(column: Any, wanted: DType | None) -> Array:
    pandas, dtype = sys.modules["pandas"], column.dtype
    if isinstance(column, pandas.MultiIndex):
        raise _not_one_column(column)
    if isinstance(dtype, pandas.CategoricalDtype):
        labels = dtype.categories
        if labels.inferred_type == "string" or (dtype.ordered and not labels.is_monotonic_increasing):
            raise _text_error("categories")
    if isinstance(dtype, pandas.StringDtype) and wanted is None:
        raise _text_error(dtype)
    values = getattr(column, "array", column)
    if isinstance(dtype, pandas.ArrowDtype):
        return read_only(_from_arrow(values.__arrow_array__(), wanted))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return read_only(np.asarray(values.tz_convert(None)))
    array = np.asarray(column)
    if array.dtype == object:
        array = np.where(values.isna(), None, array)  # type: ignore[call-overload]
    array = _checked(array, values, wanted)
    # An index is immutable and shared between frames, though its array may not say so.
    if isinstance(column, pandas.Index) or not np.may_share_memory(array, np.asarray(column)):
        return read_only(array) if array.size else array
    return array


def _from_polars(column: Any, wanted: DType | None) -> Array:
    polars, dtype = sys.modules["polars"], column.dtype
    if dtype in (polars.Categorical, polars.Enum) or (dtype == polars.String and wanted is None):
        raise _text_error(dtype.base_type())
    if dtype == polars.Struct:
        raise _not_one_column(column)
    if dtype.is_integer() and str(dtype).endswith("128"):
        return array_of(column.to_list(), wanted, "column")
    return _checked(np.asarray(column), column, wanted)


def _from_arrow(data: Any, wanted: DType | None) -> Array:
    arrow = import_extra("pyarrow.compute", "arrow")
    column = data if isinstance(data, arrow.Array | arrow.ChunkedArray) else arrow.chunked_array(data)
    if arrow.types.is_struct(column.type):
        raise _not_one_column(data)
    if arrow.types.is_run_end_encoded(column.type):
        column = arrow.compute.run_end_decode(column)
    if arrow.types.is_dictionary(column.type):
        if column.type.ordered or not arrow.types.is_primitive(column.type.value_type):
            raise _text_error(column.type)
        column = column.cast(column.type.value_type)
    return _checked(np.asarray(column), column, wanted)


def _checked(array: Array, column: Any, wanted: DType | None) -> Array:
    """pandas, Polars and Arrow make floats or objects of integers and bools that have a null.

    An empty slice has no null, and so shows the column's own type.
    """
    own = np.asarray(column[:0]).dtype if array.dtype.kind in "fO" else array.dtype
    if own.kind in "biu" and array.dtype != own and (wanted is None or wanted.base.kind not in "fc"):
        raise nulls_error("column", own)
    if array.dtype != object:
        return array
    return array_of(array.tolist(), own if wanted is None and own.kind != "O" else wanted, "column")
