"""The benchmarks' own checks must refuse wrong results. None of this needs a device."""

from types import SimpleNamespace

import numpy as np
import pytest

from bench import checks, parallel, report, small_calls, traffic
from bench.cases import BY_NAME, CASES, SELECTIONS
from bench.cliffs import CLIFFS
from bench.results import OURS, Results
from bench.timing import Entrant, time_and_check

KEYS = np.array([5, 3, 5, 3])


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that short ranges have many blocks."""
    monkeypatch.setattr(parallel, "BLOCK", 400)


@pytest.mark.parametrize(
    "order", [[3, 1, 0, 2], [1, 1, 0, 2], [0, 2, 1, 3], [1, 3, 0], [-3, 3, 0, 2], [1, 3, 0, 4]]
)
def test_only_the_stable_order_passes(order):
    checks.assert_stable_order(KEYS, np.array([1, 3, 0, 2]), np.sort(KEYS))
    with pytest.raises(AssertionError):
        checks.assert_stable_order(KEYS, np.array(order))


def test_a_fault_between_two_blocks_is_seen():
    right = np.arange(parallel.BLOCK + 1)
    wrong = np.concatenate((right[:-2], right[:-3:-1]))
    with pytest.raises(AssertionError):
        checks.assert_stable_order(np.zeros_like(wrong), wrong)
    with pytest.raises(AssertionError):
        checks.assert_sorted(right, wrong)


@pytest.mark.parametrize("wrong", [[1, 2, 3, 4], [2, 4, 3, 1], [2, 2, 3, 3], [2, 4, 1]])
def test_each_segment_must_keep_its_elements_in_order(wrong):
    x, marks = np.array([4, 2, 3, 1]), checks.starts(np.array([0, 2, 4]))
    checks.assert_sorted(x, np.array([2, 4, 1, 3]), marks)
    with pytest.raises(AssertionError):
        checks.assert_sorted(x, np.array(wrong), marks)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_every_segments_sum_is_checked(dtype):
    offsets = np.array([0, 1, 5, 399, 400, 401, 1300, 1350, 1600, 2100])
    x = np.random.default_rng(0).integers(1, 9, offsets[-1]).astype(dtype)
    totals = np.add.reduceat(x, offsets[:-1], dtype=dtype)
    checks.assert_segment_sums(x, checks.starts(offsets), totals)
    for error in np.eye(len(totals), dtype=dtype):
        with pytest.raises(AssertionError):
            checks.assert_segment_sums(x, checks.starts(offsets), totals + error)


def spoiled(result, statistical):
    """Only a share of wrong values can show in a distribution."""
    wrong = result.copy()
    if statistical:
        wrong[: len(wrong) // 2] = 0
    elif wrong.dtype == bool:
        wrong[-1] = not wrong[-1]
    else:
        wrong[-1:] += 1
    return wrong


@pytest.mark.parametrize(
    "case", [*CASES, *(cliff.case for cliff in CLIFFS.values())], ids=lambda case: case.name
)
def test_each_case_refuses_a_wrong_result(case):
    size = 1100
    results = case.numpys_results(size)
    case.check(size, results)
    for index, result in enumerate(results):
        wrong = spoiled(result, statistical=case.name.startswith("random_"))
        with pytest.raises(AssertionError):
            case.check(size, [*results[:index], wrong, *results[index + 1 :]])


def test_top_k_in_any_order_must_still_be_the_top():
    case = BY_NAME["top_k"]
    (x,), (values, places) = case.load(1100), case.numpys_results(1100)
    case.verify_unordered(x, values[::-1], places[::-1])
    for other in (places[1], x.argmin()):
        wrong = np.append(other, places[1:])
        with pytest.raises(AssertionError):
            case.verify_unordered(x, x[wrong], wrong)


def test_every_row_of_a_table_states_its_bytes():
    assert all(BY_NAME[name].moved for names in SELECTIONS.values() for name in names)


@pytest.mark.parametrize(("keys", "passes"), [([7, 7], 0), ([0x100, 0x200], 1), ([1, 0x01010000], 3)])
def test_a_radix_sort_moves_only_digits_that_vary(keys, passes):
    keys = np.array(keys, np.uint32)
    assert traffic.radix_passes([keys, keys], []) == 8 + passes * 32


def untimed_pedantic(target, setup, rounds):
    for _ in range(rounds):
        setup()
        result = target()
    return result


def test_the_checked_round_is_the_last_and_follows_the_poison():
    steps = []

    def call():
        steps.append("call")
        return len(steps)

    entrant = Entrant(call, steps.append, lambda: steps.append("before"), lambda: steps.append("poison"))
    time_and_check(SimpleNamespace(pedantic=untimed_pedantic, disabled=False), entrant, 0, 10)
    assert steps[-4:] == ["poison", "before", "call", len(steps) - 1]
    assert steps[:-4] == ["before", "call"] * (len(steps) // 2 - 2)
    assert steps.count("call") > 10


def printed(table, *sides):
    """The cells of the closing tables' lines, for sides given as (row, contender, median, extra_info)."""
    medians = [
        ({"table": table, "row": row, "size": 8, "contender": who, "calls": 1, **info}, median)
        for row, who, median, info in sides
    ]
    lines = report.markdown(Results(dict.fromkeys(("name", "driver", "strategy"), ""), medians))
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def test_a_failed_side_has_no_ratio_and_a_smaller_one_gives_a_lower_bound():
    lines = printed(
        "algorithms",
        *[("sort", OURS, 1.0, {}), ("sort", "cub", 8.0, {"smaller_size": 2})],
        *[("scan", OURS, 4.0, {"calls": 2}), ("scan", "cub", 1.0, {})],
        *[("merge", OURS, None, {}), ("merge", "cub", 1.0, {"version": "CUB 3.6.0"})],
    )
    assert ["The peer is CUB 3.6.0."] in lines
    assert ["sort", "1.00 s", ">8.00 s", ">8.00"] in lines
    assert ["scan", "2.00 s", "1.00 s", "0.50"] in lines
    assert ["merge", "FAILED", "1.00 s", ""] in lines
    assert ["Over CUB: geometric mean >2.00 in 2 rows, least 0.50 (scan)."] in lines


@pytest.mark.parametrize(
    ("ours", "info", "met"),
    [(1.0, {}, "yes"), (1.5, {}, "NO"), (None, {}, "?"), (1.0, {"fewer_pending": 300}, "?")],
)
def test_a_bound_is_met_only_by_a_whole_measurement_within_it(ours, info, met):
    bounds = {"bounds": {"c": 0.7}}
    lines = printed("overhead", ("launch", OURS, ours, bounds | info), ("launch", "c", 2.0, bounds))
    assert met in next(line for line in lines if line[0] == "launch")
    assert [f"{int(met == 'yes')} of 1 bounds are met."] in lines


@pytest.mark.parametrize("name", ["SCALE", "ADD", "ZIP", "SCAN", "SUM", "COPY_IF", "ARGSORT"])
def test_a_small_call_refuses_the_result_of_an_earlier_round(name):
    call = getattr(small_calls, name)["numpy"]
    host = SimpleNamespace(upload=np.copy, download=np.copy)
    series = small_calls.SmallCalls(call, call, host, host)
    stale = series.run([9])
    series.check(stale, 9)
    series.poison()
    with pytest.raises(AssertionError):
        series.check(stale, 9)
