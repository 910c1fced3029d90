"""`tune`: searches the tile shapes for the default device, and saves the best for later runs."""

import os
from pathlib import Path

import pycompute as pc
from pycompute._cli.tune.session import Session, describe
from pycompute._cli.tune.workers import OutOfTimeError
from pycompute._cli.tune.workloads import WORKLOADS, uses_doubles
from pycompute.errors import Error, InvalidValueError
from pycompute.opencl import Device
from pycompute.runtime.kernels import tuning, tuning_file
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy
from pycompute.runtime.kernels.tuning_file import Entry, Slot

_SHORTEST = 1 << 12
_LONGEST = 1 << 29
_GPU_LENGTH = 1 << 28
_CPU_LENGTH = 1 << 22


def run(
    tables: list[str], length: int | None, seconds: float, show: bool, reset: bool, export: str | None
) -> None:
    if length is not None and not _SHORTEST <= length <= _LONGEST:
        raise InvalidValueError(f"--length must be from {_SHORTEST} to {_LONGEST}, not {length}")
    if not seconds > 0:
        raise InvalidValueError(f"--seconds must be above 0, not {seconds}")
    device = pc.default_device()
    strategy = choose_strategy(device)
    shipped = tuning.shipped(device, strategy)
    slots = _select(device, shipped, tables)
    print(f"Device: {device.name} ({device.platform.name}), {strategy} strategy")
    if strategy == CHUNKED:
        reason = "this strategy gives each core a chunk, and has no tile shapes"
        if export:
            raise InvalidValueError(f"there is nothing to export: {reason}")
        print(f"There is nothing to tune: {reason}.")
        return
    path = tuning_file.saved_path(device, strategy)
    if path is None:
        raise Error("tunings are kept in the cache folder: unset PYCOMPUTE_CACHE, or set PYCOMPUTE_CACHE_DIR")
    print(f"File:   {path}", flush=True)
    if export:
        Path(export).touch()  # a bad path should not wait for the end of the search
    try:
        if reset:
            _reset(path, slots)
        elif show:
            _show(path, shipped, slots)
        else:
            length = length or (_CPU_LENGTH if device._is_cpu else _GPU_LENGTH)
            _tune(device, path, {slot: shipped[slot] for slot in slots}, length, seconds)
    finally:
        if export:
            Path(export).write_text(tuning_file.as_text(shipped | tuning_file.read_saved(path)), "ascii")


def _select(device: Device, shipped: dict[Slot, Entry], names: list[str]) -> list[Slot]:
    """The slots that have a workload and match any of the names: TABLE, TABLE:SIZE or :SIZE."""
    doubles = device.supports("fp64")
    spellings = {
        slot: {slot.table, f"{slot.table}:{slot.size}", f":{slot.size}"}
        for table, workload in WORKLOADS.items()
        for slot in shipped
        if slot.table == table and slot.size in workload.sizes and (doubles or not uses_doubles(slot))
    }
    for name in names:
        if not any(name in known for known in spellings.values()):
            listed = ", ".join(f"{slot.table}:{slot.size}" for slot in spellings)
            raise InvalidValueError(f"{name!r} matches none of the tables and sizes: {listed}")
    return [slot for slot, known in spellings.items() if not names or known.intersection(names)]


def _reset(path: str, slots: list[Slot]) -> None:
    saved = tuning_file.read_saved(path)
    kept = {slot: entry for slot, entry in saved.items() if slot not in slots}
    if kept:
        tuning_file.save(path, kept)
    else:
        Path(path).unlink(missing_ok=True)
    print(f"Saved shapes removed: {len(saved) - len(kept)}")


def _show(path: str, shipped: dict[Slot, Entry], slots: list[Slot]) -> None:
    saved = tuning_file.read_saved(path)
    if not saved and os.path.exists(path):
        print("The file is ignored: it is damaged, or was made for another version of pycompute.")
    for slot in slots:
        shape, score, device = saved.get(slot, shipped[slot])
        measured = f", {score} elements/ns on {device}" if score else ""
        print(f"{describe(slot, shape):<68} {'saved' if slot in saved else 'shipped'}{measured}")


def _tune(device: Device, path: str, shipped: dict[Slot, Entry], length: int, seconds: float) -> None:
    saved = tuning_file.read_saved(path)
    tuning_file.save(path, saved)  # fails now if the folder cannot be written
    shapes = {slot: saved.get(slot, entry).shape for slot, entry in shipped.items()}
    session = Session(device, path, shapes, length, seconds)
    try:
        session.run()
    except (OutOfTimeError, KeyboardInterrupt):
        print("Stopped early. The shapes found so far are saved, and another run starts from them.")
    ended = [search for search in session.searches if not search.candidates]
    changed = sum(search.shape != shapes[search.slot] for search in session.searches)
    print(f"Searches finished: {len(ended)} of {len(shapes)}. Shapes changed: {changed}.")
    if failed := [search.slot for search in ended if search.seconds is None]:
        listed = ", ".join(f"{slot.table}:{slot.size}" for slot in failed)
        raise Error(f"the shape in use was itself rejected for {listed}")
