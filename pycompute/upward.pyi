"""Each name is imported at its first use, by which time the layer that uses it is whole."""

from pycompute.algorithms import arithmetic as arithmetic, creation as creation, elementwise as elementwise
from pycompute.algorithms.arithmetic import operate as operate
from pycompute.compiler.frontend import (
    indexing as indexing,
    numpy_calls as numpy_calls,
    stand_ins as stand_ins,
    structs as structs,
    tracing as tracing,
    ufuncs as ufuncs,
)
from pycompute.compiler.ir import graph as graph
from pycompute.compiler.lowering import casts as casts, times as times
from pycompute.containers import growth as growth
from pycompute.execution.devices.streaming import streaming_target as streaming_target
from pycompute.execution.host.auto import AUTO as AUTO
from pycompute.execution.host.target import HOST as HOST
from pycompute.memory import hazards as hazards, pinned as pinned
from pycompute.memory.pool import Pool as Pool
from pycompute.opencl.base import callbacks as callbacks
from pycompute.opencl.building import program_cache as program_cache
from pycompute.opencl.device import Device as Device
from pycompute.opencl.enqueue.bound import BoundLaunch as BoundLaunch
from pycompute.opencl.program import Program as Program
from pycompute.opencl.target import resolve_queue as resolve_queue
from pycompute.primitives.copy import copy_range as copy_range
from pycompute.ranges.interop import dlpack as dlpack, foreign as foreign
from pycompute.ranges.interop.adopt import adopt_memory as adopt_memory
from pycompute.runtime.device_state import DeviceState as DeviceState
