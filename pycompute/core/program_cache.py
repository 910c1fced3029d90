"""Builds from source through a context's recent programs and the disk cache."""

import functools
import os
from contextlib import suppress
from time import perf_counter_ns

from pycompute.core import disk_cache, hook, lifetime, waiting
from pycompute.core.compiling import compiled, described
from pycompute.core.context import shared_by_handle
from pycompute.core.device import Device
from pycompute.core.includes import Includes, find_includes
from pycompute.core.program import Program
from pycompute.core.signature import Parameter
from pycompute.errors import Error

MAX_RECENT = 64
counts = {"builds": 0, "disk_hits": 0, "memory_hits": 0}


def stamped(includes: Includes) -> str:
    """The source, changed whenever an include is: a driver's own cache may look at nothing else."""
    if includes.complete and not includes.texts:
        return includes.source
    stamp = disk_cache.key_of(includes.texts) if includes.complete else os.urandom(16).hex()
    return f"{includes.source}\n\ntypedef int pc_includes_{stamp};"


def build_cached(program: Program, options: str, devices: list[Device], typed: bool) -> None:
    """Give `program` a built handle. With `typed`, its kernels' parameters are found too."""
    waiting.expect_long_wait()
    # Threads that want the same program then get one build and its hits.
    with program._context._shared.building:
        _build_cached(
            program, options, devices, typed and all(device._version >= (1, 2) for device in devices)
        )


def _build_cached(program: Program, options: str, devices: list[Device], typed: bool) -> None:
    includes = find_includes(program.source, program._folder, options)
    source = stamped(includes)
    key = disk_cache.key_of(source, options, typed, [device._identity for device in devices])
    recent = program._context._shared.programs
    recent_key = f"{key} {[device._ptr for device in devices]}"

    if built := recent.pop(recent_key, None):
        counts["memory_hits"] += 1
    elif built := _load(key, program, options, devices):
        counts["disk_hits"] += 1
    else:
        start = perf_counter_ns()
        built = described(program, source, options, devices, typed)
        hook.current().built(start, perf_counter_ns())
        counts["builds"] += 1
        # The compiler read the includes for itself, and they may have been saved meanwhile.
        if not includes.complete or includes != find_includes(program.source, program._folder, options):
            program._become(built)
            return
        if _store(key, built, devices) and devices[0]._is_pocl:
            # PoCL compiles again at each new local size, and puts that work only in the first binary that a
            # program is asked for. So launches get a twin, which is asked once they are over.
            twin = compiled(program, source, options, devices, typed)
            twin._signatures, twin._save_again = built._signatures, functools.partial(_replace, key, devices)
            built = twin
    recent[recent_key] = built
    for oldest in list(recent)[:-MAX_RECENT]:
        _retire(recent.pop(oldest, None))
    program._become(built)


def forget(program: Program) -> None:
    """Before a handle is built anew, perhaps with other options: it may be one that the cache gave out."""
    recent = program._context._shared.programs
    for key, built in list(recent.items()):
        if built == program:
            recent.pop(key, None)


def _retire(built: Program | None) -> None:
    if built is not None and built._save_again is not None:
        built._save_again(built)


def _retire_all() -> None:
    for shared in list(shared_by_handle.values()):
        for built in list(shared.programs.values()):
            _retire(built)


lifetime.last_jobs.append(_retire_all)


def _replace(key: str, devices: list[Device], built: Program) -> None:
    if disk_cache.load(key) is not None:  # unless the cache was cleared or moved
        _store(key, built, devices)


def _store(key: str, built: Program, devices: list[Device]) -> bool:
    """An entry is a line of JSON, and then the binaries."""
    import json

    if disk_cache.active_folder() is None:
        return False
    with suppress(Error):
        binaries, listed = built.binaries, built.devices
        # PoCL lists all of the context's devices, but gives binaries only for those that it built for.
        if len(binaries) == len(listed) and all(device in listed for device in devices):
            binaries = [binaries[listed.index(device)] for device in devices]
        if len(binaries) == len(devices) and all(binaries):
            head = json.dumps({"sizes": [len(binary) for binary in binaries], "kernels": built._signatures})
            return disk_cache.store(key, b"".join([head.encode(), b"\n", *binaries]))
    return False


def _load(key: str, program: Program, options: str, devices: list[Device]) -> Program | None:
    payload = disk_cache.load(key)
    if payload is None:
        return None
    import json

    line, _, rest = payload.partition(b"\n")
    try:
        head = json.loads(line)
        if sum(head["sizes"]) != len(rest):
            return None
        binaries = []
        for size in head["sizes"]:
            binaries.append(rest[:size])
            rest = rest[size:]
        built = Program.from_binary(program._context, binaries, devices)
        built._build(options, devices)
        if head["kernels"] is not None:
            built._signatures = {
                name: [Parameter(*p) for p in listed] for name, listed in head["kernels"].items()
            }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, Error):
        return None
    return built
