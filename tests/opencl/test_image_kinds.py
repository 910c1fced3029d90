"""Image arrays, images over buffers, mapped images, and windows of host arrays."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute import cl
from tests.opencl.support import download, need, refused, upload

RGBA = (np.uint8, 4)
FORMS = [((7,), False), ((5, 7), False), ((4, 5, 7), False), ((5, 7), True), ((4, 5, 7), True)]
SOURCE = """
kernel void layer(read_only image2d_array_t image, global uint *x) {
    x[0] = read_imageui(image, (int4)(3, 2, 1, 0)).y;
}
kernel void texel(read_only image1d_buffer_t image, global uint *x) { x[0] = read_imageui(image, 5).z; }
"""


@pytest.fixture
def images(device):
    need(device, "images")


def pixels(rng, shape):
    return rng.integers(0, 256, (*shape, 4), np.uint8)


@pytest.mark.parametrize(("shape", "is_array"), FORMS)
def test_windows_and_mappings_of_images(images, queue, rng, shape, is_array):
    expected = pixels(rng, shape)
    image = pc.Image(queue.context, RGBA, shape, host=expected, is_array=is_array)
    assert (image.shape, image.is_array) == (shape, is_array)
    assert pc.Image.from_int_ptr(image.int_ptr).shape == shape
    origin, box = (1,) * len(shape), tuple(size - 2 for size in shape)
    inner = tuple(slice(1, -1) for _ in shape)
    with queue.map_image(image, origin, box) as mapped:
        np.testing.assert_array_equal(mapped, expected[inner])
        mapped[...] = expected[inner] = pixels(rng, box)
    canvas = np.zeros_like(expected)
    queue.read_image(image, canvas[inner], origin, box)
    np.testing.assert_array_equal(canvas[inner], expected[inner])
    assert canvas.sum() == expected[inner].sum()
    fresh = pixels(rng, shape)
    queue.write_image(image, fresh[inner], origin, box)
    expected[inner] = fresh[inner]
    with queue.map_image(image, access="r") as mapped:
        assert not mapped.flags.writeable
        np.testing.assert_array_equal(mapped, expected)


def test_kernels_read_arrays_and_buffers_as_images(images, queue, rng):
    program, out = pc.Program(queue.context, SOURCE).build(), upload(queue, np.int32([0]))
    layers, row = pixels(rng, (2, 3, 4)), pixels(rng, (9,))
    array = pc.Image(queue.context, RGBA, (2, 3, 4), host=layers, is_array=True)
    program.kernel("layer")(queue, 1, None, array, out)
    assert download(queue, out)[0] == layers[1, 2, 3, 1]
    with pc.Buffer(queue.context, row.nbytes) as buffer:
        over = pc.Image(queue.context, RGBA, 9, buffer=buffer)
        queue.write(buffer, row)
    program.kernel("texel")(queue, 1, None, over, out)
    assert download(queue, out)[0] == row[5, 2]


def test_a_picture_over_a_buffer(images, device, queue, rng):
    def make(buffer, pitch):
        return pc.Image(queue.context, RGBA, (3, 5), buffer=buffer, row_pitch=pitch)

    if device._version[0] != 2 and not device.supports("cl_khr_image2d_from_buffer"):
        return refused(pc.UnsupportedError, "from_buffer", lambda: make(pc.Buffer(queue.context, 60), None))
    padded = pixels(rng, (3, 8 * device.image_pitch_alignment))
    buffer, host = upload(queue, padded), np.empty((3, 5), RGBA)
    queue.read_image(make(buffer, padded.strides[0]), host)
    np.testing.assert_array_equal(host, padded[:, :5])
    refused(ValueError, "multiple of", lambda: make(buffer, 21))
    refused(ValueError, "the buffer has", lambda: make(buffer, 2 * padded.strides[0]))


def test_listed_formats_make_images(images, context):
    formats = context.image_formats()
    assert (cl.CL_RGBA, cl.CL_FLOAT) in formats
    for format in formats:
        blank = pc.Image(context, format, (2, 2))
        assert pc.Image(context, format, (2, 2), host=np.zeros((2, 2), blank.dtype)).format == format
    assert (cl.CL_RGBA, cl.CL_FLOAT) in context.image_formats(3, access="r", is_array=True)
    # NVIDIA's driver makes this one without listing it.
    if (lacked := (cl.CL_RGB, cl.CL_UNORM_SHORT_555)) not in formats and not context.devices[
        0
    ]._nvidia_capability:
        refused(pc.UnsupportedError, "image_formats", lambda: pc.Image(context, lacked, (2, 2)))


def test_bad_images(images, context, queue):
    frozen = np.frombuffer(bytes(64), np.uint8)
    buffer = pc.Buffer(context, 64, access="r", host=frozen)
    image = pc.Image(context, RGBA, 16, buffer=buffer, access="r")
    for words, call in {
        "two or three": lambda: pc.Image(context, RGBA, 4, is_array=True),
        "at most": lambda: pc.Image(context, RGBA, (1 << 30, 1), is_array=True),
        "same access": lambda: pc.Image(context, RGBA, 4, buffer=buffer),
        "no host data": lambda: pc.Image(context, RGBA, 16, buffer=buffer, host=frozen),
        "the buffer has": lambda: pc.Image(context, RGBA, 17, buffer=buffer, access="r"),
        "row_pitch": lambda: pc.Image(context, RGBA, (2, 2), row_pitch=8),
        "channel orders": lambda: pc.Image(context, (1, 2), (2, 2)),
        "dimensions": lambda: context.image_formats(4),
        "access": lambda: queue.map_image(image, access="x"),
        "out of bounds": lambda: queue.map_image(image, 9, 9, access="r"),
        "is read-only": lambda: queue.map_image(image),
        "buffer is read-only": lambda: queue.fill_image(image, 1),
    }.items():
        refused(ValueError, words, call)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.integers(0, 2)), min_size=1, max_size=3))
def test_rectangles_in_windows_of_host_arrays(queue, axes):
    index = tuple(slice(before, before + size) for before, size, _ in axes)
    shape, origin = tuple(size + 1 for _, size, _ in axes), (1,) * len(axes)
    inner = tuple(slice(1, None) for _ in axes)
    whole = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    buffer, canvas = upload(queue, whole), np.full(tuple(map(sum, axes)), -1, np.int16)
    expected = canvas.copy()
    expected[index] = whole[inner]
    queue.read_rect(buffer, canvas[index], shape, origin)
    np.testing.assert_array_equal(canvas, expected)
    whole[inner] *= 3
    queue.write_rect(buffer, (canvas * 3)[index], shape, origin, blocking=False)
    np.testing.assert_array_equal(download(queue, buffer, np.int16), whole.ravel())


def test_strides_that_no_pitch_describes(queue):
    buffer, host = pc.Buffer(queue.context, 64), np.zeros((4, 4), np.int32)
    for bad in (host.T, host[::-1], host[:, ::2], np.broadcast_to(host[0], (4, 4))):
        refused(ValueError, "strides", lambda: queue.write_rect(buffer, bad, (4, 4)))  # noqa: B023
    host.flags.writeable = False
    refused(ValueError, "read-only", lambda: queue.read_rect(buffer, host[1:, 1:], (4, 4)))
