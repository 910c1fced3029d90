"""Processes that run trials, so that a shape which hangs or crashes the driver costs only its own result."""

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any, NamedTuple

# A function, and then its arguments.
Job = tuple[Callable[..., Any], *tuple[Any, ...]]

JOB_SECONDS = 60


class FailedTrial(NamedTuple):
    reason: str


class OutOfTimeError(Exception):
    """The time that the user allowed is over."""


def _serve(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    try:
        while True:
            function, *arguments = connection.recv()
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = FailedTrial(f"{type(error).__name__}: {error}".splitlines()[0])
            connection.send(answer)
    except (EOFError, OSError):  # the parent is gone
        return


class _Worker:
    def __init__(self) -> None:
        # A driver does not survive a fork.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def answer(self) -> Any:
        if not self.connection.poll():
            return FailedTrial(f"no answer in {JOB_SECONDS} s")
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            return FailedTrial("the process crashed")


class Workers:
    """Up to `count` processes, started as they are needed. `deadline` is on the monotonic clock."""

    def __init__(self, count: int, deadline: float) -> None:
        self.count = count
        self._deadline = deadline
        self._all: list[_Worker] = []

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Each job's index with its answer or a `FailedTrial`, as they finish."""
        waiting = deque(enumerate(jobs))
        busy: dict[_Worker, tuple[int, float]] = {}
        while waiting or busy:
            while waiting and len(busy) < self.count:
                worker, (index, job) = self._idle(busy), waiting.popleft()
                worker.connection.send(job)
                busy[worker] = index, time.monotonic() + JOB_SECONDS
            until = min(self._deadline, *(due for _, due in busy.values()))
            ready = wait([worker.connection for worker in busy], until - time.monotonic())
            if time.monotonic() >= self._deadline:
                raise OutOfTimeError
            for worker, (index, due) in list(busy.items()):
                if worker.connection in ready or time.monotonic() >= due:
                    del busy[worker]
                    answer = worker.answer()
                    if isinstance(answer, FailedTrial):
                        self._end([worker])  # a failed launch may have left its context unusable
                    yield index, answer

    def call(self, *job: Any) -> Any:
        [(_, answer)] = self.run([job])
        return answer

    def close(self) -> None:
        self._end(list(self._all))

    def _idle(self, busy: dict[_Worker, Any]) -> _Worker:
        self._end([worker for worker in self._all if worker not in busy and not worker.process.is_alive()])
        if len(self._all) == len(busy):
            self._all.append(_Worker())
        return next(worker for worker in self._all if worker not in busy)

    def _end(self, workers: list[_Worker]) -> None:
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.join()
            worker.connection.close()
            self._all.remove(worker)
