"""Files of built programs. A bad or unwritable cache costs time, never a result."""

import os
import sys
import time
import zlib
from contextlib import suppress

# Part of every key, so that a new layout never meets an old entry.
FORMAT = "pycompute program 1"
SUFFIX = ".program"
MAX_BYTES = 512 << 20
# Listing a full folder takes as long as a build, so that is done about this often while MAX_BYTES are stored.
_EVICTIONS_PER_FILL = 64
_PARTIAL = ".partial"
_ABANDONED_SECONDS = 3600
_CHECKSUM_BYTES = 4


def folder() -> str | None:
    """None for a user with no home."""
    if chosen := os.environ.get("PYCOMPUTE_CACHE_DIR"):
        return os.path.expanduser(chosen)
    import platformdirs

    try:
        found = platformdirs.user_cache_dir("pycompute", appauthor=False)
    except RuntimeError:
        return None
    return found if os.path.isabs(found) else None


def active_folder() -> str | None:
    """None if the cache is off."""
    return None if os.environ.get("PYCOMPUTE_CACHE") == "0" else folder()


def key_of(*parts: object) -> str:
    import hashlib

    return hashlib.sha256(ascii((FORMAT, parts)).encode()).hexdigest()


def _checksum(key: str, payload: bytes) -> bytes:
    # The checksum covers the key, so an entry that was renamed is refused too.
    return zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES, "little")


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _is_trusted(stat: os.stat_result) -> bool:
    """Entries are machine code, so one that another user put in a shared folder is never run."""
    return sys.platform == "win32" or stat.st_uid in (0, os.geteuid())


def load(key: str) -> bytes | None:
    """An entry's payload, if it is there and whole. Some drivers crash on a damaged binary."""
    place = active_folder()
    if place is None:
        return None
    path = os.path.join(place, key + SUFFIX)
    try:
        with open(path, "rb", opener=_open_without_waiting) as file:
            stat = os.fstat(file.fileno())
            if not _CHECKSUM_BYTES <= stat.st_size <= MAX_BYTES or not _is_trusted(stat):
                return None
            checksum, payload = file.read(_CHECKSUM_BYTES), file.read(stat.st_size)
    except OSError:
        return None
    if checksum != _checksum(key, payload):
        return None
    with suppress(OSError):
        os.utime(path)  # eviction goes by last use
    return payload


def store(key: str, payload: bytes) -> bool:
    """Write an entry under another name and rename it, so that readers need no lock."""
    place = active_folder()
    if place is None:
        return False
    path = os.path.join(place, key + SUFFIX)
    partial = f"{path}.{os.urandom(8).hex()}{_PARTIAL}"
    try:
        # Entries are code, so only their user may write there.
        os.makedirs(place, mode=0o700, exist_ok=True)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_checksum(key, payload) + payload)
        os.replace(partial, path)
    except OSError:
        remove(partial)
        return False
    # A key is a hash, so this picks a store at random, by its size.
    if int(key, 16) % max(MAX_BYTES // _EVICTIONS_PER_FILL, 1) < len(payload):
        _evict()
    return True


def files() -> list[tuple[str, os.stat_result]]:
    """Entries and unfinished writes. The folder may hold other files, which are never touched."""
    found: list[tuple[str, os.stat_result]] = []
    place = folder()
    if place is None:
        return found
    with suppress(OSError), os.scandir(place) as listing:
        for item in listing:
            key, _, rest = item.name.partition(SUFFIX)
            if len(key) == 64 and (item.name.endswith(SUFFIX) or rest.endswith(_PARTIAL)):
                with suppress(OSError):  # another process removed it
                    found.append((item.path, item.stat()))
    return found


def remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)


def _evict() -> None:
    total = 0
    for path, stat in sorted(files(), key=lambda file: -file[1].st_mtime):
        total += stat.st_size
        if total > MAX_BYTES or (
            path.endswith(_PARTIAL) and time.time() - stat.st_mtime > _ABANDONED_SECONDS
        ):
            remove(path)
