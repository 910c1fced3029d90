"""The cache of built programs. `PYCOMPUTE_CACHE_DIR` moves it, and `PYCOMPUTE_CACHE=0` turns it off."""

from typing import NamedTuple

from pycompute.errors import public
from pycompute.opencl import context
from pycompute.opencl.building import disk_cache, program_cache

__all__ = ["clear", "stats", "usage"]


class Stats(NamedTuple):
    """How this process got its programs: from source, from disk, or from earlier in the same context."""

    builds: int
    disk_hits: int
    memory_hits: int


class Usage(NamedTuple):
    """What the cache holds on disk."""

    folder: str | None
    enabled: bool
    entries: int
    nbytes: int


@public
def stats() -> Stats:
    """The counts since this process started."""
    return Stats(**program_cache.counts)


@public
def usage() -> Usage:
    """The cache's folder, and how much is in it."""
    files = disk_cache.files()
    return Usage(
        disk_cache.folder(),
        disk_cache.active_folder() is not None,
        len(files),
        sum(stat.st_size for _, stat in files),
    )


@public
def clear() -> None:
    """Delete every entry on disk, and forget this process's recent programs. Other files are left alone."""
    for shared in list(context.shared_by_handle.values()):
        shared.programs.clear()
    for path, _ in disk_cache.files():
        disk_cache.remove(path)
