"""Which kind of kernel a device gets."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from pycompute.errors import InvalidValueError

if TYPE_CHECKING:
    from pycompute.opencl import Device

VARIABLE = "PYCOMPUTE_STRATEGY"

CHUNKED = "chunked"
TILED = "tiled"
LOOKBACK = "lookback"
STRATEGIES = (CHUNKED, TILED, LOOKBACK)

# From Volta on, a waiting warp cannot starve another, and PTX has the relaxed loads that look-back uses.
FIRST_LOOKBACK_CAPABILITY = 70


# The variable's raw value, or None. Every call reads it, and `os.environ.get` takes a microsecond to miss.
forced_strategy = partial(os.environ._data.get, os.environ.encodekey(VARIABLE))  # type: ignore[attr-defined]


def choose_strategy(device: Device) -> str:
    forced = os.environ.get(VARIABLE)
    if forced:
        if forced not in STRATEGIES:
            raise InvalidValueError(f"{VARIABLE} must be one of {', '.join(STRATEGIES)}, not {forced!r}")
        return forced
    if device._is_cpu:
        return CHUNKED
    may_wait = device._quirks.started_groups_progress
    return LOOKBACK if may_wait and device._nvidia_capability >= FIRST_LOOKBACK_CAPABILITY else TILED
