"""`demo`: the most frequent 4-byte sequences in files, on the device and in NumPy."""

import os
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import pycompute as pc
from pycompute.errors import Error, InvalidValueError

_WIDTH = 4
_SHOWN = 10
_DEFAULT_BYTES = 64_000_000

_Result = TypeVar("_Result")


def _read_standard_library(limit: int) -> list[bytes]:
    contents = []
    for folder, subfolders, names in os.walk(sysconfig.get_path("stdlib")):
        subfolders[:] = sorted(set(subfolders) - {"site-packages"})
        for name in sorted(names):
            path = Path(folder, name)
            if path.suffix == ".py" and path.is_file() and path.stat().st_size <= limit:
                contents.append(path.read_bytes())
                limit -= len(contents[-1])
    return contents


def _read_files(paths: list[str], limit: int) -> list[bytes]:
    contents = []
    room = limit
    for path in paths:
        try:
            with open(path, "rb") as file:
                contents.append(file.read(room + 1))
        except OSError as error:
            raise InvalidValueError(f"cannot read {path!r}: {error.strerror}") from error
        room -= len(contents[-1])
        if room < 0:
            raise InvalidValueError(f"{path!r} takes the input past this device's limit of {limit:,} bytes")
    return contents


def _join(contents: list[bytes]) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """All the bytes, and for each window of them whether it lies within one file."""
    text = np.frombuffer(b"".join(contents), np.uint8)
    within_file = np.zeros(len(text), bool)
    start = 0
    for content in contents:
        within_file[start : start + max(len(content) - _WIDTH + 1, 0)] = True
        start += len(content)
    if not within_file.any():
        raise InvalidValueError(f"the input is too short: no file has {_WIDTH} bytes")
    return text, within_file[: 1 - _WIDTH]


def _pack(a: Any, b: Any, c: Any, d: Any) -> Any:
    """The first byte goes on top, so that numbers sort as their bytes do."""
    return np.uint32(a) << 24 | np.uint32(b) << 16 | np.uint32(c) << 8 | d


def _rank_on_device(text: pc.Vector, within_file: pc.Vector) -> tuple[Any, Any]:
    """Every distinct sequence and its count: most frequent first, and ties in byte order."""
    shifted = [text[shift : shift + len(within_file)] for shift in range(_WIDTH)]
    windows = pc.copy_if(pc.transform(pc.views.zip(*shifted), _pack), mask=within_file)
    sequences, counts = pc.group_count(windows)
    pc.sort_by_key(counts, sequences, reverse=True)
    return sequences, counts


def _rank_in_numpy(text: NDArray[np.uint8], within_file: NDArray[np.bool_]) -> tuple[Any, Any]:
    overlapping = np.ndarray(len(within_file), ">u4", text, strides=(1,))
    sequences, counts = np.unique(overlapping.astype(np.uint32)[within_file], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return sequences[order], counts[order]


def _timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    """The result of `work`, and the milliseconds until the device has finished it."""
    start = time.perf_counter()
    result = work()
    pc.default_queue().finish()
    return result, (time.perf_counter() - start) * 1000


def run(files: list[str]) -> None:
    device = pc.default_queue().device
    # The largest buffer holds an 8-byte count for each window.
    limit = device.max_mem_alloc_size // 8
    contents = _read_files(files, limit) if files else _read_standard_library(min(limit, _DEFAULT_BYTES))
    text, within_file = _join(contents)
    origin = "" if files else " of Python's standard library"
    print(f"Device: {device.name} ({device.platform.name})")
    print(
        f"Input:  {len(text):,} bytes in {len(contents):,} file{'s' * (len(contents) > 1)}{origin}",
        flush=True,
    )

    resident, upload = _timed(lambda: (pc.asvector(text), pc.asvector(within_file)))
    first_run = _timed(lambda: _rank_on_device(*resident))[1]
    ranking, compute = _timed(lambda: _rank_on_device(*resident))
    (sequences, counts), download = _timed(lambda: [column.to_numpy() for column in ranking])
    expected, in_numpy = _timed(lambda: _rank_in_numpy(text, within_file))
    if not (np.array_equal(sequences, expected[0]) and np.array_equal(counts, expected[1])):
        raise Error("the device's counts differ from NumPy's; this is a fault in pycompute or the driver")

    print(f"\nThe most frequent of {len(sequences):,} distinct {_WIDTH}-byte sequences:")
    for sequence, count in zip(sequences[:_SHOWN].tolist(), counts[:_SHOWN].tolist(), strict=True):
        print(f"{count:>14,}  {sequence.to_bytes(_WIDTH, 'big')!r}")
    print("Every count matches NumPy's.\n")
    print(f"pycompute {compute:10.1f} ms  on resident data, {in_numpy / compute:.2f} times NumPy's speed")
    print(f"NumPy     {in_numpy:10.1f} ms")
    print(f"transfer  {upload + download:10.1f} ms  to the device and back")
    print(
        f"build     {max(first_run - compute, 0):10.1f} ms  what the first run took more, mostly for kernels"
    )
