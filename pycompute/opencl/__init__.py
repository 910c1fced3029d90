"""OpenCL's objects, device discovery and the program cache."""

from pycompute.opencl.buffer import Buffer
from pycompute.opencl.context import Context
from pycompute.opencl.defaults import default_context, default_device, default_queue, set_default_queue
from pycompute.opencl.device import Device, devices
from pycompute.opencl.enqueue.arguments import LocalMemory
from pycompute.opencl.enqueue.bound import ARG
from pycompute.opencl.event import Event, UserEvent
from pycompute.opencl.image import Image
from pycompute.opencl.kernel import Kernel
from pycompute.opencl.pipe import Pipe
from pycompute.opencl.platform import Platform, platforms
from pycompute.opencl.program import Program
from pycompute.opencl.queue import Queue
from pycompute.opencl.sampler import Sampler
from pycompute.opencl.svm import SVM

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
    "platforms",
    "set_default_queue",
]
