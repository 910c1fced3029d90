"""Images, described by NumPy shapes and dtypes."""

import math
from collections.abc import Sequence
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from pycompute._native import ffi, lib
from pycompute.errors import Error, InvalidTypeError, InvalidValueError, Status, UnsupportedError, public
from pycompute.opencl.base.calls import NULL, call, create
from pycompute.opencl.base.checks import choice, device_dtype, size_argument, sizes_argument
from pycompute.opencl.base.info import Info, number
from pycompute.opencl.base.memory import ACCESS, Memory, host_bytes
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.base.properties import Properties, property_list, property_words
from pycompute.opencl.buffer import Buffer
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
_CHANNELS = {
    **dict.fromkeys((lib.CL_R, lib.CL_A, lib.CL_INTENSITY, lib.CL_LUMINANCE, lib.CL_DEPTH), 1),
    **dict.fromkeys((lib.CL_RG, lib.CL_RA, lib.CL_Rx), 2),
    **dict.fromkeys((lib.CL_RGB, lib.CL_RGx, lib.CL_sRGB), 3),
    **dict.fromkeys((lib.CL_RGBA, lib.CL_BGRA, lib.CL_ARGB, lib.CL_ABGR, lib.CL_RGBx), 4),
    **dict.fromkeys((lib.CL_sRGBA, lib.CL_sBGRA, lib.CL_sRGBx), 4),
}
# The bytes of a pixel whose channels share an integer.
_PACKED_BYTES = {
    lib.CL_UNORM_SHORT_565: 2,
    lib.CL_UNORM_SHORT_555: 2,
    lib.CL_UNORM_INT_101010: 4,
    lib.CL_UNORM_INT_101010_2: 4,
}
# By the number of axes, and whether the first counts the images of an array.
_IMAGE_TYPES = {
    (1, False): lib.CL_MEM_OBJECT_IMAGE1D,
    (2, False): lib.CL_MEM_OBJECT_IMAGE2D,
    (3, False): lib.CL_MEM_OBJECT_IMAGE3D,
    (2, True): lib.CL_MEM_OBJECT_IMAGE1D_ARRAY,
    (3, True): lib.CL_MEM_OBJECT_IMAGE2D_ARRAY,
}
_FORMS = {kind: form for form, kind in _IMAGE_TYPES.items()} | {lib.CL_MEM_OBJECT_IMAGE1D_BUFFER: (1, False)}
# The buffers behind images, by the image's handle. Only the image's wrappers and commands hold each.
_buffers: WeakValueDictionary[int, Buffer] = WeakValueDictionary()


def _image_info(constant: str) -> Info[int]:
    return Info(number, constant, function=lib.clGetImageInfo)


