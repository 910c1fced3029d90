"""From an OpenCL status code to an exception that says what to do."""

from pycompute.errors.codes import Status
from pycompute.errors.exceptions import (
    BuildError,
    Error,
    InvalidIndexError,
    InvalidTypeError,
    InvalidValueError,
    OutOfMemoryError,
    UnsupportedError,
)

_NO_DRIVER = "install a GPU driver, PoCL, or pycompute's `cpu` extra"
_OTHER_DEVICE = "choose another with PYCOMPUTE_DEVICE; `python -m pycompute devices` lists them"
_STALE = "was released, or its handle is not one of this driver's"

_ADVICE: dict[type[Error], dict[Status, str]] = {
    Error: {
        Status.DEVICE_NOT_FOUND: f"no device matches; {_NO_DRIVER}",
        Status.PLATFORM_NOT_FOUND_KHR: f"no OpenCL driver was found; {_NO_DRIVER}",
        Status.DEVICE_NOT_AVAILABLE: f"the device is busy or switched off; {_OTHER_DEVICE}",
        Status.OUT_OF_RESOURCES: (
            "the device ran out of registers or memory, or an earlier kernel went out of bounds; "
            "try a smaller work-group, and check the kernels' indices"
        ),
        Status.PROFILING_INFO_NOT_AVAILABLE: "make the queue with profiling=True, and wait for the event",
        Status.MAP_FAILURE: "the memory could not be mapped; map a smaller part, or read it instead",
        Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: (
            "a command that this one waits for has failed; check the status of the earlier events"
        ),
        Status.INVALID_PROGRAM_EXECUTABLE: "build the program for this queue's device first",
        Status.INVALID_OPERATION: "the device lacks this feature, or the object's state does not allow it",
    },
    OutOfMemoryError: {
        Status.MEM_OBJECT_ALLOCATION_FAILURE: "the device is out of memory; free some, or work in parts",
        Status.OUT_OF_HOST_MEMORY: "the driver is out of host memory; free some, or work in parts",
    },
    UnsupportedError: {
        Status.COMPILER_NOT_AVAILABLE: f"the device has no compiler; {_OTHER_DEVICE}",
        Status.LINKER_NOT_AVAILABLE: "the device has no linker; build the program in one step",
        Status.IMAGE_FORMAT_NOT_SUPPORTED: "the device lacks this image format; use one that it lists",
        Status.KERNEL_ARG_INFO_NOT_AVAILABLE: "build the program from source with -cl-kernel-arg-info",
        Status.DEVICE_PARTITION_FAILED: "the device cannot be split in this way; ask for fewer parts",
    },
    BuildError: {
        Status.BUILD_PROGRAM_FAILURE: "the program does not build; correct what its log reports",
        Status.COMPILE_PROGRAM_FAILURE: "the program does not compile; correct what its log reports",
        Status.LINK_PROGRAM_FAILURE: "the programs do not link; define each function exactly once",
        Status.INVALID_BUILD_OPTIONS: "the driver does not know one of the build options; check them",
        Status.INVALID_COMPILER_OPTIONS: "the driver does not know one of the compile options; check them",
        Status.INVALID_LINKER_OPTIONS: "the driver does not know one of the link options; check them",
        Status.INVALID_BINARY: "the binary is damaged or is for another device; build from source",
    },
    InvalidTypeError: {
        Status.INVALID_ARG_SIZE: "an argument's size is not that of the kernel's parameter; check its type",
        Status.INVALID_ARG_VALUE: "an argument does not suit the kernel's parameter; check its type",
        Status.INVALID_KERNEL_ARGS: "pass one argument for each of the kernel's parameters",
    },
    InvalidIndexError: {
        Status.INVALID_ARG_INDEX: "the kernel has fewer parameters; check the number of arguments",
    },
    InvalidValueError: {
        Status.MEM_COPY_OVERLAP: "the source and destination overlap; copy through another buffer",
        Status.IMAGE_FORMAT_MISMATCH: "give both images the same format",
        Status.MISALIGNED_SUB_BUFFER_OFFSET: "start the sub-buffer at a multiple of mem_base_addr_align bits",
        Status.INVALID_PLATFORM: f"the platform {_STALE}",
        Status.INVALID_DEVICE: "use a device that belongs to the context",
        Status.INVALID_CONTEXT: "use queues, memory, kernels and events of one live context",
        Status.INVALID_COMMAND_QUEUE: f"the queue {_STALE}, or an earlier kernel crashed on it",
        Status.INVALID_MEM_OBJECT: f"the buffer or image {_STALE}",
        Status.INVALID_SAMPLER: f"the sampler {_STALE}",
        Status.INVALID_PROGRAM: f"the program {_STALE}",
        Status.INVALID_KERNEL: f"the kernel {_STALE}",
        Status.INVALID_EVENT: f"the event {_STALE}",
        Status.INVALID_EVENT_WAIT_LIST: f"an event in wait_for {_STALE}",
        Status.INVALID_QUEUE_PROPERTIES: "the device lacks this kind of queue; make an in-order one",
        Status.INVALID_IMAGE_SIZE: "keep the image within the device's image size limits",
        Status.INVALID_BUFFER_SIZE: "a buffer needs from 1 byte up to the device's max_mem_alloc_size",
        Status.INVALID_KERNEL_NAME: "the program has no kernel of this name; check the spelling",
        Status.INVALID_WORK_DIMENSION: "give the global size one, two or three dimensions",
        Status.INVALID_WORK_GROUP_SIZE: (
            "the local size must divide the global size and fit the kernel's limit; None lets the driver pick"
        ),
        Status.INVALID_WORK_ITEM_SIZE: "keep each local size within the device's max_work_item_sizes",
        Status.INVALID_GLOBAL_WORK_SIZE: "give a positive global size that fits the device's addresses",
    },
}


def error_for(code: int, call: str) -> Error:
    """The exception for a code other than `SUCCESS` from the OpenCL function named `call`."""
    status = Status(code)
    kind: type[Error]
    if status.name.startswith("INVALID_"):
        kind, advice = InvalidValueError, "check the call's arguments, sizes and offsets"
    else:
        kind, advice = Error, "this code is the driver's own; see its documentation"
    for listed_kind, table in _ADVICE.items():
        if status in table:
            kind, advice = listed_kind, table[status]
    return kind(f"{call} failed with {status.name}: {advice}", status, call)
