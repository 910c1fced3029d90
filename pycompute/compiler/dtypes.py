"""The element types that a device can hold, and their layout."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from pycompute.errors import InvalidTypeError

DType: TypeAlias = np.dtype[Any]

MAX_ELEMENT_BYTES = 1024
MAX_NESTING = 16
TEXT_CURE = (
    "pass its integer codes: cat.codes or factorize() in pandas, to_physical() of a Categorical in Polars, "
    "dictionary_encode().indices in Arrow, or np.unique with return_inverse=True"
)

BOOL: DType = np.dtype(np.bool_)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT64: DType = np.dtype(np.uint64)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)

NUMBER_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "i8": "long",
    "u8": "ulong",
    "f4": "float",
    "f8": "double",
}
VECTOR_WIDTHS = (2, 3, 4, 8, 16)
_LANES = ("x", "y", "z", "w", *(f"s{lane}" for lane in range(4, 16)))


def element_type(dtype_like: Any) -> DType:
    """Check that a device can hold this type, and give it in native byte order."""
    try:
        dtype = np.dtype(dtype_like)
    except (TypeError, ValueError, SyntaxError) as error:
        raise InvalidTypeError(f"{dtype_like!r} is not a dtype: {error}") from None
    return _checked(dtype)


@lru_cache(maxsize=512)
def _checked(dtype: DType) -> DType:
    if dtype.itemsize > MAX_ELEMENT_BYTES:
        raise InvalidTypeError(
            f"an element of {dtype.itemsize} bytes is past the limit of {MAX_ELEMENT_BYTES}; "
            "keep large members in vectors of their own"
        )
    if dtype.shape:
        raise InvalidTypeError(f"{dtype} is an array, not an element type; make it the field of a struct")
    dtype = from_cltypes(dtype)
    _check_member(dtype, 0)
    if dtype.names is None:
        return np.dtype(dtype.newbyteorder("=").str)
    native = dtype.newbyteorder("=")
    return dtype if native == dtype else native


def _check_member(dtype: DType, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InvalidTypeError(f"structs and arrays nest deeper than the limit of {MAX_NESTING}")
    if dtype.kind in "SUT":
        raise InvalidTypeError(f"a device cannot hold text, of type {dtype}: {TEXT_CURE}")
    if dtype.kind not in "biufcmMV" or dtype.char in "gG" or (dtype.kind == "V" and not members(dtype)):
        raise InvalidTypeError(
            f"a device cannot hold elements of type {dtype}; "
            "use bool, integers, floats, complex numbers, datetimes, or structs of them"
        )
    if dtype.kind != "V":
        return
    end = 0
    for offset, member in sorted(zip(offsets(dtype), members(dtype), strict=True), key=lambda pair: pair[0]):
        if offset < end:
            raise InvalidTypeError(f"the fields of {dtype} overlap, which a device struct cannot express")
        end = offset + member.itemsize
        _check_member(member, depth + 1)


def members(dtype: DType) -> tuple[DType, ...]:
    """The types of a struct's fields, an array's rows or a complex number's halves; none for a scalar."""
    if dtype.names is not None:
        return tuple(dtype[name] for name in dtype.names)
    if dtype.shape:
        row: DType = np.dtype((dtype.base, dtype.shape[1:]))
        return tuple(row for _ in range(dtype.shape[0]))
    if dtype.kind == "c":
        return (np.dtype(f"f{dtype.itemsize // 2}"),) * 2
    return ()


def offsets(dtype: DType) -> list[int]:
    """The byte offset of each of `members(dtype)`."""
    if dtype.fields is not None:
        return [dtype.fields[name][1] for name in dtype.names or ()]
    return [position * member.itemsize for position, member in enumerate(members(dtype))]


def slots(dtype: DType) -> list[tuple[int | None, int]]:
    """The position and size of each member in memory order, with None as the position of padding."""
    parts = members(dtype)
    found: list[tuple[int | None, int]] = []
    end = 0
    for offset, position in sorted((offset, position) for position, offset in enumerate(offsets(dtype))):
        if offset > end:
            found.append((None, offset - end))
        found.append((position, parts[position].itemsize))
        end = offset + parts[position].itemsize
    if end < dtype.itemsize:
        found.append((None, dtype.itemsize - end))
    return found


@lru_cache(maxsize=512)
def alignment(dtype: DType) -> int:
    """The alignment of the C type, which is 1 for a struct that has to be packed."""
    needs = [alignment(member) for member in members(dtype)]
    if not needs:
        return dtype.itemsize
    misplaced = any(offset % need for offset, need in zip(offsets(dtype), needs, strict=True))
    return 1 if misplaced or dtype.itemsize % max(needs) else max(needs)


@lru_cache(maxsize=512)
def has_floats(dtype: DType) -> bool:
    """Whether any part of an element is a float."""
    return dtype.kind == "f" or any(has_floats(member) for member in members(dtype))


@lru_cache(maxsize=512)
def tuple_dtype(dtypes: tuple[DType, ...]) -> DType:
    """The aligned struct with fields f0, f1, ... of these types."""
    return element_type(np.dtype([(f"f{k}", dtype) for k, dtype in enumerate(dtypes)], align=True))


def is_tuple(dtype: DType) -> bool:
    """Whether the fields are f0, f1, ..."""
    return dtype.names is not None and all(name == f"f{k}" for k, name in enumerate(dtype.names))


def vector_dtype(scalar: DType, width: int) -> DType:
    """An OpenCL vector type. As in OpenCL, three lanes take the room of four."""
    room = 4 if width == 3 else width
    layout: Any = {"names": _LANES[:width], "formats": [scalar] * width, "itemsize": room * scalar.itemsize}
    dtype: DType = np.dtype(layout)
    return dtype


def is_vector(dtype: DType) -> bool:
    """Whether this is a struct of like numbers with the fields of an OpenCL vector type."""
    names = dtype.names or ()
    if len(names) not in VECTOR_WIDTHS or names != _LANES[: len(names)]:
        return False
    return dtype[0].kind in "biuf" and len(set(members(dtype))) == 1


def from_cltypes(dtype: DType) -> DType:
    """Our vector type for one of pyopencl's, which has the same bytes. Any other type is returned as it is.

    pyopencl names the lanes s0, s1, ..., with x, y, z and w as titles, and makes a field of the padding.
    """
    names = dtype.names
    if not names or names[0] != "s0" or "x" not in (dtype.fields or ()):
        return dtype
    width = len(names) - (names[-1] == "padding0")
    lanes = tuple(f"s{lane}" for lane in range(width))
    if width not in VECTOR_WIDTHS or names[:width] != lanes or dtype[0].kind not in "iuf":
        return dtype
    ours = vector_dtype(dtype[0], width)
    is_alike = members(dtype)[:width] == members(ours) and offsets(dtype)[:width] == offsets(ours)
    return ours if is_alike and dtype.itemsize == ours.itemsize else dtype


def field_name(dtype: DType, name: str) -> str:
    """The field that `name` means. As in OpenCL C, a vector type's x, y, z and w are also s0 to s3."""
    return _LANES[int(name[1])] if name in ("s0", "s1", "s2", "s3") and is_vector(dtype) else name


def is_lanewise(dtype: DType) -> bool:
    """Whether this type computes member by member, as vector types and array members do."""
    return bool(dtype.shape) or is_vector(dtype)


def scalar_name(dtype: DType) -> str:
    """The C type that stores a scalar."""
    if dtype.kind in "mM":
        return "long"
    return {"b1": "uchar", "f2": "ushort", **NUMBER_NAMES}[dtype.str[1:]]