class Image(Memory):
    """A picture of one, two or three dimensions, which kernels read through a sampler.

    `format` is a pixel's dtype, such as `np.float32` or `(np.uint8, 4)`, a pair from `Context.image_formats`,
    or a `pyopencl.ImageFormat`. `shape` is in NumPy's order, (height, width), without the channels. `host`
    gives the first contents, which are copied. With `normalized`, kernels see 8 and 16-bit integers as floats
    up to 1. `access` and `properties` are as a Buffer's.

    With `is_array`, the first axis counts the images of an image array. With `buffer`, an image of one or two
    dimensions uses that buffer's memory, in which rows lie `row_pitch` bytes apart, by default packed.
    What the device lacks gives `UnsupportedError`.

    Two dimensions over a buffer need `cl_khr_image2d_from_buffer`, and rows that lie a multiple of
    `device.image_pitch_alignment` pixels apart.
    """

    _PYOPENCL = "Image"
    _TYPES = tuple(_FORMS)

    width = _image_info("CL_IMAGE_WIDTH")
    height = _image_info("CL_IMAGE_HEIGHT")
    depth = _image_info("CL_IMAGE_DEPTH")
    array_size = _image_info("CL_IMAGE_ARRAY_SIZE")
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
        is_array: bool = False,
        buffer: Buffer | None = None,
        row_pitch: int | None = None,
        properties: Properties = None,
    ) -> None:
        context = Context._coerce(context)
        flags = choice(access, "access", ACCESS)
        order, channel_type, pixel_bytes = _format_of(format, normalized)
        sizes = sizes_argument(shape, "an image's size", 1)
        kind = _image_type(context, len(sizes), is_array)
        layers, extent = (sizes[0], sizes[:0:-1]) if is_array else (0, sizes[::-1])
        description = ffi.new("cl_image_desc *", (kind, *extent))
        description.image_array_size = layers
        if buffer is not None:
            if host is not None or is_array or len(sizes) > 2:
                raise InvalidValueError(
                    "an image over a buffer has one or two dimensions, is no array, and takes no host data"
                )
            buffer = Buffer._coerce(buffer)._clone()
            _describe_buffer(description, context, buffer, pixel_bytes, row_pitch, flags)
        elif row_pitch is not None:
            raise InvalidValueError("row_pitch is for an image over a buffer")
        _check_shape(context, sizes, description.image_type)
        pointer = NULL
        if host is not None:
            raw = packed_pixels(host, sizes, pixel_bytes)
            flags, pointer = flags | lib.CL_MEM_COPY_HOST_PTR, ffi.from_buffer(raw)
        c_format = ffi.new("cl_image_format *", (order, channel_type))
        args = context, property_words(properties), flags, c_format, description, pointer
        try:
            self._ptr = context.pool._with_room(_create, *args)
        except Error as error:
            # PoCL has another code for a format that it lacks.
            listed = supported_formats(context, len(sizes), access, is_array)
            if error.code != Status.IMAGE_FORMAT_NOT_SUPPORTED and (order, channel_type) in listed:
                raise
            raise UnsupportedError(
                f"the device has no such image in the format {format}: see context.image_formats",
                Status.IMAGE_FORMAT_NOT_SUPPORTED,
                error.call,
            ) from None
        self._keep(buffer)._describe()
        if buffer is not None:
            _buffers[self._ptr] = buffer

    @classmethod
    @public
    def from_int_ptr(cls, ptr: int, retain: bool = True) -> Self:
        """Wrap a live `cl_mem`. With `retain=False`, take over the caller's reference.

        An image over a buffer keeps alive any host array that another `Image` keeps for it.
        """
        image = super().from_int_ptr(ptr, retain)
        return image._keep(_buffers.get(image._ptr))

    @property
    def shape(self) -> tuple[int, ...]:
        """The size in NumPy's order, without the channels. An array's starts with its number of images."""
        rank, is_array = _FORMS[number(self._query(lib.CL_MEM_TYPE))]
        sizes = (self.depth, self.height, self.width)[-rank:]
        return (self.array_size, *sizes[1:]) if is_array else sizes

    @property
    def is_array(self) -> bool:
        """Whether the first axis counts the images of an array."""
        return _FORMS[number(self._query(lib.CL_MEM_TYPE))][1]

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
        scalar = np.dtype(_scalar_of(channel_type) or f"uint{8 * size}")  # packed channels share an integer
        return scalar if scalar.itemsize == size else np.dtype((scalar, size // scalar.itemsize))

    def _summary(self) -> str:
        return f"of shape {self.shape}, {self.dtype}"


def supported_formats(context: Context, ndim: int, access: str, is_array: bool) -> list[tuple[int, int]]:
    kind = _image_type(context, size_argument(ndim, "ndim"), is_array)
    asked = lib.clGetSupportedImageFormats, context.native_handle, choice(access, "access", ACCESS), kind
    count = ffi.new("cl_uint *")
    call(*asked, 0, NULL, count)
    formats = ffi.new("cl_image_format[]", count[0])
    if count[0]:
        call(*asked, count[0], formats, NULL)
    return list(dict.fromkeys((each.image_channel_order, each.image_channel_data_type) for each in formats))


def _image_type(context: Context, ndim: int, is_array: bool) -> int:
    kind: int | None = _IMAGE_TYPES.get((ndim, bool(is_array)))
    if kind is None:
        raise InvalidValueError(
            f"an image has one to three dimensions, and an array of images two or three; not {ndim}",
            Status.INVALID_IMAGE_SIZE,
        )
    context._require("images")
    if is_array or ndim == 1:
        context._require_version((1, 2), "an array of images" if is_array else "a one-dimensional image")
    return kind


def _describe_buffer(
    description: Any, context: Context, buffer: Buffer, pixel_bytes: int, row_pitch: int | None, flags: int
) -> None:
    """Make the description that of an image over `buffer`."""
    if buffer._context_ptr != context._ptr:
        raise InvalidValueError("the buffer belongs to another context", Status.INVALID_CONTEXT)
    if buffer.flags & (lib.CL_MEM_READ_ONLY | lib.CL_MEM_WRITE_ONLY) not in (0, flags):
        raise InvalidValueError("an image over a read-only or write-only buffer needs the same access=")
    needed = description.image_width * pixel_bytes
    pitch = needed if row_pitch is None else size_argument(row_pitch, "row_pitch", needed)
    if description.image_type == lib.CL_MEM_OBJECT_IMAGE1D:
        description.image_type = lib.CL_MEM_OBJECT_IMAGE1D_BUFFER
    else:
        for device in context._devices:
            if device._version[0] != 2:  # only OpenCL 2 has it without the extension
                device._require("cl_khr_image2d_from_buffer")
        alignment = max(1, *(device.image_pitch_alignment for device in context._devices)) * pixel_bytes
        if pitch % alignment:
            raise InvalidValueError(
                f"the rows of an image over a buffer must lie a multiple of {alignment} bytes apart, not "
                f"{pitch}: pad them, and give row_pitch",
                Status.INVALID_IMAGE_DESCRIPTOR,
            )
        description.image_row_pitch, needed = pitch, pitch * description.image_height
    if needed > buffer.nbytes:
        raise InvalidValueError(
            f"the image needs {needed} bytes, and the buffer has {buffer.nbytes}", Status.INVALID_IMAGE_SIZE
        )
    description.buffer = buffer.native_handle


def _create(
    context: Context, properties: dict[int, list[int]], flags: int, format: Any, description: Any, host: Any
) -> int:
    handle = context.native_handle
    if properties:
        context._require_version((3, 0), "an image with properties")
        with property_list("cl_mem_properties", properties, context._devices) as listed:
            return create(lib.clCreateImageWithProperties, handle, listed, flags, format, description, host)
    if all(device._version >= (1, 2) for device in context._devices):
        return create(lib.clCreateImage, handle, flags, format, description, host)
    start = handle, flags, format, description.image_width, description.image_height
    if description.image_type == lib.CL_MEM_OBJECT_IMAGE2D:
        return create(lib.clCreateImage2D, *start, 0, host)
    return create(lib.clCreateImage3D, *start, description.image_depth, 0, 0, host)


def _scalar_of(channel_type: int) -> str | None:
    return next((name for name, types in CHANNEL_TYPES.items() if channel_type in types), None)


def _pixel_bytes(order: int, channel_type: int) -> int:
    scalar = _scalar_of(channel_type)
    if order not in _CHANNELS or not (scalar or channel_type in _PACKED_BYTES):
        raise InvalidValueError(
            f"({order:#x}, {channel_type:#x}) is not among OpenCL's channel orders and channel types",
            Status.INVALID_IMAGE_FORMAT_DESCRIPTOR,
        )
    return _CHANNELS[order] * np.dtype(scalar).itemsize if scalar else _PACKED_BYTES[channel_type]


def _format_of(format: Any, normalized: bool) -> tuple[int, int, int]:
    """The channel order, the channel type and a pixel's bytes."""
    if is_pyopencl(format, "ImageFormat"):
        return format.channel_order, format.channel_data_type, format.itemsize
    if isinstance(format, tuple) and len(format) == 2 and all(isinstance(each, int) for each in format):
        if normalized:
            raise InvalidValueError("normalized= is for a dtype: a channel type says that by itself")
        return format[0], format[1], _pixel_bytes(*format)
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


def _check_shape(context: Context, shape: tuple[int, ...], kind: int) -> None:
    for device in context._devices:
        flat = device.image2d_max_height, device.image2d_max_width
        solid = device.image3d_max_depth, device.image3d_max_height, device.image3d_max_width
        limits = (solid if len(shape) > 2 else flat)[-len(shape) :]
        if kind == lib.CL_MEM_OBJECT_IMAGE1D_BUFFER:
            limits = (device.image_max_buffer_size,)
        elif _FORMS[kind][1]:
            limits = (device.image_max_array_size, *flat[1 - len(shape) :])
        if any(size > limit for size, limit in zip(shape, limits, strict=True)):
            raise InvalidValueError(
                f"an image has one to three dimensions, and on {device.name} at most {limits}; not {shape}",
                Status.INVALID_IMAGE_SIZE,
            )


def packed_pixels(host: Any, shape: tuple[int, ...], pixel_bytes: int, writable: bool = False) -> Any:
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
