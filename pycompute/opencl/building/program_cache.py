"""Builds from source through a context's recent programs and the disk cache."""

from contextlib import suppress
from time import perf_counter_ns

from pycompute.errors import Error
from pycompute.opencl.base import hook, waiting
from pycompute.opencl.building import disk_cache
from pycompute.opencl.building.compiler_input import compiler_input
from pycompute.opencl.building.compiling import compiled, described
from pycompute.opencl.building.includes import Includes, find_includes
from pycompute.opencl.building.options import BuildOptions
from pycompute.opencl.building.signature import KernelParameter
from pycompute.opencl.device import Device
from pycompute.opencl.program import Program

MAX_RECENT = 64
counts = {"builds": 0, "disk_hits": 0, "memory_hits": 0}


def build_cached(program: Program, options: BuildOptions, devices: list[Device], typed: bool) -> None:
    """Give `program` a built handle. With `typed`, its kernels' parameters are found too."""
    waiting.expect_long_wait()
    # Threads that want the same program then get one build and its hits.
    with program._context._shared.building:
        _build_cached(
            program, options, devices, typed and all(device._version >= (1, 2) for device in devices)
        )


def _build_cached(program: Program, options: BuildOptions, devices: list[Device], typed: bool) -> None:
    source, folder, context = program.source, program._folder, program._context
    includes = find_includes(source, folder, options)
    identities = [device._identity for device in devices]
    key = disk_cache.key_of(source, includes, options.macros, options.flags, typed, identities)
    recent = context._shared.programs
    recent_key = f"{key} {[device._ptr for device in devices]}"

    if built := recent.pop(recent_key, None):
        counts["memory_hits"] += 1
    elif built := _load(key, program, options, devices, typed):
        counts["disk_hits"] += 1
    else:
        with compiler_input(source, program._name, folder, options, includes) as given:
            start = perf_counter_ns()
            built = described(context, given, devices, typed)
            hook.current().built(start, perf_counter_ns())
            counts["builds"] += 1
            # The compiler read the includes for itself, and they may have been saved meanwhile.
            if not includes.complete or includes != find_includes(source, folder, options):
                program._become(built)
                return
            # Includes may reach the driver by temporary paths, which its own cache would not know again.
            keeps_binaries = bool(includes.searched) or not devices[0]._quirks.compiles_to_give_binaries
            _store(key, built, devices, keeps_binaries)
    recent[recent_key] = built
    for oldest in list(recent)[:-MAX_RECENT]:
        recent.pop(oldest, None)
    program._become(built)


def forget(program: Program) -> None:
    """Drop a handle from the recent programs, since it is about to be rebuilt, perhaps with other options."""
    recent = program._context._shared.programs
    for key, built in list(recent.items()):
        if built == program:
            recent.pop(key, None)


def _store(key: str, built: Program, devices: list[Device], keeps_binaries: bool) -> None:
    """An entry is a line of JSON, and then the binaries. With none, the driver's own cache has the code."""
    import json

    if disk_cache.active_folder() is None:
        return
    binaries = _binaries(built, devices) if keeps_binaries else []
    if binaries is not None:
        head = json.dumps({"sizes": [len(binary) for binary in binaries], "kernels": built._signatures})
        disk_cache.store(key, b"".join([head.encode(), b"\n", *binaries]))


def _binaries(built: Program, devices: list[Device]) -> list[bytes] | None:
    with suppress(Error):
        binaries, listed = built.binaries, built.devices
        # PoCL lists all of the context's devices, but gives binaries only for those that it built for.
        if len(binaries) == len(listed) and all(device in listed for device in devices):
            binaries = [binaries[listed.index(device)] for device in devices]
        if len(binaries) == len(devices) and all(binaries):
            return binaries
    return None


def _load(
    key: str, program: Program, options: BuildOptions, devices: list[Device], typed: bool
) -> Program | None:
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
        if binaries:
            built = Program.from_binary(program._context, binaries, devices)
            built._build(options.flags, devices)
        else:
            with compiler_input(
                program.source, program._name, None, options, Includes([], {}, True)
            ) as given:
                built = compiled(program._context, given, devices, typed)
        built._source, built._name, built._folder = program.source, program._name, program._folder
        if head["kernels"] is not None:
            built._signatures = {
                name: [KernelParameter(*p) for p in listed] for name, listed in head["kernels"].items()
            }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, Error):
        return None
    return built
