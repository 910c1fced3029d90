"""The host's time for a small call beside its peers', and the bound that it should meet."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from bench import launches, small_calls
from bench.backlog import Backlog
from bench.device import is_cpu
from bench.lineup import Lineup
from bench.results import OURS
from bench.series import SIZE, Series

pytestmark = pytest.mark.overhead

CALLS, ROUNDS = 100, 40
FEW, MANY, PENDING_ROUNDS, PENDING_BOUND = 50, 5000, 20, 1.3


@dataclass
class Goal:
    """A row: each contender's series, and the most that our time may be over one peer's."""

    name: str
    series: dict[str, Callable[[Lineup], Series]]
    bound: float | None
    peer: str
    cpu_peer: str | None = None  # Takes the place of `peer` on a CPU driver.
    needs: str | None = None  # The peer whose objects our call takes.
    held: bool = False  # Whether the queue is held in a round, which all contenders must then share.
    calls: int = CALLS
    blocks: bool = False


def launching(name, ours, bound, needs=None, calls=CALLS, **peers):
    """A row of launches.py. The first peer sets the bound."""

    def made(kind, peer):
        return lambda lineup: kind(lineup.ours.queue, lineup.present.get(peer))

    series = {OURS: made(ours, needs)} | {peer: made(kind, peer) for peer, kind in peers.items()}
    return Goal(name, series, bound, next(iter(peers)), needs=needs, held=True, calls=calls)


def calling(name, forms, bound, *peers, needs=None, blocks=False):
    """A row of small_calls.py. Of two peers, the second sets the bound on a CPU driver."""

    def made(who, owner):
        return lambda lineup: small_calls.SmallCalls(
            forms[who], forms["numpy"], lineup.present[who], lineup.present[owner]
        )

    series = {OURS: made(OURS, needs or OURS)} | {peer: made(peer, peer) for peer in peers}
    return Goal(name, series, bound, *peers, needs=needs, blocks=blocks)


def with_pyopencls(name, ours, bound):
    return launching(name, ours, bound, needs="pyopencl", pyopencl=launches.Typed)


CALL_GOALS = {
    "buffers": launching(
        "kernel, our Buffers", launches.Launches, 0.7, pyopencl=launches.Typed, c=launches.FromC
    ),
    "vectors": launching("kernel, Vectors", launches.WithVectors, 0.9, pyopencl=launches.Typed),
    "local": launching(
        "kernel, LocalMemory", launches.WithLocalMemory, 0.9, pyopencl=launches.TypedWithLocalMemory
    ),
    "wrapped": with_pyopencls("kernel, buffers from from_pyopencl", launches.WithWrappedBuffers, 0.9),
    "foreign": with_pyopencls("kernel, pyopencl's queue and buffers", launches.WithPyOpenCLBuffers, 1.2),
    "arrays": with_pyopencls("kernel, pyopencl's Arrays", launches.WithPyOpenCLArrays, 3),
    "on_array": calling("transform of an Array", small_calls.TRANSFORM, 1, "pyopencl", needs="pyopencl"),
    "scale": calling("v * i", small_calls.SCALE, 1, "torch", "pyopencl"),
    "add": calling("v + v", small_calls.ADD, 1, "torch", "pyopencl"),
    "zip": calling("transform of a zip", small_calls.ZIP, 1, "torch", "pyopencl"),
    "scan": calling("scan of v[i:]", small_calls.SCAN, 1, "torch", "pyopencl"),
    "sum": calling("sum of v[i:]", small_calls.SUM, 1.2, "torch", blocks=True),
    "copy_if": calling("copy_if, a new bound", small_calls.COPY_IF, 1.2, "torch", blocks=True),
    "argsort": calling("argsort of v[i:]", small_calls.ARGSORT, 1.2, "torch"),
}
GOALS = CALL_GOALS | {
    "lookup": calling("transform that can fault", small_calls.LOOKUP, None, "pyopencl"),
    "bound": launching("bound launch", launches.Bound, None, c=launches.BoundFromC),
    "kernel_graph": launching(
        "graph of 100 kernel calls", launches.KernelGraph, 1.2, calls=1, c=launches.GraphFromC
    ),
    "transform_graph": launching(
        "graph of 100 transforms", launches.TransformGraph, 1.2, calls=1, c=launches.GraphFromC
    ),
}
# Plain C shows how much of the growth with pending calls is the driver's own.
PENDING_GOALS = {key: goal for key, goal in CALL_GOALS.items() if not goal.blocks} | {
    "c": launching("kernel, from plain C", launches.FromC, None, needs="c", c=launches.FromC),
    "lookup": GOALS["lookup"],
}


def require(lineup, *peers):
    for peer in peers:
        if not lineup.admits(peer):
            pytest.skip(f"needs the peer {peer}")


@pytest.mark.parametrize(("key", "who"), [(key, who) for key, goal in GOALS.items() for who in goal.series])
def test_call(measure, lineup, queue, key, who):
    goal = GOALS[key]
    require(lineup, goal.needs)
    peer = (is_cpu(queue.device) and goal.cpu_peer) or goal.peer
    with Backlog(queue) as backlog:
        entrant = goal.series[who](lineup).entrant(goal.calls, backlog if goal.held else None)
        measure(goal.name, SIZE, entrant, ROUNDS, bounds={peer: goal.bound})


@pytest.mark.parametrize("who", [OURS, f"{FEW} pending"])
@pytest.mark.parametrize("key", PENDING_GOALS)
def test_pending(measure, benchmark, lineup, queue, key, who):
    goal, depth = PENDING_GOALS[key], MANY if who == OURS else FEW
    require(lineup, goal.needs, "c")
    with Backlog(queue, depth, timer=lineup.present["c"]) as backlog:
        entrant = goal.series[OURS](lineup).entrant(FEW, backlog)
        bounds = {f"{FEW} pending": PENDING_BOUND if goal.bound else None}
        measure(f"{goal.name}; {MANY:,} pending", SIZE, entrant, PENDING_ROUNDS, bounds=bounds)
    if backlog.depth < depth:
        benchmark.extra_info["fewer_pending"] = backlog.depth
