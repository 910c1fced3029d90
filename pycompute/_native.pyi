from typing import Any

# Their members are the C declarations in csrc/opencl.h and csrc/native.h.
ffi: Any
lib: Any

def register(
    *,
    event_type: type = ...,
    observers: list[Any] = ...,  # while it has a member, launches go to Python and no plan is looked up
    open_user_events: set[int] = ...,  # while it has a member, launches release the GIL
    storage_type: type = ...,
    hazard_type: type = ...,
    new_fault_word: object = ...,
    outermost_algorithm: object = ...,  # gives the name for a fault, or None for its site's own
    wait_interruptibly: object = ...,
    raise_for_wait: object = ...,
    take_slot: object = ...,
    slot_bytes: int = ...,
    zip_type: type = ...,
    zip_layout: object = ...,
    local_memory_type: type = ...,
    adopted_queues: dict[int, Any] = ...,  # our wrappers of pyopencl's queues, by handle
    foreign_kinds: dict[type, int] = ...,
    adopt_range: object = ...,
    adopt_memory: object = ...,
    range_type: type = ...,
    array_type: type = ...,
    placement_type: type = ...,
    expression_type: type = ...,
    vector_type: type = ...,
    region_type: type = ...,
    place_type: type = ...,
    collect_captures: object = ...,
    compile_plan: object = ...,
    queue_type: type = ...,
    queue_of: object = ...,
    wait_list: object = ...,
    forced_strategy: object = ...,
) -> None:
    """Hand the extension the objects that it calls, makes or tests for."""

# csrc/handles.c

class Native:
    _ptr: int
    _buffer_in: int  # a buffer's context
    _runs_in: int  # a queue's context
    _in_order: bool
    _has_owner: bool
    def __del__(self) -> None:
        """Releases the handle as an event."""

def own_event(event: Native, /) -> Any:
    """A second wrapper of a plain event; or the same one, if it is no such event or cannot be retained."""

def keep_until(event: int, owner: object, /) -> None:
    """Hold `owner` until the event with this handle has ended."""

def sweep(patience: int | None, /) -> int:
    """Drop the owners of ended commands, up to `patience` pending ones, or a few. Gives the number left."""

# csrc/launcher.c and csrc/kernel.c

class NativeLauncher:
    """Holds a reference to a kernel. A failed launch calls `_raise`, or for a user's `_fail`."""

    _layouts: tuple[set[Any], ...]
    _uses: bytes
    _local_room: int
    def _prepare(self, kernel: int, context: int, slots: bytes, /) -> int: ...
    def _own_kernel(self) -> None:
        """Promise that nothing else sets the kernel's arguments, so an unchanged one is not set again."""

    def _close(self) -> None: ...
    def _set_arguments(self, *args: object) -> None: ...
    def _aim(self, queue: int, size: Any, group: Any, offset: Any, /) -> None: ...

class NativeKernel(Native):
    """Calling it launches through `_quick` if the arguments suit that launcher, and else calls `_call`."""

class NativeBound(NativeLauncher):
    """Calling it launches as `_aim` said if the arguments suit it, and else calls `_call`."""

# csrc/storage.c and csrc/pool.c

class NativeStorage:
    context: Any
    handle: int
    hazard: Any
    nbytes: int
    origin: int
    readonly: bool
    reports_once: bool  # whether a read clears the hazard that it reports
    root: int
    svm: bool
    waiting: Any  # None, or a set of weak references to the expressions that have yet to read it
    written: Any
    _block_bytes: int
    _context_ptr: int
    _foreign_events: list[Any] | None
    _home: Any
    _last: Any
    _memory: Any
    _others: list[tuple[Any, Any]] | None
    _owner: object
    _pool: Any
    _unwatched_on: int
    _watched: bool  # whether uses call `_before_use` and `_after_use`, but for those on `_unwatched_on`
    def order(self, queue: Native, write: bool, waits: list[Any], /) -> None:
        """Append the events that a use on `queue` must wait for."""

    def _record(self, queue: Native, write: bool, event: Native, /) -> None: ...
    def _move_to(self, blank: NativeStorage, /) -> None: ...

class NativePool:
    _idle_blocks: int
    _idle_bytes: int
    _in_use: int
    _largest: int
    _limit: int
    _peak: int
    def _trim(self) -> None: ...

def allocate(queue: Native, nbytes: int, /) -> Any:
    """A storage from the queue's pool, which calls its `_new_block` if it has none that is idle."""

# csrc/waits.c

def block(awaited: Native, name: str, function: Any, /) -> None:
    """Wait for an event or a queue, by `function` of its handle. Raises for the code that it gives."""

def has_open_user_event() -> bool:
    """Whether one of our own user events may be holding a queue."""

def expect_long_wait() -> None:
    """Make the next waits interruptible: after new work, such as a build, past waits predict nothing."""

def read_small(storage: NativeStorage, queue: Native, array: Any, offset: int, /) -> bool:
    """Fill a short array from a buffer, if the read has no event to wait for. Gives whether it did."""

# csrc/hazards.c

def take_fault_word(queue: Native, /) -> Any:
    """A spare `FaultWord` of the queue's device, or a new one."""

def pass_on_hazards(
    queue: Native, event: Native, storages: list[Any], uses: bytes, waits: list[Any], word: Any, sites: Any, /
) -> None: ...
def close_hazard(hazard: Any, is_word_unused: bool, /) -> None: ...
def retire_hazards(pending: Any, /) -> None:
    """Settle and drop the first hazards of a queue, up to one whose call is pending."""

# csrc/ranges.c, csrc/plan.c and csrc/lookup.c

def add_step(code: object, operands: tuple[Any, ...], /) -> Any:
    """`compute` of array/values/fusion.py in a plain case, and else None."""

def flatten(node: tuple[Any, ...], /) -> tuple[tuple[Any, ...], list[Any]]:
    """An expression's steps, as a `Computed` takes them, and its inputs."""

def make_slice(vector: Any, start: Any, length: Any, /) -> Any: ...
def make_zip(vectors: tuple[Any, ...], /) -> Any: ...
def make_vector(*fields: Any) -> Any: ...
def run_plan(plan: tuple[Any, ...], queue: Native, storages: list[Any], waits: list[Any], /) -> Any:
    """Enqueue a bound plan. Gives its last event, or None if it has no command."""

def launch_plan(function: object, args: tuple[Any, ...], kwargs: dict[str, Any], context: Any, /) -> Any:
    """Run a call by its plan, and give its result; or None if it can have none."""
