"""Reads the primitives' `.cl` files, and finds the kernels in them."""

import os
import re
from collections.abc import Collection
from functools import lru_cache

_PRIMITIVES = os.path.join(os.path.dirname(__file__), "..", "..", "primitives")
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
# A kernel ends at the first line that starts with a closing brace.
_KERNEL = re.compile(
    r"^(?:GROUP_KERNEL|kernel void) (\w+)\(ENV_PARAMS([^)]*)\).*\n(?:[^}\n].*\n|\n)*}$", re.M
)
_SCALAR_CODES = {"uint": "I", "ulong": "Q", "long": "q"}


@lru_cache(maxsize=128)
def read(name: str) -> str:
    """A kernel file with its includes in place, since drivers' own caches miss changes to included files."""
    with open(os.path.join(_PRIMITIVES, name), encoding="utf-8") as file:
        return _INCLUDE.sub(lambda found: read(found[1]), file.read())


@lru_cache(maxsize=128)
def parameter_codes(text: str) -> dict[str, list[str]]:
    """For each kernel, the launch codes of the parameters that follow those of the ranges and functions."""
    return {name: list(map(_code_of, parameters.split(","))) for name, parameters in _KERNEL.findall(text)}


def with_only(text: str, kernels: Collection[str]) -> str:
    """The text without its other kernels. A compiler then drops the functions that only they called."""
    return _KERNEL.sub(lambda found: found[0] if found[1] in kernels else "", text)


def _code_of(parameter: str) -> str:
    return "P" if "*" in parameter else _SCALAR_CODES[parameter.split()[0]]
