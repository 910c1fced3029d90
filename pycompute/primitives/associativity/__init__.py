"""Tries a fold's operator on a few of the call's own terms, and faults if it is not associative there.

A primitive that folds returns `operator_check` from `generated`, includes `check.cl` or `whole.cl`, and calls
`check_operator` before its own launches.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pycompute.compiler import Code, Source
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, DType, members
from pycompute.compiler.ir.code import FaultSite
from pycompute.errors import InvalidValueError
from pycompute.primitives.common import divide_up
from pycompute.runtime.call import Kernels

_NOT_ASSOCIATIVE = FaultSite(
    InvalidValueError,
    "the operator must be associative, but op(op(a, b), c) differs from op(a, op(b, c)) for some of these "
    "elements. To fold a function of each element, use pc.transform_reduce or a transform view; for a "
    "left-to-right loop, use pc.accumulate",
)
_SAMPLED_WINDOWS = 256
# Small work-groups spread the samples over a GPU's compute units.
_GROUP = 32


class _Rounding(NamedTuple):
    """The tolerances for a float operator's rounding, as powers of two."""

    tolerance: int  # the difference that is allowed, relative to the largest operand
    least_gap: int  # and beside that, for rounding at a constant, as in (1 + a) * (1 + b) - 1
    nudge: int


# By the size of the narrowest float. An operator on float64 may round to float32 inside.
_ROUNDING = {2: _Rounding(-6, -7, -8), 4: _Rounding(-16, -13, -19), 8: _Rounding(-21, -30, -22)}


def operator_check(source: Source, op: Code, is_wanted: bool) -> dict[str, int | str]:
    """The macros for associativity/check.cl."""
    if not is_wanted:
        return {}
    scalars = list(_scalars(op.dtype, ""))
    floats = [(path, dtype) for path, dtype in scalars if dtype.kind == "f"]
    same = [f"a{path} == b{path}" for path, dtype in scalars if dtype.kind != "f"]
    macros: dict[str, int | str] = {
        "NOT_ASSOCIATIVE": source.fault(_NOT_ASSOCIATIVE),
        "SAMPLED_WINDOWS": _SAMPLED_WINDOWS,
        "SAME_INTEGERS(a, b)": f"({' && '.join(same) or 'true'})",
        "REALS": len(floats),
    }
    if not floats:
        return macros
    sizes = [dtype.itemsize for _, dtype in floats]
    real, rounding = FLOAT64 if max(sizes) == 8 else FLOAT32, _ROUNDING[min(sizes)]
    reads, writes = [], []
    for k, (path, dtype) in enumerate(floats):
        reads.append(f"reals[{k}] = {source.convert(f'term{path}', dtype, real)}")
        writes.append(f"term{path} = {source.convert(f'reals[{k}]', real, dtype)}")
    return macros | {
        "REAL": source.type(real),
        "READ_REALS(term, reals)": "; ".join(reads),
        "WRITE_REALS(term, reals)": "; ".join(writes),
        **{name.upper(): f"0x1p{power}f" for name, power in rounding._asdict().items()},
    }


def check_operator(kernels: Kernels, terms: int, extent: int = 0, folds: int = 1) -> None:
    """Launch the check, if the program has one. `terms` counts an `init` too."""
    if _NOT_ASSOCIATIVE in kernels.module.fault_sites and terms >= 3:
        samples, group = min((terms - 2) * folds, _SAMPLED_WINDOWS), min(_GROUP, kernels.module.group)
        groups = 1 if kernels.module.chunked else divide_up(samples, group)
        kernels.launch("check_operator", groups, terms, extent, samples, group=group)


def _scalars(dtype: DType, path: str) -> Iterator[tuple[str, DType]]:
    """Each number in an element, with the C that selects it."""
    parts = members(dtype)
    if not parts:
        yield path, dtype
    for place, part in enumerate(parts):
        yield from _scalars(part, path + (f".pc_m[{place}]" if dtype.shape else f".pc_m{place}"))
