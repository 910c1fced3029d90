from types import SimpleNamespace

import pytest

from pycompute.algorithms import recording, replay
from pycompute.algorithms.landing import is_worth_watching
from tests.algorithms.replay.support import TIMES


@pytest.fixture
def replays(monkeypatch):
    """The commands that have been replayed."""
    sent, resend = [], replay.resend

    def spy(queue, commands, *rest):
        sent.append(commands)
        return resend(queue, commands, *rest)

    monkeypatch.setattr(replay, "resend", spy)
    return sent


@pytest.fixture
def learn(replays):
    def repeat(call):
        for _ in range(TIMES):
            replays.clear()
            call()
        assert replays

    return repeat


@pytest.fixture(params=["as chosen", "by a command", "by watching"])
def way_to_read(request, monkeypatch, queue):
    """Gives whether a call may return before its launches have ended."""
    if request.param == "by a command":
        monkeypatch.setattr(recording, "working_landings", lambda queue: None)
    if request.param == "by watching":
        gpu = SimpleNamespace(device=SimpleNamespace(_is_cpu=False))
        monkeypatch.setattr(recording, "is_worth_watching", lambda _, answer: is_worth_watching(gpu, answer))
    queue._library.pop(recording.Recording, None)
    yield request.param == "by watching" or (request.param == "as chosen" and not queue.device._is_cpu)
    queue._library.pop(recording.Recording, None)
