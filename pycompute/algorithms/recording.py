"""Watches a call of an algorithm as it runs, to make its `Replay`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextvars import Context, copy_context
from typing import TYPE_CHECKING, Any

from pycompute._native import prepare_recall
from pycompute.algorithms.deferral import Later
from pycompute.algorithms.landing import LANDING_BYTES, is_worth_watching, working_landings
from pycompute.algorithms.replay import Commands, LandingReplay, ReadingReplay, Replay
from pycompute.algorithms.stencil import Cutter, NoStencilError
from pycompute.core import hook
from pycompute.core.launcher import Launcher
from pycompute.core.plan import MEMORY_HANDLE, SVM_ADDRESS, Launch
from pycompute.core.standing import known_standing
from pycompute.core.storage import Storage
from pycompute.kernels.strategy import forced_strategy
from pycompute.lang.captures import survey
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from pycompute.core import Event, Queue
    from pycompute.core.pool import Pool

REPLAYS_KEPT = 512
_MAX_BUFFERS = 128  # as in csrc/resend.c


class Recording(hook.Hook):
    """The algorithm runs in its `context`, with a `Deferral`, and then `finish` takes what that returned.

    As a hook it sees every command, so a call that does more than launch kernels on its own vectors and on
    the pool's memory, and then read once, is never replayed.
    """

    private = True

    def __init__(self, key: Hashable, queue: Queue, vectors: list[Vector], storages: list[Storage]) -> None:
        self._key, self._queue, self._vectors, self._given = key, queue, vectors, storages
        self._launches: list[Launch] = []
        self._allocated: list[Storage] = []  # alive to the end, so that no two have one handle
        self._writes: dict[Storage, bool] = {}
        self._plain = True

    def context(self) -> Context:
        """A copy of the present one, in which this is the chosen hook."""
        context = copy_context()
        context.run(hook.chosen.set, self)
        return context

    def command(
        self, queue: Queue, function: Any, args: Sequence[Any], waits: list[Event], keep: object
    ) -> Event:
        self._plain = False
        return super().command(queue, function, args, waits, keep)

    def launch(self, queue: Queue, launch: Launch, waits: list[Event]) -> Event:
        self._plain &= queue is self._queue and type(launch.plan) is Launcher and not waits
        self._launches.append(launch)
        return super().launch(queue, launch, waits)

    def allocate(self, pool: Pool, queue: Queue, nbytes: int) -> Storage:
        self._plain &= queue is self._queue
        self._allocated.append(super().allocate(pool, queue, nbytes))
        return self._allocated[-1]

    def used(self, storage: Storage, write: bool) -> None:
        self._writes[storage] = write or self._writes.get(storage, False)

    def need_host(self) -> None:
        self._plain = False

    def note_chance(self) -> None:
        self._plain = False

    def finish(self, outcome: Any) -> Any:
        """Keep the replay, and give the call's result."""
        replays = self._queue._library.setdefault(Recording, {})
        if len(replays) >= REPLAYS_KEPT:
            replays.clear()
        try:
            replays[self._key] = self._replay(outcome)
        except NoStencilError:
            replays[self._key] = None
        return outcome.finish(outcome.vector.to_numpy()) if type(outcome) is Later else outcome

    def _replay(self, outcome: Any) -> Replay | None:
        answer: Vector | None = outcome.vector if type(outcome) is Later else None
        storages = self._given.copy()
        result = Cutter(self._vectors, storages).cut(outcome if answer is None else outcome.finish)
        made = storages[len(self._given) :]
        # A call that writes nothing has nothing to offer but a warning, which a replay would not give.
        if not (self._plain and any(self._writes.values()) and set(made) <= set(self._allocated)):
            return None
        sizes = tuple(storage.nbytes for storage in made)
        scratch = [storage for storage in self._allocated if storage.nbytes and storage not in made]
        standing = known_standing(self._queue)
        untracked = [standing.handle] if standing is not None and self._mentions(standing.handle) else []
        stands = bool(untracked)
        if answer is None:
            commands = self._commands(storages, untracked, scratch, has_event=True)
            return commands and Replay(commands, sizes, stands, result)

        place = answer._leaves[0].storage
        if answer._leaves[0].offset or place not in scratch:
            return None
        scratch.remove(place)
        on_cpu, used_once = self._queue.device._is_cpu, self._mentions(place.handle) == 1
        # On a GPU, a second kernel would read what the first wrote from across the bus.
        can_land = place.nbytes <= LANDING_BYTES and (on_cpu or used_once)
        landings = working_landings(self._queue) if can_land else None
        if landings is None:
            commands = self._commands(storages, untracked, [*scratch, place], has_event=False)
            return commands and ReadingReplay(commands, sizes, stands, result, answer)
        watches = used_once and is_worth_watching(self._queue, answer)
        # A CPU's driver tells of a failed command only through its event.
        commands = self._commands(storages, [*untracked, place.handle], scratch, has_event=on_cpu or watches)
        return commands and LandingReplay(commands, sizes, stands, result, answer, landings, watches)

    def _mentions(self, handle: int) -> int:
        return sum(handle in launch.args for launch in self._launches)

    def _commands(
        self, storages: list[Storage], untracked: list[int], scratch: list[Storage], has_event: bool
    ) -> Commands | None:
        """`untracked` are the handles of memory whose uses need no events."""
        launches = self._numbered(
            [*(storage.handle for storage in storages), *untracked, *(storage.handle for storage in scratch)]
        )
        writes = (*map(self._writes.get, storages), *[None] * len(untracked))
        blocks = tuple(storage._memory._nbytes for storage in scratch if storage._memory is not None)
        return Commands(launches, writes, blocks, has_event) if launches else None

    def _numbered(self, handles: list[int]) -> tuple[Any, ...]:
        """The launches with each handle's number in its place, or none if they use other memory."""
        if len(handles) >= _MAX_BUFFERS:
            return ()
        numbers = {handle: number for number, handle in enumerate(handles, 1)} | {0: 0}
        launches = []
        for plan, size, group, _, args in self._launches:
            numbered = list(args)
            for place, code in enumerate(plan._codes.values()):
                if code == SVM_ADDRESS or (code == MEMORY_HANDLE and args[place] not in numbers):
                    return ()
                if code == MEMORY_HANDLE:
                    numbered[place] = numbers[args[place]]
            launches.append((plan, size, group, tuple(numbered)))
        return tuple(launches)


prepare_recall(Vector, Storage, survey, forced_strategy, Recording)
