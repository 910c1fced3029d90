"""Contexts, and the state that all wrappers of one context share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from pycompute import upward
from pycompute._native import lib
from pycompute.errors import InvalidValueError, Status, UnsupportedError, public
from pycompute.opencl.base.calls import NULL, create
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number, words
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.base.properties import Properties, property_list, property_words
from pycompute.opencl.device import Device

if TYPE_CHECKING:
    from pycompute.memory.pinned import PinnedChunks
    from pycompute.memory.pool import Pool
    from pycompute.opencl.program import Program
    from pycompute.opencl.queue import Queue


class Shared:
    """What the library remembers about a context. Only the context's wrappers keep it alive."""

    def __init__(self, devices: list[Device]) -> None:
        self.devices = devices
        self.wrappers = 0
        self.building = new_lock()
        self.largest_buffer = min(device.max_mem_alloc_size for device in devices)
        self.pool = upward.Pool(min(device.global_mem_size for device in devices), self.largest_buffer)
        self.states: dict[int, upward.DeviceState] = {}  # by device
        self.programs: dict[str, Program] = {}
        self.queue: Queue | None = None
        self.staging: PinnedChunks | None = None

    def clear(self) -> None:
        self.pool._trim()
        for state in self.states.values():
            state.clear()
        self.programs.clear()
        self.queue = self.staging = None


shared_by_handle: WeakValueDictionary[int, Shared] = WeakValueDictionary()
_sharing = new_lock()


class Context(Handle):
    """One device, or several of one platform, whose queues share memory, programs and events.

    `properties` maps `CL_*` keys to integers, OpenCL objects or `cl.ffi` pointers, as for OpenGL sharing. The
    platform is added. One that the driver refuses gives `UnsupportedError`.
    """

    _C_TYPE = "cl_context"
    _INVALID = Status.INVALID_CONTEXT
    _PREFIX = "CL_CONTEXT_"
    _PYOPENCL = "Context"
    _QUERY = lib.clGetContextInfo
    _RETAIN = lib.clRetainContext
    _RELEASE = lib.clReleaseContext

    __slots__ = ("_state", "pool")
    pool: "Pool"
    """The memory behind vectors and temporaries."""

    num_devices = Info(number)
    reference_count = Info(number)
    properties = Info(words)

    def __init__(self, devices: Device | Sequence[Device], *, properties: Properties = None) -> None:
        listed = devices if isinstance(devices, (list, tuple)) else [devices]
        members = list(dict.fromkeys(Device._coerce(device) for device in listed))
        if len({device.platform for device in members}) != 1:
            raise InvalidValueError(
                f"a context needs one or more devices, all of one platform, not {members}",
                Status.INVALID_DEVICE,
            )
        handles = [device.native_handle for device in members]
        given, platform = property_words(properties), [members[0].platform.int_ptr]
        if given and given.setdefault(lib.CL_CONTEXT_PLATFORM, platform) != platform:
            raise InvalidValueError(
                "CL_CONTEXT_PLATFORM must be the platform of the devices", Status.INVALID_PLATFORM
            )
        with property_list("cl_context_properties", given, members) as words_in_c:
            self._ptr = create(
                lib.clCreateContext, words_in_c if given else NULL, len(handles), handles, NULL, NULL
            )
        self._describe([device._clone() for device in members])

    def _describe(self, devices: list[Device] | None = None) -> None:
        # PoCL lists a sub-device's parent in its place, so a constructor passes what it was given.
        with _sharing:
            shared = shared_by_handle.get(self._ptr)
            if shared is None or not shared.wrappers:  # a freed context may have had this address
                devices = devices or [
                    Device._share(ptr) for ptr in words(self._query(lib.CL_CONTEXT_DEVICES))
                ]
                shared = shared_by_handle[self._ptr] = Shared(devices)
            shared.wrappers += 1
        self._state = shared
        self.pool = shared.pool

    @property
    def devices(self) -> list[Device]:
        """The context's devices."""
        return [device._clone() for device in self._devices]

    @public
    def image_formats(
        self, ndim: int = 2, *, access: str = "rw", is_array: bool = False
    ) -> list[tuple[int, int]]:
        """The (channel order, channel type) pairs that an `Image` with a shape of `ndim` axes may have.

        A device without images gives `UnsupportedError`.
        """
        return upward.supported_formats(self, ndim, access, is_array)

    @property
    def _devices(self) -> list[Device]:
        return self._shared.devices

    @property
    def _shared(self) -> Shared:
        if not self._ptr:
            raise self._released()
        return self._state

    def _member(self, device: object) -> Device:
        """`device`, which must be in the context. None gives the first."""
        if device is None:
            return self._devices[0]
        wanted = Device._coerce(device)
        for member in self._devices:
            if wanted.int_ptr == member._ptr:
                return member
        if wanted.parent_device in self._devices:  # an adopted PoCL context does not list its sub-devices
            return wanted
        raise InvalidValueError(f"{wanted} is not in {self}", Status.INVALID_DEVICE)

    def _require(self, capability: str) -> None:
        for device in self._devices:
            device._require(capability)

    def _require_version(self, version: tuple[int, int], feature: str) -> None:
        for device in self._devices:
            if device._version < version:
                raise UnsupportedError(
                    f"{feature} needs OpenCL {version[0]}.{version[1]}; {device.name} has {device.version}"
                )

    def _let_go(self) -> None:
        if hasattr(self, "_state"):
            self.pool._trim()
            del self._state
        self.pool = upward.Pool(0, 0)

    def _free(self) -> None:
        if self._ptr and hasattr(self, "_state"):
            self._state.wrappers -= 1
            if not self._state.wrappers:
                self._state.clear()
        super()._free()

    def _summary(self) -> str:
        return "on " + ", ".join(repr(device.name) for device in self._devices)


class NoContext(Context):
    """What a released object has in place of its context. Any use gives that object's error."""

    def __init__(self, owner: Handle) -> None:
        self._released = type(owner)._released  # type: ignore[method-assign]
        self._let_go()
