"""Images, samplers and rectangular transfers."""

import numpy as np
import pytest

import pycompute as pc
from pycompute import cl
from tests.opencl.support import download, need, upload

SHAPES = [(9,), (5, 7), (4, 5, 6)]


def inner(shape):
    """The origin, shape and index of a box that touches no edge."""
    return (1,) * len(shape), tuple(size - 2 for size in shape), (slice(1, -1),) * len(shape)


@pytest.fixture
def images(device):
    need(device, "images")


def pixels_of(queue, image):
    array = np.empty(image.shape, image.dtype)
    queue.read_image(image, array)
    return array


@pytest.mark.parametrize("shape", SHAPES)
def test_rectangles_of_buffers(queue, rng, shape):
    origin, box, index = inner(shape)
    whole = rng.integers(0, 999, shape, np.int16)
    buffer, part = upload(queue, whole), np.empty(box, np.int16)
    assert queue.read_rect(buffer, part, shape, origin).done
    np.testing.assert_array_equal(part, whole[index])

    whole[index] = -part
    queue.write_rect(buffer, -part, shape, origin, blocking=False)
    np.testing.assert_array_equal(download(queue, buffer, np.int16), whole.ravel())

    packed = pc.asvector(np.zeros(part.size + 1, np.int16))
    queue.copy_rect(
        buffer, packed[1:], box, np.int16, source_shape=shape, target_shape=box, source_origin=origin
    )
    assert packed.to_numpy().tolist() == [0, *(-part).ravel()]

    for bad in (
        {"origin": (3,) * len(shape)},
        {"origin": (0,) * 4},
        {"buffer_shape": tuple(2 * s for s in shape)},
    ):
        with pytest.raises(ValueError, match="out of bounds"):
            queue.read_rect(buffer, part, **{"buffer_shape": shape, **bad})


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("pixel", [np.float32, (np.uint8, 4)])
def test_regions_of_images(images, queue, rng, shape, pixel):
    origin, box, index = inner(shape)
    expected = np.empty(shape, pixel)
    expected[...] = rng.integers(0, 200, expected.shape)
    image = pc.Image(queue.context, pixel, shape, host=expected)
    assert (image.shape, image.dtype) == (shape, np.dtype(pixel))

    part = np.empty(box, pixel)
    queue.read_image(image, part, origin, box)
    np.testing.assert_array_equal(part, expected[index])
    queue.fill_image(image, 201, origin, box)
    expected[index] = 201
    np.testing.assert_array_equal(pixels_of(queue, image), expected)

    small, buffer = pc.Image(queue.context, pixel, box), pc.Buffer(queue.context, part.nbytes + 16)
    queue.write_image(small, part + 1)
    queue.copy_image(small, buffer, target_origin=16)
    queue.copy_image(buffer, image, box, source_origin=16, target_origin=origin)
    queue.copy_image(small, image, (1,) * len(shape))
    expected[index] = part + 1
    expected[(0,) * len(shape)] = part[(0,) * len(shape)] + 1
    np.testing.assert_array_equal(pixels_of(queue, image), expected)


def test_a_kernel_samples_an_image(images, queue, context, stranger):
    source = """
        kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, at, read_imagef(in, sampler, at + (int2)(1, 0)));
        }"""
    kernel = pc.Program(context, source).build().kernel("shift")
    data = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    image = pc.Image(context, (np.uint8, 4), (2, 3), host=data, access="r", normalized=True)
    out, sampler = pc.Image(context, pc.types.float4, (2, 3), access="w"), pc.Sampler(context)
    kernel(queue, (3, 2), None, image, sampler, out)
    np.testing.assert_allclose(pixels_of(queue, out), data[:, [1, 2, 2]] / 255, atol=1e-6)

    with pytest.raises(TypeError, match=r"argument 1.*Image"):
        kernel(queue, (3, 2), None, pc.Buffer(context, 24), sampler, out)
    with pytest.raises(ValueError, match="another context"):
        kernel(queue, (3, 2), None, image, pc.Sampler(stranger.context), out)


def test_samplers(images, context):
    sampler = pc.Sampler(context, True, "repeat", cl.CL_FILTER_LINEAR)
    assert sampler.normalized_coords is True
    assert (sampler.addressing_mode, sampler.filter_mode) == (cl.CL_ADDRESS_REPEAT, cl.CL_FILTER_LINEAR)
    with pytest.raises(ValueError, match="normalized_coords"):
        pc.Sampler(context, False, "repeat")


def test_bad_images(images, queue, context):
    image = pc.Image(context, np.float32, (2, 3))
    for pixel in (np.float64, (np.uint8, 3), "f4,i4", ">f4"):
        with pytest.raises(TypeError, match="a pixel has"):
            pc.Image(context, pixel, (2, 3))
    for shape in ((), (1, 1, 1, 1), (1, 1 << 30)):
        with pytest.raises(ValueError, match="one to three dimensions"):
            pc.Image(context, np.float32, shape)
    with pytest.raises(ValueError, match="with shape"):
        queue.read_image(image, np.empty((3, 2), np.float32))
    with pytest.raises(ValueError, match="do not match"):
        queue.read_image(image, np.empty((2, 3), np.uint8))
    with pytest.raises(ValueError, match="out of bounds"):
        queue.fill_image(image, 0, (1, 1), (2, 2))
    with pytest.raises(TypeError, match="differ in format"):
        queue.copy_image(image, pc.Image(context, np.int32, (2, 3)))
    with pytest.raises(TypeError, match="not of the class Buffer"):
        pc.Buffer.from_int_ptr(image.int_ptr)


def test_the_calls_of_opencl_1_1(images, device):
    """Drivers keep their old calls, so a device that claims 1.1 takes those paths for real."""
    context = pc.Context(device)
    context._devices[0]._version = (1, 1)
    queue = pc.Queue(context)
    queue.device._version = (1, 1)
    buffer = pc.Buffer(context, 24)
    queue.fill(buffer, np.int32(3))
    queue.migrate(buffer)
    queue.marker().wait()
    assert download(queue, buffer).tolist() == [3] * 6
    for shape in ((2, 3), (3, 1, 2)):
        image = pc.Image(context, np.int32, shape)
        queue.copy_image(buffer, image)
        assert pixels_of(queue, image).tolist() == np.full(shape, 3).tolist()
    assert pc.Sampler(context, filter_mode="linear").filter_mode == cl.CL_FILTER_LINEAR
    with pytest.raises(pc.UnsupportedError):
        pc.Image(context, np.int32, 4)
    with pytest.raises(pc.UnsupportedError, match="svm"):
        pc.SVM(context, 4)
