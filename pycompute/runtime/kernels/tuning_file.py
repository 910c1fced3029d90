"""Files of tile shapes: the shipped ones, and those that `python -m pycompute tune` saves for a device."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from pycompute.opencl.building import disk_cache

if TYPE_CHECKING:
    from pycompute.opencl import Device

MAX_BYTES = 1 << 17

_KERNELS = os.path.dirname(__file__)
_GROUPS = (64, 128, 192, 256, 384, 512, 768, 1024)
_VECTOR_BYTES = (16, 32, 64)
_REGISTERS_PER_GROUP = 1 << 16
_MOST_ITEMS = 128
# These kernels keep a bit for each of a work-item's elements in one word.
_MOST_MARKED = {"merge": 31, "merge_sort": 31, "segmented_sort": 31, "set_operation": 31, "find": 64}


class Shape(NamedTuple):
    group: int  # work-items in a work-group
    items: int  # elements that a work-item holds
    registers: int = 0  # NVIDIA's limit per work-item; 0 leaves it to the compiler
    vector_bytes: int = 16  # consecutive bytes that a work-item moves


class Slot(NamedTuple):
    table: str
    size: int  # the most bytes that a work-item holds per element


class Entry(NamedTuple):
    shape: Shape
    score: float | None = None  # elements per nanosecond, if it was measured
    device: str | None = None  # the one that it was measured on


def is_allowed(table: str, shape: Shape) -> bool:
    """Whether the table's kernels are written for such a shape."""
    return (
        all(type(number) is int for number in shape)
        and shape.group in _GROUPS
        and 1 <= shape.items <= _MOST_MARKED.get(table, _MOST_ITEMS)
        and (shape.registers == 0 or 32 <= shape.registers <= min(_REGISTERS_PER_GROUP // shape.group, 255))
        and shape.group * shape.items < 1 << 16  # kernels keep places within a tile in 16 bits
        and shape.vector_bytes in _VECTOR_BYTES
    )


@lru_cache(maxsize=4)
def read_shipped(name: str) -> dict[Slot, Entry]:
    import json

    with open(os.path.join(_KERNELS, "tunings", f"{name}.json"), "rb") as file:
        return _entries(json.load(file)["shapes"])


def saved_path(device: Device, strategy: str) -> str | None:
    """None if the cache is off. Neither eviction nor `cache.clear` touches a file of this name."""
    folder = disk_cache.active_folder()
    if folder is None:
        return None
    return os.path.join(folder, f"tuning-{disk_cache.key_of(device._identity, strategy)[:16]}.json")


def read_saved(path: str) -> dict[Slot, Entry]:
    """Nothing, unless the file is as `save` left it for these very kernels."""
    import json

    if not os.path.isfile(path):  # opening a pipe would wait
        return {}
    try:
        with open(path, "rb") as file:
            content = json.loads(file.read(MAX_BYTES))
        if content["stamp"] != _stamp(path, content["shapes"]):
            return {}
        entries = _entries(content["shapes"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}
    return {slot: entry for slot, entry in entries.items() if is_allowed(slot.table, entry.shape)}


def save(path: str, entries: dict[Slot, Entry]) -> None:
    """Write under another name and rename, so that a reader or an interrupt never meets half a file."""
    import tempfile

    folder = os.path.dirname(path)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=folder)
    try:
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(as_text(entries, _stamp(path, _rows(entries))))
        os.replace(partial, path)
    finally:
        disk_cache.remove(partial)


def as_text(entries: dict[Slot, Entry], stamp: str | None = None) -> str:
    """JSON with one shape to a line."""
    import json

    head = f'"stamp": "{stamp}", ' if stamp else ""
    lines = ",\n".join(json.dumps(row) for row in _rows(entries))
    return f'{{{head}"shapes": [\n{lines}\n]}}\n'


def _rows(entries: dict[Slot, Entry]) -> list[dict[str, Any]]:
    rows = []
    for slot in sorted(entries):
        shape, score, device = entries[slot]
        measured = {} if score is None else {"score": score, "device": device}
        rows.append({**slot._asdict(), "shape": list(shape), **measured})
    return rows


def _entries(rows: Any) -> dict[Slot, Entry]:
    return {
        Slot(row["table"], row["size"]): Entry(Shape(*row["shape"]), row.get("score"), row.get("device"))
        for row in rows
    }


def _stamp(path: str, rows: Any) -> str:
    """A shape was checked with one device and one text of the kernels, and is trusted with no other."""
    return disk_cache.key_of(os.path.basename(path), _version(), rows)


@lru_cache(maxsize=1)
def _version() -> int:
    """A checksum of the kernels, the shipped shapes and the code that reads them."""
    import zlib

    checksum = 0
    for folder, _, names in sorted(os.walk(_KERNELS)):
        for name in sorted(names):
            if name.endswith((".cl", ".json", ".py")):
                with open(os.path.join(folder, name), "rb") as file:
                    checksum = zlib.crc32(file.read(), checksum)
    return checksum
