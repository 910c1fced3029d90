"""Where a driver departs from the OpenCL specification, or is known to give more than it promises.

This is the only file that knows a driver by its name. Every default is what the specification guarantees, so
a driver that is not listed gets only that.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pycompute.opencl.device import Device


class Quirks(NamedTuple):
    # What a driver gives beyond the specification.

    # Kernels go through Clang to the host's cores, and run on a thread's stack. Chunked kernels may then use
    # builtins, loop pragmas, unaligned accesses, large private arrays, and fences between work-groups.
    # Otherwise they are plain OpenCL C 1.2, and a scan takes two passes.
    host_compiler: bool = False
    # A buffer over host memory is that memory, with no copy. It may then span bytes between an array's
    # elements, which are otherwise copied.
    uses_host_memory_in_place: bool = False
    # Mapping a buffer gives the address of all its memory, which can then be asked to use huge pages.
    # Otherwise the pages are the driver's choice.
    maps_in_place: bool = False
    # The compiler takes inline PTX, and the device tells its compute capability. Otherwise tile code has its
    # portable bodies.
    takes_ptx: bool = False
    # PTX's `atom.add` takes floats and doubles, from compute capability 6.0. Otherwise a float sum is made of
    # integer exchanges.
    adds_floats_atomically: bool = False
    # A work-group that has started keeps running while others wait for it. Work-groups may then wait for
    # those that drew earlier tickets; the order in which they start is never assumed. Otherwise none waits
    # for another, and a scan or a pass of a sort takes three launches.
    started_groups_progress: bool = False
    # A plain load of 64 bits shows all of an atomic's write or none. Otherwise it may show half, so only an
    # atomic can confirm what it read.
    loads_64_bits_whole: bool = False

    # Faults.

    # The compiler removes a store to a struct's member if the struct is then copied whole and the member is
    # stored again: Mesa 25.0's `nir_opt_dead_write_vars` does not count a `memcpy` as a read. That pass
    # leaves volatile stores alone, so runtime/kernels/volatile.py makes all members volatile.
    drops_copied_stores: bool = False
    # A work-item's loops end silently after 65,535 turns in all (llvmpipe before Mesa 25.0). Nearly every
    # algorithm passes that on long input, so none is built, and any other device is preferred as the default.
    cuts_loops_short: bool = False
    # The vectoriser gives a wrong last value for `for (...) { b = a; a += 1.0; }` (Intel's CPU driver 2026).
    # A user's loop is marked not to be vectorised, unless it only accumulates one integer.
    miscompiles_last_values: bool = False
    # The compiler crashes on `for (k < n) { a, b = b, a + b; }` if work-items share `a` and `b` but not `n`
    # (Intel's CPU driver 2026). A function with such a loop is not vectorised across work-items.
    crashes_on_shared_recurrences: bool = False
    # The compiler crashes after it unrolls `for (...) { if (!found || x < least) { found = 1; ... } }`
    # (Intel's CPU driver 2026). A user's loop with a branch is marked not to be unrolled.
    crashes_on_unrolled_branches: bool = False
    # `clCreateKernelsInProgram` fails unless the program is built for all of its context's devices (Intel's
    # CPU driver 2026). The kernels are then made by name.
    lists_kernels_only_if_whole: bool = False
    # Sub-groups are listed, but their sums are wrong (PoCL 5). Scans go through local memory instead.
    sums_sub_groups_wrongly: bool = False
    # A migration that has to wait its turn crashes the driver (NVIDIA 580). A marker takes its place, since
    # memory moves on use anyway.
    crashes_on_migration: bool = False
    # The source of a small upload is read when the upload is enqueued, and not in its turn. A graph waits for
    # a download whose host memory it also uploads.
    reads_uploads_early: bool = False
    # Every kernel reports a limit of 256 work-items, yet runs with the size that it requires. Other drivers'
    # limits are obeyed, by building again with a smaller group.
    understates_group_limit: bool = False

    # Speed.

    # Builds are several times quicker than PoCL's, so the default device is this one among CPUs.
    builds_quickly: bool = False
    # Every build parses 900 declarations of sub-group functions, which is half the time of a small one
    # (Intel's CPU driver 2026). This option defines their header's guard, for a program that calls none.
    without_sub_groups: str = ""
    # A function that loads nothing runs several times quicker across work-items than in a chunk's loop.
    generates_across_work_items: bool = False
    # A loop's calls of `exp` and its kin are vectorised only under Clang's `vectorize(assume_safety)`, in a
    # kernel with no `vec_type_hint` that does not read its work-item's id. That promise is made only for
    # straight-line views (primitives/axis/cpu_loads.cl). Otherwise the loop is left to the compiler.
    vectorises_calls_on_request: bool = False
    # Asking for a program's binary compiles every kernel once more, which doubles a first call. The driver
    # has a disk cache of its own, so the code is left to that. Otherwise our disk cache holds the binary.
    compiles_to_give_binaries: bool = False
    # A cached binary is compiled once more at its first load. The tuner loads it once before it times it.
    recompiles_binaries: bool = False


_HOST_CPU = Quirks(
    host_compiler=True, uses_host_memory_in_place=True, maps_in_place=True, loads_64_bits_whole=True
)
_NVIDIA = Quirks(
    crashes_on_migration=True,
    reads_uploads_early=True,
    understates_group_limit=True,
    recompiles_binaries=True,
    takes_ptx=True,
    adds_floats_atomically=True,
    started_groups_progress=True,
    loads_64_bits_whole=True,
)


def quirks_of(device: Device) -> Quirks:
    platform = device.platform.name
    if platform.startswith("Intel") and device._is_cpu:
        return _HOST_CPU._replace(
            miscompiles_last_values=True,
            crashes_on_shared_recurrences=True,
            crashes_on_unrolled_branches=True,
            lists_kernels_only_if_whole=True,
            builds_quickly=True,
            without_sub_groups="-D_OPENCL_CTH_",
            generates_across_work_items=True,
            vectorises_calls_on_request=True,
        )
    if platform.startswith("Portable"):
        # PoCL drives GPUs too.
        base = _HOST_CPU if device._is_cpu else Quirks()
        return base._replace(sums_sub_groups_wrongly=True, compiles_to_give_binaries=True)
    if "NVIDIA" in platform and "cl_nv_device_attribute_query" in device._extensions:
        return _NVIDIA
    if platform.startswith("rusticl"):
        major = device.driver_version.partition(".")[0]
        old_llvmpipe = device.name.startswith("llvmpipe") and major.isdecimal() and int(major) < 25
        return Quirks(drops_copied_stores=True, cuts_loops_short=old_llvmpipe)
    return Quirks()
