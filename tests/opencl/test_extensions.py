"""Properties, vendors' info keys, extensions' functions, and headers given as text."""

import numpy as np
import pytest

import pycompute as pc
from pycompute import cl
from pycompute.opencl.building.build_log import relocated, with_line_directive
from tests.opencl.support import download, need, refused, upload

UNKNOWN = 0x7ABC


def test_a_context_takes_properties(device):
    platform = device.platform
    for given in ({cl.CL_CONTEXT_PLATFORM: platform}, [(cl.CL_CONTEXT_PLATFORM, platform.native_handle)]):
        context = pc.Context(device, properties=given)
        assert context.properties[:2] == [cl.CL_CONTEXT_PLATFORM, platform.int_ptr]
    assert pc.asvector([1, 2], on=context).to_numpy().tolist() == [1, 2]
    refused(pc.UnsupportedError, "0x7abc", lambda: pc.Context(device, properties={UNKNOWN: 1}))
    refused(ValueError, "platform of", lambda: pc.Context(device, properties={cl.CL_CONTEXT_PLATFORM: 8}))


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        (3, TypeError),
        ([1, 2], TypeError),
        ({"a": 1}, TypeError),
        ({UNKNOWN: 1.5}, TypeError),
        ({0: 1}, ValueError),
        ({UNKNOWN: 1 << 64}, ValueError),
        ([(UNKNOWN, 1), (UNKNOWN, 2)], ValueError),
    ],
)
def test_malformed_properties(device, context, properties, kind):
    refused(kind, "propert", lambda: pc.Context(device, properties=properties))
    refused(kind, "propert", lambda: pc.Buffer(context, 4, properties=properties))


def test_memory_properties_reach_the_driver(device, context):
    assert pc.Buffer(context, 4, properties={}).nbytes == 4
    makers = [lambda given: pc.Buffer(context, 4, properties=given)]
    if device.supports("images"):
        makers.append(lambda given: pc.Image(context, (np.uint8, 4), (2, 2), properties=given))
    for make in makers:
        try:
            memory = make({UNKNOWN: 5})
        except pc.UnsupportedError as error:
            assert "propert" in str(error)
        else:  # Intel's driver ignores the key
            assert memory.get_info(cl.CL_MEM_PROPERTIES, list[np.uint64]) == [UNKNOWN, 5, 0]


def test_properties_of_an_extension_that_the_device_lacks(device, context):
    if device.supports("cl_khr_external_memory") or device.supports("cl_khr_gl_sharing"):
        pytest.skip("the device has them")
    refused(pc.UnsupportedError, "external", lambda: pc.Buffer(context, 4, properties={0x2051: [device]}))
    refused(pc.UnsupportedError, "gl_sharing", lambda: pc.Context(device, properties={0x2008: 0}))


def test_info_with_a_stated_type(device, context):
    units = device.max_compute_units
    assert device.get_info(cl.CL_DEVICE_MAX_COMPUTE_UNITS, int) == units
    assert device.get_info(cl.CL_DEVICE_MAX_COMPUTE_UNITS, np.uint32) == units
    assert device.get_info(cl.CL_DEVICE_AVAILABLE, bool) is True
    assert device.get_info(cl.CL_DEVICE_NAME, str) == device.name
    assert device.get_info(cl.CL_DEVICE_MAX_WORK_ITEM_SIZES, list[np.uint64]) == device.max_work_item_sizes
    refused(pc.UnsupportedError, "0x7abc", lambda: device.get_info(UNKNOWN, int))
    refused(ValueError, "give its type", lambda: device.get_info(UNKNOWN))
    refused(TypeError, "4 bytes", lambda: device.get_info(cl.CL_DEVICE_MAX_COMPUTE_UNITS, np.uint64))
    refused(TypeError, "integer", lambda: device.get_info("name", str))
    refused(TypeError, "size", lambda: device.get_info(cl.CL_DEVICE_NAME, list[int]))
    refused(ValueError, "32 bits", lambda: device.get_info(1 << 32, int))
    refused(ValueError, "binaries", lambda: pc.Program(context, " ").get_info(cl.CL_PROGRAM_BINARIES, bytes))
    if device.supports("images"):
        assert pc.Image(context, (np.uint8, 4), (2, 5)).get_info(cl.CL_IMAGE_WIDTH, int) == 5
    if device.supports("svm"):
        refused(pc.UnsupportedError, "SVM", lambda: pc.SVM(context, 4).get_info(cl.CL_MEM_SIZE, int))


