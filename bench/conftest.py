"""The options, the work done ahead, and the closing tables."""

from pathlib import Path

import pytest

import pycompute as pc
from bench import ahead, report
from bench.cases import SELECTIONS
from bench.lineup import PEERS
from bench.parallel import CORES
from bench.run import Run


def size_list(text):
    sizes = [2 ** int(part[2:]) if part.startswith("2^") else int(part) for part in text.split(",")]
    if min(sizes) < 1:
        raise ValueError(text)
    return sizes


def pytest_addoption(parser):
    add = parser.getgroup("pycompute benchmarks").addoption
    add("--size", type=size_list, help="lengths, as in 2^20,1000000 (default: 2^28 on a GPU, 2^24 on a CPU)")
    add("--peers", help=f"'none', or some of {','.join(PEERS)} (default: all present, less NumPy on a GPU)")
    add("--seconds", type=float, help="time for a contender's rounds (default: 0.05 on a GPU, 0.3 on a CPU)")
    add("--patience", type=float, help="time a peer on less data if a call would take more seconds")
    add("--jobs", type=int, default=CORES // 2, help="processes that build the programs first; 1 for none")
    add("--json", type=Path, help="save the results to this file after every row")


def pytest_configure(config):
    for name in SELECTIONS:
        config.addinivalue_line("markers", f"{name}: a row of that table")
    for name in PEERS:
        config.addinivalue_line("markers", f"{name}: an algorithm that this peer has")
    # Intel's driver writes a log for every build, and pyopencl warns of each.
    config.addinivalue_line("filterwarnings", "ignore:Non-empty compiler output")


def pytest_sessionstart(session):
    try:
        session.config.bench_run = Run(session.config.option)
    except pc.Error as error:
        raise pytest.UsageError(str(error)) from error


def pytest_generate_tests(metafunc):
    if "size" in metafunc.fixturenames:
        metafunc.parametrize("size", metafunc.config.bench_run.sizes, scope="session")


def cases_of(items):
    """The case and size of each benchmark that has both."""
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if "case" in given and "size" in given:
            yield given["case"], given["size"]


@pytest.fixture(scope="session", autouse=True)
def built_programs(request):
    run = request.config.bench_run
    names = list(dict.fromkeys(case.name for case, _ in cases_of(request.session.items)))
    jobs = min(request.config.option.jobs, len(names))
    if jobs > 1:
        ahead.build_programs(names, max(run.sizes), run.lineup.present, jobs)


@pytest.fixture
def run(request):
    run, items = request.config.bench_run, request.session.items
    run.group = request.path.stem.removeprefix("test_").partition("_")[0]
    if any(cases_of([request.node])):
        ahead.prepare_references(cases_of(items[items.index(request.node) :]))
    return run


def pytest_terminal_summary(terminalreporter, config):
    run = config.bench_run
    if run.results.rows:
        terminalreporter.section("results")
        for line in [*report.markdown(run.results), *run.absences()]:
            terminalreporter.line(line)
