"""The device, context and queue that are used when none is named."""

import os

from pycompute import cl
from pycompute.errors import Error, Status, public
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.building import disk_cache
from pycompute.opencl.context import Context
from pycompute.opencl.device import TYPES, Device, devices
from pycompute.opencl.program import Program
from pycompute.opencl.queue import Queue

_INSTALL = (
    "Install your GPU's OpenCL driver, or a CPU driver: the `cpu` extra (`pip install '.[cpu]'`) on x86-64, "
    "or PoCL (`apt install pocl-opencl-icd ocl-icd-libopencl1`, or conda-forge's `pocl`). "
    "`python -m pycompute doctor` tries each driver."
)
_TRIAL = "kernel void trial(global int *x) { x[get_global_id(0)] = 1; }"

_choosing = new_lock()
_queue: Queue | None = None


@public
def default_queue() -> Queue:
    """The queue of calls that name none. The first call chooses the device, as `default_device` says."""
    global _queue
    with _choosing:
        if _queue is None or not (_queue._ptr and _queue.context._ptr and _queue.device._ptr):
            _queue = Queue(_choose_context())
        return _queue


@public
def default_context() -> Context:
    """The default queue's context."""
    return default_queue().context._clone()


@public
def default_device() -> Device:
    """The default queue's device.

    `PYCOMPUTE_DEVICE` picks it: "gpu", "cpu", or part of a device's or platform's name. Otherwise it is the
    best GPU, else a CPU, whose driver can compile. With none, the error says what to install.
    """
    return default_queue().device._clone()


@public
def set_default_queue(queue: Queue | None) -> None:
    """Make `queue` the default of the whole process. None has the next use choose a device afresh."""
    global _queue
    if queue is not None:
        queue = Queue._coerce(queue)
        if not queue._ptr:
            raise queue._released()
    with _choosing:
        _queue = queue


def _choose_context() -> Context:
    found = devices()
    if not found:
        tried = "".join(
            f"\n  {path}: {why or 'it has no device'}" for path, why in cl._load_drivers().items()
        )
        raise Error(f"no OpenCL device was found. {_INSTALL} Tried:{tried}", Status.DEVICE_NOT_FOUND)
    wanted = os.environ.get("PYCOMPUTE_DEVICE", "").strip().lower()
    candidates = devices(type=wanted) if wanted in TYPES else devices(name=wanted)
    if not candidates:
        listed = "".join(f"\n  {device._summary()}" for device in found)
        raise Error(
            f"PYCOMPUTE_DEVICE={wanted} matches none of these devices:{listed}", Status.DEVICE_NOT_FOUND
        )

    problems = ""
    for device in sorted(candidates, key=_merit, reverse=True):
        try:
            context = Context(device)
            if not wanted or len(candidates) > 1:
                _try_compiler(context, device)
            return context
        except Error as error:
            problems += f"\n  {device._summary()}: {error}"
    raise Error(f"no OpenCL device works. {_INSTALL} Tried:{problems}", Status.DEVICE_NOT_AVAILABLE)


def _merit(device: Device) -> tuple[int, ...]:
    gpu = bool(device.type & TYPES["gpu"])
    discrete = gpu and not device.host_unified_memory
    # CPU devices share one clock. PoCL warns on stderr when it cannot read it, as on Arm without cpufreq.
    clock = 1 if device._is_cpu else device.max_clock_frequency
    quirks, speed = device._quirks, device.max_compute_units * clock
    return not quirks.cuts_loops_short, gpu, discrete, device._is_cpu, quirks.builds_quickly, speed


def _try_compiler(context: Context, device: Device) -> None:
    """Some drivers list a device and then fail every build. An empty cache entry remembers a success."""
    key = disk_cache.key_of(_TRIAL, device._identity)
    if disk_cache.load(key) is None:
        Program(context, _TRIAL)._build("", None)
        disk_cache.store(key, b"")
