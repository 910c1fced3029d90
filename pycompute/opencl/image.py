"""Images, described by NumPy shapes and dtypes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, UnsupportedError
from pycompute.opencl.base.calls import NULL, create
from pycompute.opencl.base.checks import choice, device_dtype, sizes_argument
from pycompute.opencl.base.info import Info, number
from pycompute.opencl.base.memory import ACCESS, Memory, host_bytes
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.context import Context

# For each scalar, the channel type that kernels read as it is, and the one that they read scaled to 0..1.
CHANNEL_TYPES = {
    "int8": (lib.CL_SIGNED_INT8, lib.CL_SNORM_INT8),
    "int16": (lib.CL_SIGNED_INT16, lib.CL_SNORM_INT16),
    "int32": (lib.CL_SIGNED_INT32,),
    "uint8": (lib.CL_UNSIGNED_INT8, lib.CL_UNORM_INT8),
    "uint16": (lib.CL_UNSIGNED_INT16, lib.CL_UNORM_INT16),
    "uint32": (lib.CL_UNSIGNED_INT32,),
    "float16": (lib.CL_HALF_FLOAT,),
    "float32": (lib.CL_FLOAT,),
}
_ORDERS = {1: lib.CL_R, 2: lib.CL_RG, 4: lib.CL_RGBA}
_RANKS = {lib.CL_MEM_OBJECT_IMAGE1D: 1, lib.CL_MEM_OBJECT_IMAGE2D: 2, lib.CL_MEM_OBJECT_IMAGE3D: 3}


def _image_info(constant: str) -> Info[int]:
    return Info(number, constant, function=lib.clGetImageInfo)


class Image(Memory):
    """A picture of one, two or three dimensions, which kernels read through a sampler.

    `format` is a pixel's dtype, such as `np.float32` or `(np.uint8, 4)`, or a `pyopencl.ImageFormat`. `shape`
    is in NumPy's order, (height, width), without the channels. `host` gives the first contents, which are
    copied. With `normalized`, kernels see 8 and 16-bit integers as floats up to 1. `access` is as a Buffer's.
    """

    _PYOPENCL = "Image"
    _TYPES = tuple(_RANKS)

    width = _image_info("CL_IMAGE_WIDTH")
    height = _image_info("CL_IMAGE_HEIGHT")
    depth = _image_info("CL_IMAGE_DEPTH")
    element_size = _image_info("CL_IMAGE_ELEMENT_SIZE")
    row_pitch = _image_info("CL_IMAGE_ROW_PITCH")
    slice_pitch = _image_info("CL_IMAGE_SLICE_PITCH")
    flags = Info(number)
    reference_count = Info(number)

    def __init__(
        self,
        context: Context,
        format: Any,
        shape: int | Sequence[int],
        *,
        host: Any = None,
        access: str = "rw",
        normalized: bool = False,
    ) -> None:
        context = Context._coerce(context)
        flags = choice(access, "access", ACCESS)
        order, channel_type, pixel_bytes = _format_of(format, normalized)
        sizes = sizes_argument(shape, "an image's size", 1)
        context._require("images")
        _check_shape(context, sizes)
        pointer = NULL
        if host is not None:
            raw = pixel_bytes_of(host, sizes, pixel_bytes, writable=False)
            flags, pointer = flags | lib.CL_MEM_COPY_HOST_PTR, ffi.from_buffer(raw)

        start = context.native_handle, flags, ffi.new("cl_image_format *", (order, channel_type))
        extent = sizes[::-1]
        if all(device._version >= (1, 2) for device in context._devices):
            description = ffi.new("cl_image_desc *", (self._TYPES[len(sizes) - 1], *extent))
            self._ptr = context.pool._with_room(create, lib.clCreateImage, *start, description, pointer)
        elif len(sizes) == 2:
            self._ptr = context.pool._with_room(create, lib.clCreateImage2D, *start, *extent, 0, pointer)
        elif len(sizes) == 3:
            self._ptr = context.pool._with_room(create, lib.clCreateImage3D, *start, *extent, 0, 0, pointer)
        else:
            raise UnsupportedError("OpenCL 1.1 has no one-dimensional images; use a height of 1")
        self._describe()

    @property
    def shape(self) -> tuple[int, ...]:
        """The size in NumPy's order, without the channels."""
        rank = _RANKS[number(self._query(lib.CL_MEM_TYPE))]
        return (self.depth, self.height, self.width)[-rank:]

    @property
    def format(self) -> tuple[int, int]:
        """OpenCL's channel order and channel type."""
        channel_type, order = divmod(self._format, 1 << 32)
        return order, channel_type

    _format = _image_info("CL_IMAGE_FORMAT")

    @property
    def dtype(self) -> np.dtype[Any]:
        """A pixel's type, so that `np.empty(image.shape, image.dtype)` holds the image."""
        size, channel_type = self.element_size, self.format[1]
        packed = f"uint{8 * size}"  # channels that share an integer
        scalar = np.dtype(
            next((name for name, types in CHANNEL_TYPES.items() if channel_type in types), packed)
        )
        return scalar if scalar.itemsize == size else np.dtype((scalar, size // scalar.itemsize))

    def _summary(self) -> str:
        return f"of shape {self.shape}, {self.dtype}"


def _format_of(format: Any, normalized: bool) -> tuple[int, int, int]:
    """The channel order, the channel type and a pixel's bytes."""
    if is_pyopencl(format, "ImageFormat"):
        return format.channel_order, format.channel_data_type, format.itemsize
    pixel = device_dtype(format)
    scalars = {field[0] for field in pixel.fields.values()} if pixel.fields else {pixel.base}
    scalar = scalars.pop()
    types = CHANNEL_TYPES.get(scalar.name, ())[bool(normalized) :]
    channels = pixel.itemsize // scalar.itemsize
    if scalars or not types or not scalar.isnative or channels not in _ORDERS:
        raise InvalidTypeError(
            f"a pixel has 1, 2 or 4 channels of one of {', '.join(CHANNEL_TYPES)}, and only 8 and "
            f"16-bit integers can be normalized; {pixel} is not such a type",
            Status.INVALID_IMAGE_FORMAT_DESCRIPTOR,
        )
    return _ORDERS[channels], types[0], pixel.itemsize


def _check_shape(context: Context, shape: tuple[int, ...]) -> None:
    for device in context._devices:
        flat = device.image2d_max_height, device.image2d_max_width
        solid = device.image3d_max_depth, device.image3d_max_height, device.image3d_max_width
        limits = (solid if len(shape) > 2 else flat)[-len(shape) :]
        if len(limits) != len(shape) or any(size > limit for size, limit in zip(shape, limits, strict=True)):
            raise InvalidValueError(
                f"an image has one to three dimensions, and on {device.name} at most {limits}; not {shape}",
                Status.INVALID_IMAGE_SIZE,
            )


def pixel_bytes_of(host: Any, shape: tuple[int, ...], pixel_bytes: int, writable: bool) -> Any:
    """The bytes of a host array that holds exactly the pixels of `shape`, in C order."""
    if (
        isinstance(host, np.ndarray)
        and host.ndim > 1
        and (host.shape[: len(shape)] != shape or np.isfortran(host))
    ):
        raise InvalidValueError(f"the host array must be in C order with shape {shape}, not {host.shape}")
    raw = host_bytes(host, writable)
    if raw.size != math.prod(shape) * pixel_bytes:
        raise InvalidValueError(
            f"{shape} pixels of {pixel_bytes} bytes do not match a host array of {raw.size} bytes"
        )
    return raw
