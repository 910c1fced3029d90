"""What a kernel's parameters are, as far as the driver tells."""

import re
from typing import Any, NamedTuple

import numpy as np

from pycompute._native import lib
from pycompute.errors import Error, Status
from pycompute.opencl.base.info import number, query, text

# OpenCL C's scalar types, by their `struct` codes, which NumPy reads too.
SCALARS = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "long": "q",
    "ulong": "Q",
    "half": "e",
    "float": "f",
    "double": "d",
}
WIDTHS = (1, 2, 3, 4, 8, 16)


class KernelParameter(NamedTuple):
    name: str
    kind: str  # "value", "pointer", "local", "image", "sampler" or "pipe"
    type: str  # of the value, or of what a pointer points to
    const: bool
    code: str  # the scalar's, for a scalar or vector type, and otherwise empty
    width: int
    size: int  # of `type` in bytes, or 0 if unknown


Signatures = dict[str, list[KernelParameter]]


# NVIDIA's compiler writes broken argument info for a kernel with no parameters, and then fails the build.
_NO_PARAMETERS = r"(kernel\b[^;{}]{0,200}?\bvoid\s+\w+\s*)\(\s*(?:void\s*)?\)"


def with_argument_info(options: str, source: str) -> str:
    """The options that also ask for argument info, if the source can bear it."""
    return options if re.search(_NO_PARAMETERS, source) else f"{options} -cl-kernel-arg-info"


def describable(source: str) -> str:
    """A source that can bear argument info: each kernel has a parameter, if only `pc_unused`."""
    return re.sub(_NO_PARAMETERS, r"\1(int pc_unused)", source)


def builtin_type(name: str) -> tuple[str, int, int]:
    """The code, width and size of a scalar or vector type, and ("", 1, 0) for any other."""
    name = name.replace("unsigned ", "u").replace("signed ", "")
    scalar = name.rstrip("0123456789")
    width = int(name[len(scalar) :] or 1)
    if scalar not in SCALARS or width not in WIDTHS:
        return "", 1, 0
    return SCALARS[scalar], width, np.dtype(SCALARS[scalar]).itemsize * (4 if width == 3 else width)


def read_parameters(kernel: Any) -> list[KernelParameter] | None:
    """None if the driver has no argument info for this cl_kernel."""
    count = number(query(lib.clGetKernelInfo, kernel, lib.CL_KERNEL_NUM_ARGS))
    try:
        return [_read_parameter(kernel, index) for index in range(count)]
    except Error as error:
        if error.code in (Status.KERNEL_ARG_INFO_NOT_AVAILABLE, Status.INVALID_OPERATION):
            return None
        raise


def _read_parameter(kernel: Any, index: int) -> KernelParameter:
    def ask(constant: int) -> bytes:
        return query(lib.clGetKernelArgInfo, kernel, index, constant)

    declared = text(ask(lib.CL_KERNEL_ARG_TYPE_NAME))
    space = number(ask(lib.CL_KERNEL_ARG_ADDRESS_QUALIFIER))
    qualifiers = number(ask(lib.CL_KERNEL_ARG_TYPE_QUALIFIER))
    if qualifiers & lib.CL_KERNEL_ARG_TYPE_PIPE:
        kind = "pipe"
    elif number(ask(lib.CL_KERNEL_ARG_ACCESS_QUALIFIER)) != lib.CL_KERNEL_ARG_ACCESS_NONE:
        kind = "image"
    elif declared == "sampler_t":
        kind = "sampler"
    elif space == lib.CL_KERNEL_ARG_ADDRESS_LOCAL:
        kind = "local"
    else:
        kind = "value" if space == lib.CL_KERNEL_ARG_ADDRESS_PRIVATE else "pointer"
    const = bool(qualifiers & lib.CL_KERNEL_ARG_TYPE_CONST) or space == lib.CL_KERNEL_ARG_ADDRESS_CONSTANT
    # A typedef can hide the star, and then the name is not that of the element.
    hidden = kind == "pointer" and not declared.endswith("*")
    element = "void" if hidden else declared.removesuffix("*").strip()
    return KernelParameter(text(ask(lib.CL_KERNEL_ARG_NAME)), kind, element, const, *builtin_type(element))


def unknown_types(signatures: Signatures) -> list[str]:
    """The typedefs and structs among the parameters. Drivers give only their names."""
    parameters = [parameter for listed in signatures.values() for parameter in listed]
    return sorted({p.type for p in parameters if p.kind in ("value", "pointer") and not p.size} - {"void"})


def probe_source(types: list[str], fp64: bool) -> str:
    """Kernels whose required work-group sizes spell out each type: its size, its scalar and its width."""
    known = [name for name in SCALARS if name != "half" and (fp64 or name != "double")]
    kernels = []
    for index, name in enumerate(types):
        matches = " + ".join(
            f"{place} * __builtin_types_compatible_p({name}, {candidate})"
            for place, candidate in enumerate(_CANDIDATES, 1)
            if candidate.rstrip("0123456789") in known
        )
        size = f"reqd_work_group_size(sizeof({name}), 1 + {matches}, 1)"
        kernels.append(f"kernel __attribute__(({size})) void pc_probe{index}(global int *unused) {{}}\n")
    return "\n" + "".join(kernels)


def probed_type(sizes: tuple[int, ...]) -> tuple[str, int, int]:
    """As `builtin_type`, from the required work-group size of a probe."""
    size, place = sizes[0], sizes[1] - 1
    return builtin_type(_CANDIDATES[place - 1]) if place else ("", 1, size)


_CANDIDATES = [f"{scalar}{width if width > 1 else ''}" for scalar in SCALARS for width in WIDTHS]
