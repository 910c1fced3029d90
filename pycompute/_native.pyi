from typing import Any

# Their members are the C declarations in csrc/opencl.h and csrc/native.h.
ffi: Any
lib: Any

# The classes of csrc/types.c.

class Native:
    _ptr: int
    _plain_in: int  # a buffer's context, while a launch needs nothing of it but its handle
    _runs_in: int  # a queue's context
    def _release_event(self) -> None: ...
    @classmethod
    def _use_for_events(cls) -> None: ...
    @classmethod
    def _watch(cls, hooks: list[Any], open_user_events: set[int], /) -> None:
        """Launches go to Python while there is a hook, and release the GIL while there is a user event."""

class NativeKernel(Native):
    """Calling it launches through the plan in `_quick` if the arguments suit that, and else calls `_call`."""

class NativePlan:
    """Holds a reference to a kernel. A failed launch returns `_fail(code, refused_argument)`."""

    def _prepare(self, kernel: int, context: int, slots: bytes, /) -> int: ...
    def _own_kernel(self) -> None:
        """Promise that nothing else sets the kernel's arguments, so an unchanged one is not set again."""

    def _close(self) -> None: ...
    def _set_arguments(self, *args: object) -> None: ...
    def _enqueue(
        self, queue: Native, size: Any, group: Any, args: tuple[Any, ...], waits: Any, offset: Any = None, /
    ) -> Any:
        """`_send`, or `_to_hook` while there is a hook."""

    def _send(
        self, queue: Native, size: Any, group: Any, args: tuple[Any, ...], waits: Any, offset: Any = None, /
    ) -> Any: ...
    def _aim(self, queue: int, size: Any, group: Any, offset: Any, /) -> None: ...

class NativeBound(NativePlan):
    """Calling it launches as `_aim` said if the arguments suit the plan, and else calls `_call`."""

# csrc/recall.c and csrc/resend.c.

def prepare_recall(
    vector: type, storage: type, survey: object, forced_strategy: object, recording: type, /
) -> None: ...
def recall(function: object, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> Any:
    """What the call's replay returns, if it has one; a recording, if it is to get one; or else None."""

def resend(queue: Native, commands: tuple[Any, ...], storages: list[Any], read: object, /) -> Any: ...
