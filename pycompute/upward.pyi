"""Each name is imported at its first use, by which time the layer that uses it is whole."""

from pycompute import array as array
from pycompute.algorithms import arithmetic as arithmetic, creation as creation, elementwise as elementwise
from pycompute.algorithms.arithmetic import operate as operate
from pycompute.array import (
    conversion as conversion,
    manipulation as manipulation,
    ordering as ordering,
    overrides as overrides,
    shaped_calls as shaped_calls,
)
from pycompute.array.elementwise import (
    apply_ufunc as apply_ufunc,
    operate_on_array as operate_on_array,
    store_result as store_result,
)
from pycompute.array.indexing import get_item as get_item, set_item as set_item
from pycompute.compiler.frontend import outside as outside, stand_ins as stand_ins, tracing as tracing
from pycompute.compiler.frontend.control import (
    calls as calls,
    optional as optional,
    regions as regions,
    routines as routines,
    statements as statements,
)
from pycompute.compiler.frontend.memory import (
    array_fields as array_fields,
    atomics as atomics,
    lookups as lookups,
    private_arrays as private_arrays,
    whole_arrays as whole_arrays,
)
from pycompute.compiler.frontend.memory.captured import (
    only_element as only_element,
    strided_table as strided_table,
)
from pycompute.compiler.frontend.values import (
    casts as casts,
    indexing as indexing,
    numbers as numbers,
    numpy_calls as numpy_calls,
    structs as structs,
    ufuncs as ufuncs,
    weak as weak,
)
from pycompute.compiler.lowering import operations as operations
from pycompute.compiler.lowering.functions import FunctionWriter as FunctionWriter
from pycompute.containers import growth as growth
from pycompute.execution.devices.streaming import streaming_target as streaming_target
from pycompute.execution.host.auto import AUTO as AUTO
from pycompute.execution.host.target import HOST as HOST
from pycompute.memory import hazards as hazards, pinned as pinned
from pycompute.memory.pool import Pool as Pool
from pycompute.opencl.base import callbacks as callbacks
from pycompute.opencl.building import program_cache as program_cache
from pycompute.opencl.device import Device as Device, devices as devices
from pycompute.opencl.enqueue import commands as commands
from pycompute.opencl.enqueue.bound import BoundLaunch as BoundLaunch
from pycompute.opencl.image import supported_formats as supported_formats
from pycompute.opencl.program import Program as Program
from pycompute.opencl.queue import Queue as Queue
from pycompute.opencl.target import resolve_queue as resolve_queue
from pycompute.primitives.copy import copy_range as copy_range
from pycompute.ranges.interop import dlpack as dlpack, foreign as foreign
from pycompute.ranges.interop.adopt import adopt_memory as adopt_memory
from pycompute.ranges.interop.captured import (
    captured_range as captured_range,
    pyopencl_parts as pyopencl_parts,
)
from pycompute.runtime.device_state import DeviceState as DeviceState
