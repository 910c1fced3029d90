"""OpenCL's objects, device discovery, the program cache and the memory pool."""

from pycompute.core.arguments import LocalMemory
from pycompute.core.bound import ARG
from pycompute.core.buffer import Buffer
from pycompute.core.context import Context
from pycompute.core.defaults import default_context, default_device, default_queue, set_default_queue
from pycompute.core.device import Device, devices
from pycompute.core.event import Event, UserEvent
from pycompute.core.host_memory import pinned_empty
from pycompute.core.image import Image
from pycompute.core.kernel import Kernel
from pycompute.core.pipe import Pipe
from pycompute.core.platform import Platform, platforms
from pycompute.core.program import Program
from pycompute.core.queue import Queue
from pycompute.core.sampler import Sampler
from pycompute.core.svm import SVM

__all__ = [
    "ARG",
    "SVM",
    "Buffer",
    "Context",
    "Device",
    "Event",
    "Image",
    "Kernel",
    "LocalMemory",
    "Pipe",
    "Platform",
    "Program",
    "Queue",
    "Sampler",
    "UserEvent",
    "default_context",
    "default_device",
    "default_queue",
    "devices",
    "pinned_empty",
    "platforms",
    "set_default_queue",
]
