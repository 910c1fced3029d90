"""`cache`: the disk cache of built programs."""

from pycompute import cache


def run(clear: bool) -> None:
    if clear:
        cache.clear()
    usage = cache.usage()
    print(f"Folder:  {usage.folder}")
    print(f"Entries: {usage.entries:,} ({usage.nbytes / 2**20:.1f} MiB)")
    if not usage.enabled:
        print("PYCOMPUTE_CACHE=0 has turned the cache off.")
    if clear and usage.entries:
        raise OSError("some entries remain; check that the folder is writable and not in use")
