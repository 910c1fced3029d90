"""Discovery, defaults, capabilities and contexts of several devices."""

import importlib.metadata

import pytest

import pycompute as pc
from pycompute import cl
from pycompute.opencl import defaults
from pycompute.opencl.target import resolve_queue
from tests.opencl.support import SET, download, need, need_pocl, run


@pytest.fixture
def no_default(queue):
    pc.set_default_queue(None)
    yield
    pc.set_default_queue(queue)


def test_devices_are_filtered_by_type_and_name(device):
    assert pc.devices() == [d for platform in pc.platforms() for d in platform.devices]
    assert device in pc.devices(name=device.name.swapcase()[1:])
    assert device in pc.devices(device.type, device.platform.name.upper())
    assert pc.devices("CPU") == [d for d in pc.devices() if d.type & cl.CL_DEVICE_TYPE_CPU]
    assert pc.devices(name="no such device") == []
    with pytest.raises(ValueError, match="'gpu', 'cpu'"):
        pc.devices("fast")


def test_the_variable_picks_the_default(no_default, monkeypatch):
    for platform in pc.platforms():
        if platform.devices:
            monkeypatch.setenv("PYCOMPUTE_DEVICE", platform.name.swapcase())
            pc.set_default_queue(None)
            assert pc.default_device().platform == platform
            assert pc.default_context().devices == [pc.default_queue().device]


def test_no_match_lists_the_devices(no_default, monkeypatch, device):
    monkeypatch.setenv("PYCOMPUTE_DEVICE", "abacus")
    with pytest.raises(pc.Error, match="abacus") as caught:
        pc.default_queue()
    assert device.name in str(caught.value)
    assert caught.value.code == pc.Status.DEVICE_NOT_FOUND


def test_a_gpu_comes_first_and_then_intels_driver(no_default, monkeypatch):
    monkeypatch.delenv("PYCOMPUTE_DEVICE", raising=False)
    intel = [device for device in pc.devices("cpu") if device.platform.name.startswith("Intel")]
    assert pc.default_device() in (pc.devices("gpu") or intel or pc.devices())


@pytest.mark.filterwarnings("ignore")
def test_a_driver_that_cannot_compile_is_skipped(no_default, monkeypatch):
    monkeypatch.delenv("PYCOMPUTE_DEVICE", raising=False)
    monkeypatch.setattr(defaults, "_TRIAL", "not OpenCL C")
    with pytest.raises(pc.Error, match=r"no OpenCL device works.*\[cpu\]") as caught:
        pc.default_device()
    assert all(device.name in str(caught.value) for device in pc.devices())


def test_releasing_a_default_breaks_nothing(no_default):
    pc.default_context().release()
    pc.default_device().release()
    first = pc.default_queue()
    first.finish()
    first.release()
    assert pc.asvector([3, 4]).to_numpy().tolist() == [3, 4]


def test_with_no_device_the_error_says_what_to_install(tmp_path):
    script = """
        pc.cl._LOADER = "missing"
        try:
            pc.default_queue()
        except pc.Error as error:
            print(pc.platforms(), error.code.name, error)
    """
    message = run(script, OCL_ICD_VENDORS=tmp_path)
    assert message.startswith("[] DEVICE_NOT_FOUND")
    assert "[cpu]" in message
    assert "pocl" in message


USE_THE_DEFAULT = f"""
queue = pc.default_queue()
buffer, result = pc.Buffer(queue.context, 4), np.zeros(1, np.int32)
pc.Program(queue.context, {SET!r}).build().kernel("set")(queue, 1, None, buffer, 7)
queue.read(buffer, result)
print(result[0], len(pc.platforms()), queue.device.platform.name)
"""


def test_the_cpu_extra_needs_no_loader():
    try:
        importlib.metadata.version("intel-opencl-rt")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("needs the cpu extra")
    script = "pc.cl._LOADER, pc.cl._NVIDIA = 'missing', []" + USE_THE_DEFAULT
    assert run(script, PYCOMPUTE_DEVICE=None, OCL_ICD_VENDORS=None) == "7 1 Intel(R) OpenCL"


