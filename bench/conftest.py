"""The options, the work done ahead, the `measure` fixture, and the closing tables."""

import os

import pytest

import pycompute as pc
from bench import ahead, device, report
from bench.cases import SELECTIONS
from bench.lineup import PEERS, Lineup
from bench.parallel import CORES
from bench.results import BANDWIDTH, Results, size_label
from bench.timing import FEWEST_ROUNDS, time_and_check, unsaved_if_stopped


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


def pytest_configure(config):
    tables = ["overhead", "programs", "arrays", "groups", "functions", "first_calls"]
    for name in [*SELECTIONS, *tables, "new_lengths", "huge_segments"]:
        config.addinivalue_line("markers", f"{name}: a row of that table")
    for name in PEERS:
        config.addinivalue_line("markers", f"{name}: an algorithm that this peer has")
    # Intel's driver writes a log for every build, and pyopencl warns of each.
    config.addinivalue_line("filterwarnings", "ignore:Non-empty compiler output")
    os.environ["SCIPY_ARRAY_API"] = "1"  # scikit-learn needs it for other arrays than NumPy's.
    config.labelled = []  # The benchmark fixtures, for the closing tables.


def wanted_peers(named, on_cpu):
    if named is None:
        return [name for name in PEERS if on_cpu or name != "numpy"]
    wanted = [] if named == "none" else named.split(",")
    if unknown := set(wanted) - set(PEERS):
        raise pytest.UsageError(f"no peer is called {min(unknown)!r}; there are {', '.join(PEERS)}")
    return wanted


def pytest_sessionstart(session):
    config, option = session.config, session.config.option
    try:
        queue = pc.default_queue()
    except pc.Error as error:
        raise pytest.UsageError(str(error)) from error
    on_cpu = device.is_cpu(queue.device)
    option.size = option.size or [2**24 if on_cpu else 2**28]
    if option.seconds is None:
        option.seconds = 0.3 if on_cpu else 0.05
    config.lineup = Lineup(queue, wanted_peers(option.peers, on_cpu))
    if option.peers and config.lineup.absences:
        raise pytest.UsageError("\n".join(config.lineup.absences))


def pytest_generate_tests(metafunc):
    if "size" in metafunc.fixturenames:
        metafunc.parametrize("size", metafunc.config.option.size, scope="session")


def table_of(item):
    return item.path.stem.removeprefix("test_")


def parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def cases_of(items):
    """The name and size of each case that these benchmarks run, once each."""
    given = [parameters(item) for item in items]
    return list(dict.fromkeys((each["case"], each["size"]) for each in given if "case" in each))


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Leave out absent peers, and keep the copies that give the bandwidth whenever a table needs it."""
    items[:] = [item for item in items if config.lineup.admits(parameters(item).get("who"))]
    copies = [item for item in items if table_of(item) == BANDWIDTH]
    yield
    if cases_of(items) or any(table_of(item) == "programs" for item in items):
        items += [copy for copy in copies if copy not in items]


@pytest.fixture(scope="session")
def lineup(pytestconfig):
    return pytestconfig.lineup


@pytest.fixture(scope="session")
def queue(lineup):
    return lineup.ours.queue


@pytest.fixture(scope="session")
def built_programs(request, lineup):
    option = request.config.option
    names = list(dict.fromkeys(name for name, _ in cases_of(request.session.items)))
    jobs = min(option.jobs, len(names))
    if jobs > 1:
        ahead.build_programs(names, max(option.size), lineup.present, jobs)


@pytest.fixture
def case(request, built_programs):
    """The case of the parameter's name, with its inputs and NumPy's results ready."""
    items = request.session.items
    upcoming = cases_of(items[items.index(request.node) :])
    ahead.prepare_references((ahead.case_named(name), size) for name, size in upcoming)
    return ahead.case_named(request.param)


@pytest.fixture
def label(request, benchmark):
    """Gives the benchmark its group, and the extra_info from which the tables and plots are made."""

    def label(row, size, calls=1, **info):
        table, who = table_of(request.node), parameters(request.node)["who"]
        benchmark.group = " ".join(filter(None, (f"{table}:", row, size_label(size))))
        benchmark.extra_info.update(table=table, row=row, size=size, contender=who, calls=calls, **info)
        if version := getattr(request.config.lineup.present.get(who), "version", None):
            benchmark.extra_info["version"] = version
        request.config.labelled.append(benchmark)

    return label


@pytest.fixture
def measure(request, benchmark, label):
    """Times and checks an entrant as the side of a row that the test's parameter `who` names."""

    def measure(row, size, entrant, rounds=FEWEST_ROUNDS, **info):
        label(row, size, entrant.calls, **info)
        with unsaved_if_stopped(benchmark):
            time_and_check(benchmark, entrant, request.config.option.seconds, rounds)

    return measure


def pytest_benchmark_update_machine_info(machine_info):
    machine_info["device"] = device.description(pc.default_device())


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    medians = [
        (benchmark.extra_info, None if benchmark.has_error else benchmark.stats["median"])
        for benchmark in config.labelled
        if benchmark.enabled
    ]
    if medians:
        terminalreporter.section("results")
        results = Results(device.description(pc.default_device()), medians)
        for line in [*report.markdown(results), *config.lineup.absences]:
            terminalreporter.line(line)
