"""An output that a check on the device may leave unwritten."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.outputs import Output


class CheckedOutput(Output):
    """The user's host data goes to the device too, so that it comes back as it was if the check fails."""

    __slots__ = ()

    def open(self, call: Call, length: int, dtype: np.dtype[Any]) -> Range:
        if self._range is None:
            return super().open(call, length, dtype)
        self._require_room(length)
        return self.open_up_to(call, length, dtype)