@pytest.mark.parametrize("loader", ["'missing'", "pc.cl._LOADER"])
def test_an_unregistered_driver_is_opened_directly_and_listed_once(loader):
    """PoCL stands in for NVIDIA's library."""
    need_pocl()
    script = f"pc.cl._LOADER, pc.cl._NVIDIA = {loader}, ['missing.so', 'libpocl.so.2']\n"
    script += (
        "pc.cl._open_unregistered = lambda name, paths, real=pc.cl._open_unregistered: real(b'', paths)\n"
    )
    script += USE_THE_DEFAULT + "print(len(pc.devices(name='portable')))"
    result, count = run(
        script, PYCOMPUTE_DEVICE="portable", OCL_ICD_VENDORS=None, POCL_DEVICES=None
    ).splitlines()
    assert (result[0], count) == ("7", "1")


def test_capabilities(device):
    assert device.supports("fp64") == ("cl_khr_fp64" in device.extensions.split())
    assert device.supports(device.extensions.split()[0]) is True
    assert device.supports("cl_khr_nothing") is False
    for capability in pc.Device.supports.__doc__.split('"')[3::2]:
        assert isinstance(device.supports(capability), bool)
    with pytest.raises(ValueError, match="fp64"):
        device.supports("double")
    assert (device._nvidia_capability >= 30) == ("NVIDIA" in device.platform.name)


def test_a_context_needs_devices_of_one_platform(device, context, stranger):
    assert pc.Context([device, device]).devices == [device]
    with pytest.raises(ValueError, match="one or more devices"):
        pc.Context([])
    with pytest.raises(TypeError, match="expected a Device"):
        pc.Context("gpu")
    if stranger.device != device:
        with pytest.raises(ValueError, match="one platform"):
            pc.Context([device, stranger.device])
        with pytest.raises(ValueError, match="is not in"):
            pc.Queue(context, stranger.device)


def test_sub_devices_share_a_context(device):
    need(device, "sub_devices")
    parts = device.partition(1)[:2]
    assert [part.max_compute_units for part in parts] == [1, 1]
    assert (parts[0].parent_device, device.parent_device) == (device, None)
    assert len(device.partition([1, 1])) == 2
    with pytest.raises(ValueError, match="cannot split"):
        device.partition(device.max_compute_units + 1)

    context = pc.Context(parts)
    kernel, buffer = pc.Program(context, SET).build().kernel("set"), pc.Buffer(context, 16)
    first, second = (pc.Queue(context, part) for part in parts)
    assert (first.device, second.device) == tuple(parts)
    event = kernel(first, 4, None, buffer, 1)
    first.flush()
    kernel(second, 2, None, buffer, 2, wait_for=event)
    assert download(second, buffer).tolist() == [2, 2, 1, 1]


def test_two_devices_each_build_and_cache_for_themselves(tmp_path):
    need_pocl()
    script = f"""
        from pycompute.opencl.enqueue.library_kernel import LibraryKernel, build_library
        from tests.opencl.support import launch
        both = pc.devices(name="portable")
        for attempt in range(2):
            context = pc.Context(both)
            buffer, result = pc.Buffer(context, 4), np.zeros(1, np.int32)
            kernel = pc.Program(context, {SET!r}).build().kernel("set")
            for number, device in enumerate(both[::-1]):
                queue = pc.Queue(context, device)
                kernel(queue, 1, None, buffer, 10 + number)
                queue.read(buffer, result)
                print(result[0], end=" ")
                launcher = LibraryKernel(build_library(queue, {SET!r}, ""), "set", "Pi")
                launch(launcher, queue, 1, 0, (buffer.int_ptr, number), None)
                queue.read(buffer, result)
                print(result[0], end=" ")
        print(pc.cache.stats().builds)
    """
    assert run(script, POCL_DEVICES="pthread pthread", PYCOMPUTE_CACHE_DIR=tmp_path) == "10 0 11 1 " * 2 + "2"


def test_a_target_always_gives_the_same_queue(queue, context, device, fresh_queue, stranger):
    assert all(resolve_queue(on) is queue for on in (None, queue, context, device))
    other = resolve_queue(fresh_queue.context)
    assert other.context == fresh_queue.context
    assert resolve_queue(pc.Context.from_int_ptr(other.context.int_ptr)) is other
    assert other._state is fresh_queue._state is not queue._state
    assert resolve_queue(stranger.device) is resolve_queue(stranger.device)
    with pytest.raises(TypeError, match="Queue, Context or Device"):
        resolve_queue("gpu")
