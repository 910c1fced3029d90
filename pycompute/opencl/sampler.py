"""Samplers."""

from pycompute._native import lib
from pycompute.errors import InvalidValueError, Status
from pycompute.opencl.base.calls import create
from pycompute.opencl.base.checks import choice
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, flag, number
from pycompute.opencl.context import Context

_ADDRESSING = {
    "none": lib.CL_ADDRESS_NONE,
    "clamp_to_edge": lib.CL_ADDRESS_CLAMP_TO_EDGE,
    "clamp": lib.CL_ADDRESS_CLAMP,
    "repeat": lib.CL_ADDRESS_REPEAT,
    "mirrored_repeat": lib.CL_ADDRESS_MIRRORED_REPEAT,
}
_FILTERS = {"nearest": lib.CL_FILTER_NEAREST, "linear": lib.CL_FILTER_LINEAR}


class Sampler(Handle):
    """How a kernel reads an image.

    `addressing_mode` is "none", "clamp_to_edge", "clamp", "repeat" or "mirrored_repeat", and `filter_mode`
    "nearest" or "linear". OpenCL's constants work too.
    """

    _C_TYPE = "cl_sampler"
    _INVALID = Status.INVALID_SAMPLER
    _PREFIX = "CL_SAMPLER_"
    _PYOPENCL = "Sampler"
    _QUERY = lib.clGetSamplerInfo
    _RETAIN = lib.clRetainSampler
    _RELEASE = lib.clReleaseSampler

    context = Info(lambda raw: Context._share(number(raw)))
    normalized_coords = Info(flag)
    addressing_mode = Info(number)
    filter_mode = Info(number)
    reference_count = Info(number)

    def __init__(
        self,
        context: Context,
        normalized_coords: bool = False,
        addressing_mode: str | int = "clamp_to_edge",
        filter_mode: str | int = "nearest",
    ) -> None:
        context = Context._coerce(context)
        normalized = int(bool(normalized_coords))
        addressing = choice(addressing_mode, "addressing_mode", _ADDRESSING)
        filtering = choice(filter_mode, "filter_mode", _FILTERS)
        if addressing in (lib.CL_ADDRESS_REPEAT, lib.CL_ADDRESS_MIRRORED_REPEAT) and not normalized:
            raise InvalidValueError("a repeating sampler needs normalized_coords=True")
        context._require("images")
        if all(device._version >= (2, 0) for device in context._devices):
            properties = [
                lib.CL_SAMPLER_NORMALIZED_COORDS,
                normalized,
                lib.CL_SAMPLER_ADDRESSING_MODE,
                addressing,
            ]
            properties += [lib.CL_SAMPLER_FILTER_MODE, filtering, 0]
            self._ptr = create(lib.clCreateSamplerWithProperties, context.native_handle, properties)
        else:
            self._ptr = create(lib.clCreateSampler, context.native_handle, normalized, addressing, filtering)
        self._describe()

    def _describe(self) -> None:
        self._context_ptr = number(self._query(lib.CL_SAMPLER_CONTEXT))

    def _summary(self) -> str:
        modes = self.addressing_mode, self.filter_mode
        return ", ".join(name for name, value in (_ADDRESSING | _FILTERS).items() if value in modes)
