"""OpenCL 1.1 and 1.2 devices get the older call, and UnsupportedError where there is none."""

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

SCALE = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }"


@pytest.mark.parametrize(("version", "platform_too"), [("1.1", False), ("1.2", True)])
def test_old_device(on_shim, version, platform_too):
    on_shim(old_device, version, platform_too)


def old_device(shim, version, platform_too):
    shim.report_version(version, platform_too=platform_too)
    context = pc.Context(pc.devices()[0])
    with shim.recording() as calls:
        queue = pc.Queue(context, profiling=True)
    assert "clCreateCommandQueue" in calls
    assert queue.properties & pc.cl.CL_QUEUE_PROFILING_ENABLE

    for check in (markers_and_barriers, fills, images_and_samplers, kernels, the_rest_is_unsupported):
        check(shim, queue, version == "1.1")
    data = np.random.default_rng(1).integers(0, 1 << 32, 100_001, np.uint32)
    assert_same(pc.sort(pc.asvector(data, on=queue)), np.sort(data))

    with shim.recording() as calls:
        code = pc.cl.clSetDefaultDeviceCommandQueue(
            context.native_handle, queue.device.native_handle, queue.native_handle
        )
    assert code == pc.Status.INVALID_OPERATION
    assert not (platform_too and calls), "a call beyond an old driver's table must not be made"


def markers_and_barriers(shim, queue, oldest):
    for method, name in ((queue.marker, "clEnqueueMarker"), (queue.barrier, "clEnqueueBarrier")):
        gate = pc.UserEvent(queue.context)
        with shim.recording() as calls:
            event = method(wait_for=gate)
        assert (name if oldest else name + "WithWaitList") in calls
        queue.flush()
        assert not event.done
        gate.complete()
        event.wait()


def fills(shim, queue, oldest):
    host = np.zeros(100_000, np.uint32)
    buffer = pc.Buffer(queue.context, host.nbytes)
    queue.write(buffer, host)
    with shim.recording() as calls:
        queue.fill(buffer, np.uint32(7), 4, host.nbytes - 8)
    assert ("clEnqueueFillBuffer" in calls) is not oldest
    queue.migrate(buffer)
    queue.read(buffer, host)
    assert_same(host, np.uint32([0, *[7] * 99_998, 0]))


def images_and_samplers(shim, queue, oldest):
    if not queue.device.supports("images"):
        return
    for shape, old_call in (((3, 5), "clCreateImage2D"), ((2, 3, 5), "clCreateImage3D")):
        pixels = np.arange(np.prod(shape) * 4, dtype=np.float32).reshape(*shape, 4)
        with shim.recording() as calls:
            image = pc.Image(queue.context, (np.float32, 4), shape, host=pixels)
        assert (old_call if oldest else "clCreateImage") in calls
        queue.fill_image(image, (1, 2, 3, 4), (1,) * len(shape))
        pixels[(slice(1, None),) * len(shape)] = 1, 2, 3, 4
        found = np.empty_like(pixels)
        queue.read_image(image, found)
        assert_same(found, pixels)
    if oldest:
        with pytest.raises(pc.UnsupportedError, match="one-dimensional"):
            pc.Image(queue.context, (np.float32, 4), 5)

    with shim.recording() as calls:
        sampler = pc.Sampler(queue.context, True, "repeat", "linear")
    assert "clCreateSampler" in calls
    assert (sampler.addressing_mode, sampler.filter_mode) == (pc.cl.CL_ADDRESS_REPEAT, pc.cl.CL_FILTER_LINEAR)


def kernels(shim, queue, oldest):
    scale = pc.Program(queue.context, SCALE).build().kernel("scale")
    x = pc.asvector(np.float32([1, 2]), on=queue)
    if oldest:  # there is no argument info
        with pytest.raises(TypeError, match="NumPy scalar"):
            scale(queue, 2, None, x, 3)
    factor = np.float32(3) if oldest else 3
    scale(queue, 2, None, x, factor)
    scale(queue, 0, None, x, factor).wait()
    scale.bind(queue, 2, None, x, pc.ARG)(factor)
    scale.bind(queue, 0, None, x, factor)()
    assert_same(x, np.float32([9, 18]))


def the_rest_is_unsupported(shim, queue, oldest):
    context, device = queue.context, queue.device
    lacking = {
        "svm": lambda: pc.SVM(context, 4),
        "fine_svm": lambda: pc.SVM(context, 4, fine_grained=True),
        "pipes": lambda: pc.Pipe(context, 4, 4),
        "spirv": lambda: pc.Program.from_il(context, b"\x03\x02\x23\x07" + bytes(16)),
    }
    if oldest:
        lacking["sub_devices"] = lambda: device.partition(1)
        lacking["linker"] = pc.Program(context, SCALE).compile
    for capability, use in lacking.items():
        assert not device.supports(capability)
        with pytest.raises(pc.UnsupportedError, match=capability):
            use()
    assert device.parent_device is None
