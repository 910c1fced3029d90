"""Each name is imported at its first use, by which time the layer that uses it is whole."""

from pycompute.algorithms import (
    arithmetic as arithmetic,
    creation as creation,
    elementwise as elementwise,
    growth as growth,
)
from pycompute.algorithms.arithmetic import operate as operate
from pycompute.algorithms.primitives.copy import copy_range as copy_range
from pycompute.core import foreign as foreign
from pycompute.core.pool import Pool as Pool
from pycompute.core.target import resolve_queue as resolve_queue
from pycompute.execution.auto import AUTO as AUTO
from pycompute.execution.host import HOST as HOST
from pycompute.execution.streaming import streaming_target as streaming_target
from pycompute.ranges.adopt import adopt_memory as adopt_memory
