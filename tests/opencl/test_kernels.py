"""Launches of a user's kernels, called and bound."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pycompute as pc
from tests.opencl.support import SET, download, held, need, upload

INTEGERS = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
}
SOURCE = """
#define ECHO(T) kernel void echo_##T(global T *out, T value) { *out = value; }
typedef float real;
typedef struct { char tag; int count; } Pair;
ECHO(char) ECHO(uchar) ECHO(short) ECHO(ushort) ECHO(int) ECHO(uint) ECHO(long) ECHO(ulong)
ECHO(float) ECHO(float2) ECHO(int3) ECHO(real) ECHO(Pair)
kernel void ids(global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[(z * 4 + y) * 4 + x] = get_local_size(0);
}
kernel void add(global int *out, global const int *in, int a, int b) {
    size_t i = get_global_id(0);
    out[i] = (in ? in[i] : -1) + a + 2 * b;
}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void flip(global int *x, local int *spare) {
    spare[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = spare[3 - get_local_id(0)];
}
"""


@pytest.fixture(scope="module")
def program(context):
    return pc.Program(context, SOURCE).build()


@pytest.fixture(params=["checked", "quick", "bound"])
def launch(request, queue):
    """Each way that arguments reach a kernel: checked in Python, checked in C, and bound."""

    def call(kernel, size, group, *args):
        if request.param == "bound":
            return kernel.bind(queue, size, group, *[pc.ARG] * len(args))(*args)
        if request.param == "checked":
            return kernel._call(queue, size, group, *args)
        assert kernel._parameters is not None  # as after a first call
        return kernel(queue, size, group, *args)

    return call


@pytest.mark.parametrize("name", INTEGERS)
def test_integers_convert_up_to_their_limits(program, queue, launch, name):
    kernel, dtype, limits = program.kernel(f"echo_{name}"), INTEGERS[name], np.iinfo(INTEGERS[name])
    out = pc.Buffer(queue.context, limits.bits // 8)
    for value in (limits.min, limits.max, np.int64(100), True, np.True_):
        launch(kernel, 1, None, out, value)
        assert download(queue, out, dtype)[0] == value
    for value in (limits.min - 1, limits.max + 1, 1 << 64, -(1 << 64)):
        with pytest.raises(ValueError, match=f"argument 2.*does not fit {name}"):
            launch(kernel, 1, None, out, value)
    for value in (1.0, np.float32(1), "1", None, out, np.ones(1, dtype)):
        with pytest.raises(TypeError, match="expected an integer"):
            launch(kernel, 1, None, out, value)


@pytest.mark.parametrize("name", ["float", "real"])
def test_floats_convert(program, queue, launch, name):
    kernel, out = program.kernel(f"echo_{name}"), pc.Buffer(queue.context, 4)
    for value in (0.1, 3, np.float64(0.1), np.float16(2), np.int8(-1), -0.0, float("inf"), float("nan")):
        launch(kernel, 1, None, out, value)
        assert download(queue, out, np.float32).tobytes() == np.float32(value).tobytes()
    for value in (1e39, 10**400):
        with pytest.raises(ValueError, match="does not fit"):
            launch(kernel, 1, None, out, value)
    for value in (1j, np.complex64(1j), np.ones(1), "1"):
        with pytest.raises(TypeError, match="expected a number"):
            launch(kernel, 1, None, out, value)


def test_vectors_and_structs_by_value(program, queue, launch):
    out = pc.Buffer(queue.context, 16)
    for value in ((1, 2), 1 + 2j, np.float64([1, 2]), np.array((1, 2), pc.types.float2)[()]):
        queue.fill(out, 0)
        launch(program.kernel("echo_float2"), 1, None, out, value)
        assert download(queue, out, np.float32)[:2].tolist() == [1, 2]
    launch(program.kernel("echo_int3"), 1, None, out, [1, 2, 3])
    assert download(queue, out)[:3].tolist() == [1, 2, 3]
    with pytest.raises(TypeError, match="3 numbers"):
        launch(program.kernel("echo_int3"), 1, None, out, (1, 2))

    pair = np.dtype("i1,i4", align=True)
    launch(program.kernel("echo_Pair"), 1, None, out, np.array((1, 2), pair)[()])
    assert download(queue, out, pair)[0].tolist() == (1, 2)
    with pytest.raises(TypeError, match="expected 8 bytes, not 5"):
        launch(program.kernel("echo_Pair"), 1, None, out, np.zeros(1, "i1,i4")[0])


def test_sizes(program, queue, launch):
    kernel = program.kernel("ids")
    for size, group in [
        (4, 2),
        ((4,), [2]),
        (np.int64(4), (2,)),
        ((4, 3), (2, 1)),
        ((2, 3, 4), (2, 1, 1)),
        (0, 2),
    ]:
        out, expected = upload(queue, np.zeros(64, np.int32)), np.zeros((4, 4, 4), np.int32)
        launch(kernel, size, group, out)
        x, y, z = [*np.atleast_1d(size), 1, 1][:3]
        expected[:z, :y, :x] = 2
        np.testing.assert_array_equal(download(queue, out), expected.ravel())
    for size, group in [
        (-1, None),
        (4, 0),
        ((4, 4), 2),
        ((), None),
        ((1,) * 4, None),
        (1 << 63, None),
        (4, 3),
    ]:
        with pytest.raises(ValueError, match="size"):
            launch(kernel, size, group, out)
    with pytest.raises(TypeError, match="integer"):
        launch(kernel, 4.0, None, out)


def test_a_kernel_with_no_parameters(queue, launch):
    program = pc.Program(queue.context, "kernel void nothing(void) {}" + SET).build()
    out = pc.Buffer(queue.context, 4)
    launch(program.kernel("nothing"), 1, None)
    launch(program.kernel("set"), 1, None, out, 3)
    assert download(queue, out).tolist() == [3]


def test_a_global_offset(set_kernel, queue):
    out = upload(queue, np.zeros(4, np.int32))
    set_kernel(queue, 2, None, out, 1, global_offset=1)
    set_kernel.bind(queue, 1, None, out, pc.ARG, global_offset=(3,))(2)
    assert download(queue, out).tolist() == [0, 1, 1, 2]


def test_pointers(program, queue, launch, stranger):
    kernel, out, gone = program.kernel("add"), pc.Buffer(queue.context, 8), pc.Buffer(queue.context, 8)
    gone.release()
    launch(kernel, 2, None, out, None, 0, 0)
    assert download(queue, out).tolist() == [-1, -1]
    step = queue.device.mem_base_addr_align // 32
    vector = pc.asvector(np.arange(2 * step, dtype=np.int32))
    launch(kernel, 2, None, out, vector[step:], 0, 0)
    for kind, message, value in [
        (ValueError, "released", gone),
        (ValueError, "another context", pc.Buffer(stranger.context, 8)),
        (ValueError, "multiple of", vector[1:]),
        (ValueError, "", vector[::2]),
        (TypeError, "float32", vector.view(np.float32)),
        (TypeError, "upload host data", np.zeros(2, np.int32)),
        (TypeError, "not int", out.int_ptr),
        (TypeError, "not Queue", queue),
    ]:
        with pytest.raises(kind, match=rf"argument 2 \(int \*in\) of kernel 'add'.*{message}"):
            launch(kernel, 2, None, out, value, 0, 0)
    assert download(queue, out).tolist() == [step, step + 1]


def test_elements_may_be_grouped_in_another_way(program, queue):
    vector = pc.asvector(np.zeros(1, np.complex64))
    program.kernel("echo_float2")(queue, 1, None, vector, (1, 2))
    program.kernel("echo_real")(queue, 1, None, vector, 3)
    assert vector.to_numpy()[0] == 3 + 2j


def test_local_memory(program, queue, launch):
    kernel, data = program.kernel("flip"), upload(queue, np.arange(4, dtype=np.int32))
    launch(kernel, 4, 4, data, pc.LocalMemory(16))
    assert download(queue, data).tolist() == [3, 2, 1, 0]
    with pytest.raises(TypeError, match="LocalMemory"):
        launch(kernel, 4, 4, data, 16)
    with pytest.raises(ValueError, match="bytes of local memory"):
        launch(kernel, 4, 4, data, pc.LocalMemory(1 << 40))


def test_a_kernels_own_local_memory_counts(queue):
    """PoCL would end the process."""
    if not queue.device._is_cpu:
        pytest.skip("a GPU's driver checks this itself")
    room = queue.device.local_mem_size
    body = "local char own[{}]; own[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[1] = own[x[2]];"
    source = f"""
    kernel void most(global char *x, local char *more) {{ {body.format(room * 3 // 4)} }}
    kernel void too_much(global char *x) {{ {body.format(room * 2)} }}"""
    program, data = pc.Program(queue.context, source).build(), upload(queue, np.zeros(4, np.int8))
    most, too_much = program.kernel("most"), program.kernel("too_much")
    for _ in range(2):  # the second call of a kernel takes another path
        most(queue, 1, 1, data, pc.LocalMemory(room // 8))
        with pytest.raises(ValueError, match="bytes of local memory"):
            most(queue, 1, 1, data, pc.LocalMemory(room // 2))
        with pytest.raises(ValueError, match="bytes of local memory"):
            too_much(queue, 1, 1, data)
    assert download(queue, data, np.int8).tolist() == [0, 1, 0, 0]


def test_two_slices_of_a_vector_are_two_sub_buffers(queue):
    """OpenCL leaves a write undefined if one is the whole buffer."""
    source = "kernel void move(global int *to, global const int *x) { to[0] = x[0]; }"
    kernel, half = pc.Program(queue.context, source).build().kernel("move"), queue.device.mem_base_addr_align
    x = pc.arange(2 * half, dtype=np.int32)
    kernel(queue, 1, None, x[:half], x[half:])
    assert x[0] == half
    step = kernel.bind(queue, 1, None, x[:half], x[half:])
    assert [argument.source.nbytes for argument in step._fixed] == [4 * half] * 2


def test_misuse(program, queue, stranger):
    kernel, out = program.kernel("echo_int"), pc.Buffer(queue.context, 4)
    old_event, old_queue = kernel(queue, 1, None, out, 1), pc.Queue(queue.context)
    old_event.release()
    old_queue.release()
    for kind, message, case in [
        (TypeError, r"echo_int\(int \*out, int value\) takes 2", lambda: kernel(queue, 1, None, out)),
        (TypeError, "takes 2 arguments", lambda: kernel(queue, 1, None, out, 2, 3)),
        (TypeError, "expected a Queue", lambda: kernel(out, 1, None, out, 2)),
        (TypeError, "missing", lambda: kernel(queue)),
        (TypeError, "colour", lambda: kernel(queue, 1, None, out, 2, colour=1)),
        (ValueError, "another context", lambda: kernel(stranger, 1, None, out, 2)),
        (ValueError, "released", lambda: kernel(old_queue, 1, None, out, 2)),
        (ValueError, "released", lambda: kernel(queue, 1, None, out, 2, wait_for=[old_event])),
        (ValueError, "one live context", lambda: kernel(queue, 1, None, out, 2, wait_for=stranger.marker())),
        (ValueError, "no kernel 'echo'.*echo_int", lambda: program.kernel("echo")),
        (ValueError, "released", lambda: kernel.release() or kernel(queue, 1, None, out, 2)),
    ]:
        with pytest.raises(kind, match=message):
            case()
    assert download(queue, out).tolist() == [1]


def test_launches_obey_the_policy(set_kernel, queue):
    out = pc.Buffer(queue.context, 16)
    set_kernel(queue, 4, None, out, 1)
    with pc.error_policy("code"):
        assert pc.status(set_kernel(queue, 4, 3, out, 1)) == pc.Status.INVALID_WORK_GROUP_SIZE
        assert pc.status(set_kernel.bind(queue, 4, 3, out, 1)()) == pc.Status.INVALID_WORK_GROUP_SIZE
        assert pc.status(set_kernel.bind(queue, 4, None, out, pc.ARG)(0.5)) == pc.Status.INVALID_ARG_VALUE
        failed = pc.Buffer(queue.context, 1 << 60)
        assert set_kernel(queue, 4, None, failed, 1).code == pc.Status.MEM_OBJECT_ALLOCATION_FAILURE


def test_a_launch_waits(set_kernel, queue):
    out = pc.Buffer(queue.context, 4)
    set_kernel(queue, 1, None, out, 1).wait()
    for form in (lambda e: e, lambda e: [e], lambda e: (e,), lambda e: iter([None, e])):
        gate = pc.UserEvent(queue.context)
        event = set_kernel(queue, 1, None, out, 1, wait_for=form(gate))
        queue.flush()
        early = event.done
        gate.complete()
        event.wait()
        assert not early


def test_a_kernel_without_argument_info_needs_numpy_scalars(program, queue):
    kernel, out = program.kernel("add"), pc.Buffer(queue.context, 4)
    kernel._parameters = [None] * 4
    kernel(queue, 1, None, out, None, np.int32(1), np.int32(2))
    assert download(queue, out).tolist() == [4]
    with pytest.raises(TypeError, match="NumPy scalar"):
        kernel(queue, 1, None, out, None, 1, 2)


def test_kernel_figures(program, device):
    kernel = program.kernel("flip")
    assert (kernel.function_name, kernel.num_args, kernel.program) == ("flip", 2, program)
    assert kernel.compile_work_group_size() == (4, 1, 1)
    assert 4 <= kernel.work_group_size(device) <= device.max_work_group_size
    assert kernel.preferred_work_group_size_multiple() > 0
    assert min(kernel.local_mem_size(), kernel.private_mem_size()) >= 0


def test_a_bound_launch_stands_alone(program, queue):
    kernel, out = program.kernel("add"), pc.Buffer(queue.context, 8)
    source = upload(queue, np.int32([100, 200]))
    step = kernel.bind(queue, 2, None, out, source, pc.ARG, pc.ARG)
    kernel(queue, 2, None, source, source, 1, 0)
    source.release()
    kernel.release()
    assert step(1, 10) is None
    assert download(queue, out).tolist() == [122, 222]
    with pytest.raises(TypeError, match="takes 2 values"):
        step(1)
    step.release()
    with pytest.raises(ValueError, match="released"):
        step(1, 2)


def test_a_bound_launch_keeps_host_memory_and_vectors(set_kernel, queue):
    array = np.zeros(64, np.int32)
    alive = weakref.ref(array)
    step = set_kernel.bind(queue, 64, None, pc.Buffer(queue.context, 256, host=array), 1)
    del array
    with held(queue):
        step()
        del step
        assert alive() is not None
    queue.finish()
    assert alive() is None

    step = set_kernel.bind(queue, 64, None, pc.empty(64, np.int32), 1)
    other = pc.asvector(np.zeros(64, np.int32))
    step()
    assert not other.to_numpy().any()


def test_a_vector_argument_orders_itself(set_kernel, queue):
    other, vector = pc.Queue(queue.context), pc.asvector(np.zeros(4, np.int32))
    with held(other):
        set_kernel(other, 4, None, vector, 1).release()
        event = set_kernel(queue, 2, None, vector, 2)
        queue.flush()
        assert not event.done
    assert vector.to_numpy().tolist() == [2, 2, 1, 1]


def test_threads_share_one_kernel(set_kernel, context):
    def fill_and_sum(number):
        queue, buffer = pc.Queue(context), pc.Buffer(context, 256)
        sums = []
        for turn in range(200):
            set_kernel(queue, 64, None, buffer, 1000 * number + turn)
            sums.append(download(queue, buffer).sum())
        return sums == [64 * (1000 * number + turn) for turn in range(200)]

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(fill_and_sum, range(8)))


def test_pipes(queue, context):
    need(queue.device, "pipes")
    source = """
        kernel void put(write_only pipe int p, int value) { write_pipe(p, &value); }
        kernel void take(read_only pipe int p, global int *out) { read_pipe(p, out); }"""
    program = pc.Program(context, source).build("-cl-std=CL2.0")
    pipe, out = pc.Pipe(context, 4, 8), pc.Buffer(context, 4)
    assert (pipe.packet_size, pipe.max_packets) == (4, 8)
    program.kernel("put")(queue, 1, None, pipe, 42)
    program.kernel("take")(queue, 1, None, pipe, out)
    assert download(queue, out).tolist() == [42]
