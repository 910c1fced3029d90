"""The lists of keys and values with which contexts and memory are made."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pycompute._native import ffi
from pycompute.errors import Error, InvalidTypeError, InvalidValueError, Status, UnsupportedError
from pycompute.opencl.base.calls import address

if TYPE_CHECKING:
    from pycompute.opencl.device import Device

Properties = Mapping[int, Any] | Iterable[tuple[int, Any]] | None

# Keys that name memory of another API. Intel's driver ignores keys that it does not know, and would give new
# memory in place of the user's.
_EXTENSIONS = {
    0x2008: "cl_khr_gl_sharing",
    0x2051: "cl_khr_external_memory",
    0x2060: "cl_khr_external_memory_opaque_fd",
    0x2061: "cl_khr_external_memory_win32",
    0x2062: "cl_khr_external_memory_win32",
    **dict.fromkeys(range(0x2063, 0x2067), "cl_khr_external_memory"),
    0x2067: "cl_khr_external_memory_dma_buf",
}


def property_words(properties: Properties) -> dict[int, list[int]]:
    """The unsigned words that follow each key. A list of values is closed with a zero."""
    if properties is None:
        return {}
    try:
        given = properties.items() if isinstance(properties, Mapping) else properties
        pairs = [(operator.index(key), value) for key, value in given]
    except (TypeError, ValueError):
        raise InvalidTypeError(
            f"properties must be a dict, or a list of pairs, with CL_* constants as keys, not {properties!r}",
            Status.INVALID_PROPERTY,
        ) from None
    found: dict[int, list[int]] = {}
    for key, value in pairs:
        if key in found or not 0 < key < 1 << 63:
            raise InvalidValueError(
                f"a property's key must be positive, and given once: {key:#x}", Status.INVALID_PROPERTY
            )
        found[key] = [*map(_word, value), 0] if isinstance(value, list | tuple) else [_word(value)]
    return found


def _word(value: Any) -> int:
    if isinstance(value, ffi.CData):
        return address(value)
    try:
        word = operator.index(getattr(value, "int_ptr", value))
    except TypeError:
        raise InvalidTypeError(
            f"a property is an integer, an OpenCL object or a cl.ffi pointer, not {type(value).__name__}",
            Status.INVALID_PROPERTY,
        ) from None
    if not -(1 << 63) <= word < 1 << 64:
        raise InvalidValueError(f"a property's value has 64 bits, unlike {word}", Status.INVALID_PROPERTY)
    return word % (1 << 64)


@contextmanager
def property_list(c_type: str, properties: dict[int, list[int]], devices: "list[Device]") -> Iterator[Any]:
    """The list in C's form, for a block in which the driver's refusal of it is an `UnsupportedError`."""
    for key in properties.keys() & _EXTENSIONS:
        for device in devices:
            if not device.supports(_EXTENSIONS[key]):
                raise UnsupportedError(
                    f"the property {key:#x} needs {_EXTENSIONS[key]}, which {device.name} lacks",
                    Status.INVALID_PROPERTY,
                )
    flat = [word for key, values in properties.items() for word in (key, *values)]
    array = ffi.new("uint64_t[]", [*flat, 0])
    try:
        yield ffi.cast(f"{c_type} *", array)
    except Error as error:
        # NVIDIA refuses a context's property with the code of OpenCL 1.0.
        is_context = bool(properties) and c_type == "cl_context_properties"
        if error.code != Status.INVALID_PROPERTY and not (is_context and error.code == Status.INVALID_VALUE):
            raise
        keys = ", ".join(f"{key:#x}" for key in properties)
        raise UnsupportedError(
            f"the driver refuses one of the properties {keys}, or its value; "
            "ask device.supports for the extension that defines it",
            error.code,
            error.call,
        ) from None