def test_info_of_an_extension(device):
    need(device, "cl_khr_device_uuid")
    assert len(device.get_info(0x106A, bytes)) == 16


def test_a_command_buffer_through_extension_functions(device, queue):
    need(device, "cl_khr_command_buffer")
    find, ffi = device.platform.extension_function, cl.ffi
    create = find("clCreateCommandBufferKHR", "void *(cl_uint n, const cl_command_queue *, void *, cl_int *)")
    finalize = find("clFinalizeCommandBufferKHR", "cl_int(void *)")
    enqueue = find(
        "clEnqueueCommandBufferKHR", "cl_int(cl_uint, void *, void *, cl_uint, const cl_event *, cl_event *)"
    )
    release = find("clReleaseCommandBufferKHR", "cl_int (*)(void *)")
    code, event = ffi.new("cl_int *", -1), ffi.new("cl_event *")
    commands = create(1, [queue.native_handle], ffi.NULL, code)
    assert code[0] == cl.CL_SUCCESS
    assert enqueue(0, ffi.NULL, commands, 0, ffi.NULL, ffi.NULL) == cl.CL_INVALID_OPERATION
    assert finalize(commands) == enqueue(0, ffi.NULL, commands, 0, ffi.NULL, event) == cl.CL_SUCCESS
    pc.Event.from_int_ptr(int(ffi.cast("uintptr_t", event[0])), retain=False).wait()
    assert release(commands) == cl.CL_SUCCESS


def test_functions_that_cannot_be_had(device):
    find = device.platform.extension_function
    refused(pc.UnsupportedError, "clNothingKHR", lambda: find("clNothingKHR", "cl_int(void)"))
    if not any(each.supports("cl_khr_gl_sharing") for each in device.platform.devices):
        refused(pc.UnsupportedError, "GL", lambda: find("clGetGLContextInfoKHR", "cl_int(void)"))
    for signature in ("cl_int", "", "cl_int(cl_nothing)", "cl_int("):
        refused(ValueError, "signature", lambda: find("clNothingKHR", signature))  # noqa: B023
    refused(ValueError, "name", lambda: find("cl\0", "cl_int(void)"))
    refused(TypeError, "strings", lambda: find(None, "cl_int(void)"))


def test_headers_as_text_come_before_files(device, context, queue, tmp_path):
    need(device, "linker")
    (tmp_path / "a.h").write_text("#error the file was read")
    (tmp_path / "c.h").write_text("#define C 100")
    path = tmp_path / "main.cl"
    path.write_text('#include "a.h"\n#include "c.h"\nkernel void f(global int *x) { x[0] = A + B + C; }')
    headers = {"a.h": "#include <lib/b.h>\n#define A 1", "lib/b.h": pc.Program(context, "#define B 20")}
    compiled = pc.Program.from_file(context, path).compile(headers=headers)
    buffer = upload(queue, np.int32([0]))
    pc.Program.link(context, [compiled]).kernel("f")(queue, 1, None, buffer)
    assert download(queue, buffer).tolist() == [121]


def test_bad_headers(device, context):
    need(device, "linker")
    compile = pc.Program(context, '#include "a.h"').compile
    with pytest.raises(pc.BuildError, match=r"(?<!/)a\.h:2"):
        compile(headers=[("a.h", "\n#error here")])
    for name in ("../a.h", "/a.h", "", "a//b.h"):
        refused(ValueError, "relative", lambda: compile(headers={name: ""}))  # noqa: B023
    refused(ValueError, "cannot store", lambda: compile(headers={"a": "", "a/b.h": ""}))
    refused(TypeError, "string or a Program", lambda: compile(headers={"a.h": 1}))
    refused(TypeError, "dict", lambda: compile(headers="a.h"))


def test_a_log_that_ignores_line_directives_names_the_header():
    log = "In file included from <kernel>:2:\n/tmp/pycompute-headers-cfdsutk2/lib/a.h:3:2: error: here"
    source = with_line_directive('#include "lib/a.h"', "main.cl")
    assert relocated(log, source) == "In file included from main.cl:1:\nlib/a.h:2:2: error: here"
