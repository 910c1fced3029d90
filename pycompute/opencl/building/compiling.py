"""Builds source that no cache holds, and finds out what its kernels' parameters are."""

from contextlib import suppress

from pycompute.errors import BuildError
from pycompute.opencl.building.compiler_input import CompilerInput
from pycompute.opencl.building.signature import (
    KernelParameter,
    Signatures,
    describable,
    probe_source,
    probed_type,
    read_parameters,
    unknown_types,
    with_argument_info,
)
from pycompute.opencl.context import Context
from pycompute.opencl.device import Device
from pycompute.opencl.program import Program


def compiled(context: Context, given: CompilerInput, devices: list[Device], typed: bool) -> Program:
    built = Program._from_input(context, given)
    built._build(with_argument_info(given.options, given.source) if typed else given.options, devices)
    return built


def described(context: Context, given: CompilerInput, devices: list[Device], typed: bool) -> Program:
    """As `compiled`, and with `typed` the result has its kernels' signatures."""
    built = telling = compiled(context, given, devices, typed)
    if typed:
        variant = given._replace(source=describable(given.source))
        if variant != given:
            with suppress(BuildError):  # the parameters then need NumPy scalars
                telling = compiled(context, variant, devices, typed)
        found = {
            kernel.function_name: read_parameters(kernel.native_handle) for kernel in telling._all_kernels()
        }
        signatures = {
            name: listed
            for name, listed in found.items()
            if listed is not None and not any(parameter.name == "pc_unused" for parameter in listed)
        }
        built._signatures = _with_typedefs(signatures, context, given, devices[0])
    return built


def _with_typedefs(
    signatures: Signatures, context: Context, given: CompilerInput, device: Device
) -> Signatures:
    """Ask the compiler what the parameters' typedefs and structs are. This takes a second build."""
    types = unknown_types(signatures)
    if not types:
        return signatures
    source = given.source + probe_source(types, device.supports("fp64"))
    try:
        probe = compiled(context, given._replace(source=source), [device], typed=False)
    except BuildError:  # such parameters then need NumPy scalars
        return signatures
    fields = {}
    for index, name in enumerate(types):
        fields[name] = probed_type(probe.kernel(f"pc_probe{index}").compile_work_group_size(device))
    return {
        kernel: [KernelParameter(*p[:4], *fields[p.type]) if p.type in fields else p for p in parameters]
        for kernel, parameters in signatures.items()
    }
