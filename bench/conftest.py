"""The options, the choice of what runs, and the closing table."""

import dataclasses
import json
from contextlib import contextmanager
from pathlib import Path

import pytest

import pycompute as pc
from bench import report
from bench.lineup import OURS, PEERS, Lineup


def size_list(text):
    sizes = [2 ** int(part[2:]) if part.startswith("2^") else int(part) for part in text.split(",")]
    if min(sizes) < 1:
        raise ValueError(text)
    return sizes


def pytest_addoption(parser):
    group = parser.getgroup("pycompute benchmarks")
    group.addoption(
        "--size", type=size_list, help="lengths, as in 2^20,1000000 (default: 2^28 on a GPU, 2^24 on a CPU)"
    )
    group.addoption(
        "--peers",
        help=f"'none', or some of {','.join(PEERS)} (default: all that are present, less NumPy on a GPU)",
    )
    group.addoption("--seconds", type=float, default=0.3, help="time to spend on each measurement's rounds")
    group.addoption(
        "--patience", type=float, help="time a peer on less data if a call would take more seconds"
    )
    group.addoption("--json", type=Path, help="also save the table to this file")


class Run:
    """What one run measures, and its results."""

    def __init__(self, config):
        self.queue = pc.default_queue()
        on_cpu = self.queue.device._is_cpu
        self.sizes = config.getoption("size") or [2**24 if on_cpu else 2**28]
        self.seconds = config.getoption("seconds")
        self.patience = config.getoption("patience")
        self.rows = {}

        named = config.getoption("peers")
        if named is None:
            wanted = [name for name in PEERS if on_cpu or name != "numpy"]
        else:
            wanted = [] if named == "none" else named.split(",")
        if unknown := set(wanted) - set(PEERS):
            raise pytest.UsageError(f"no peer is called {min(unknown)!r}; there are {', '.join(PEERS)}")
        self.lineup = Lineup(self.queue, wanted)
        if named and self.lineup.absent:
            raise pytest.UsageError("\n".join(self.absences()))

    def absences(self):
        return [f"{name} cannot run: {reason}" for name, reason in self.lineup.absent.items()]

    @contextmanager
    def recording(self, benchmark, name, size, contender, calls=1):
        """Enter the median of `benchmark` in the table, but only if the block's checks pass."""
        row = self.rows.setdefault((name, size), report.Row(name, size))
        row.seconds[contender] = None
        benchmark.group = f"{name} {size or ''}"
        yield row
        if benchmark.disabled:
            del row.seconds[contender]
        else:
            row.seconds[contender] = benchmark.stats["median"] / calls


def pytest_configure(config):
    config.addinivalue_line("markers", "contenders(forms): run once for each present contender's form")
    # Intel's driver writes a log for every build, and pyopencl warns of each.
    config.addinivalue_line("filterwarnings", "ignore:Non-empty compiler output")


def pytest_sessionstart(session):
    try:
        session.config.bench_run = Run(session.config)
    except pc.Error as error:
        raise pytest.UsageError(str(error)) from error


def pytest_generate_tests(metafunc):
    run = metafunc.config.bench_run
    if "size" in metafunc.fixturenames:
        metafunc.parametrize("size", run.sizes, scope="session")
    if marker := metafunc.definition.get_closest_marker("contenders"):
        forms = {name: form for name, form in marker.args[0].items() if name in run.lineup.present}
        metafunc.parametrize(("name", "form"), list(forms.items()), ids=list(forms))


@pytest.fixture
def run(request):
    return request.config.bench_run


def pytest_terminal_summary(terminalreporter, config):
    run = config.bench_run
    rows, device = list(run.rows.values()), run.queue.device
    if not rows:
        return
    terminalreporter.section(f"{device.name} ({device.platform.name})")
    legend = "Median time of a call; beside a peer's, our speed over its speed."
    for line in [*report.table(rows, [OURS, *PEERS]), "", legend, *report.means(rows), *run.absences()]:
        terminalreporter.line(line)
    if path := config.getoption("json"):
        saved = {
            "device": device.name,
            "platform": device.platform.name,
            "driver": device.get_info("driver_version"),
            "rows": [{**dataclasses.asdict(row), "ratios": row.ratios()} for row in rows],
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(saved, indent=2) + "\n")
