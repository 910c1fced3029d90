"""The disk cache: what rebuilds, and that no state of the folder changes a result."""

import json
import os
import random
import stat

import pytest

import pycompute as pc
from pycompute.opencl.building import disk_cache, program_cache
from pycompute.opencl.building.options import parse_options
from tests.opencl.support import SET, download, need_pocl, output_of, run, start

SOURCE = "typedef int number;" + SET.replace("int value", "number value")
KEY = disk_cache.key_of("a key")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, queue):
    monkeypatch.setenv("PYCOMPUTE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("PYCOMPUTE_CACHE", raising=False)
    return tmp_path / "cache"


def build(queue, source=SET, options=""):
    """Where the program came from, and what its kernel makes of 5."""
    before = pc.cache.stats()
    program = pc.Program(queue.context, source).build(options)
    (origin,) = (name for name in before._fields if getattr(pc.cache.stats(), name) > getattr(before, name))
    buffer = pc.Buffer(queue.context, 4)
    program.kernel("set")(queue, 1, None, buffer, 5)
    return origin, download(queue, buffer)[0]


def build_anew(device, *args):
    return build(pc.Queue(pc.Context(device)), *args)


def test_a_handle_from_the_disk_is_built_again_with_new_macros(device):
    """It was made from a binary, for which a driver ignores -D."""
    source = SET.replace("= value", "= value + K")
    assert build_anew(device, source, "-DK=1") == ("builds", 6)
    queue, hits = pc.Queue(pc.Context(device)), pc.cache.stats().disk_hits
    loaded, buffer = pc.Program(queue.context, source).build("-DK=1"), pc.Buffer(queue.context, 4)
    assert pc.cache.stats().disk_hits == hits + 1
    pc.Program.from_int_ptr(loaded.int_ptr).build("-DK=2").kernel("set")(queue, 1, None, buffer, 5)
    assert download(queue, buffer)[0] == 7


def test_hits_keep_typed_scalars(fresh_queue, device, folder):
    assert build(fresh_queue, SOURCE) == ("builds", 5)
    assert build(fresh_queue, SOURCE) == ("memory_hits", 5)
    assert build_anew(device, SOURCE) == ("disk_hits", 5)
    (entry,) = folder.iterdir()
    assert pc.cache.usage() == (str(folder), True, 1, entry.stat().st_size)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    (folder / "notes.program").write_text("not ours")
    pc.cache.clear()
    assert [path.name for path in folder.iterdir()] == ["notes.program"]
    assert build(fresh_queue, SOURCE) == ("builds", 5)


def test_a_changed_include_option_or_driver_rebuilds(fresh_queue, device, tmp_path):
    source, options = "#include <outer.h>\n" + SET.replace("= value", "= value + EXTRA"), f"-I {tmp_path}"
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    for extra, origin in [(1, "builds"), (2, "builds"), (1, "memory_hits")]:
        (tmp_path / "inner.h").write_text(f"#define EXTRA {extra}")
        assert build(fresh_queue, source, options) == (origin, 5 + extra)
    assert build(fresh_queue, source, options + " -DOTHER") == ("builds", 6)
    assert build_anew(device, source, options) == ("disk_hits", 6)

    updated = pc.Queue(pc.Context(device))
    member = updated.context._devices[0]
    assert member._identity[-1] == device.driver_version
    member._identity = (*member._identity[:-1], "a newer driver")
    assert build(updated, source, options) == ("builds", 6)


def test_an_include_named_by_a_macro_is_never_stale(fresh_queue, tmp_path):
    source = f'#define NAME "{tmp_path}/a.h"\n#include NAME\n' + SET.replace("= value", "= EXTRA")
    for extra in (1, 2):
        (tmp_path / "a.h").write_text(f"#define EXTRA {extra}")
        assert build(fresh_queue, source) == ("builds", extra)
    assert pc.cache.usage().entries == 0


def test_building_a_cached_handle_anew_changes_no_later_hit(fresh_queue):
    source = "#ifndef EXTRA\n#define EXTRA 0\n#endif\n" + SET.replace("= value", "= value + EXTRA")
    first = pc.Program(fresh_queue.context, source).build()
    pc.Program.from_int_ptr(first.int_ptr).build("-DEXTRA=1")
    assert build(fresh_queue, source) == ("disk_hits", 5)


def test_a_damaged_entry_is_rebuilt_and_repaired(device, folder):
    build_anew(device)
    (entry,) = folder.iterdir()
    good = entry.read_bytes()
    middle = len(good) // 2
    for bad in (good[:middle], b"", good[:middle] + bytes([good[middle] ^ 4]) + good[middle + 1 :]):
        entry.write_bytes(bad)
        assert build_anew(device) == ("builds", 5)
        assert build_anew(device) == ("disk_hits", 5)
    disk_cache.store(entry.stem, b'{"whole": "but not an entry"}')
    assert build_anew(device) == ("builds", 5)


def test_every_flipped_bit_and_cut_is_noticed(folder):
    disk_cache.store(KEY, b"payload")
    (entry,) = folder.iterdir()
    good = entry.read_bytes()
    assert disk_cache.load(KEY) == b"payload"
    flipped = [(int.from_bytes(good) ^ 1 << bit).to_bytes(len(good)) for bit in range(8 * len(good))]
    for bad in flipped + [good[:size] for size in range(len(good))]:
        entry.write_bytes(bad)
        assert disk_cache.load(KEY) is None


def test_the_cache_can_be_off_or_unwritable(device, folder, monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_CACHE", "0")
    assert build_anew(device) == ("builds", 5)
    assert not folder.exists()
    monkeypatch.delenv("PYCOMPUTE_CACHE")
    folder.write_text("a file in the way, which stops root too")
    assert build_anew(device) == ("builds", 5)
    pc.cache.clear()
    assert pc.cache.usage().entries == 0


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="needs POSIX users")
def test_only_the_users_own_plain_files_are_loaded(folder, monkeypatch):
    disk_cache.store(KEY, b"payload")
    (entry,) = folder.iterdir()
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600
    if os.geteuid() == 0:
        os.chown(entry, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    assert disk_cache.load(KEY) is None
    for make in (os.mkfifo, os.mkdir):
        entry.unlink()
        make(entry)
        assert disk_cache.load(KEY) is None


def test_any_head_with_a_good_checksum_is_used_or_refused(fresh_queue, folder):
    build(fresh_queue)
    (entry,) = folder.iterdir()
    line, _, binary = disk_cache.load(entry.stem).partition(b"\n")
    head, rng = json.loads(line), random.Random(0)
    odd = [None, 0, -1, 1.5, "", "set", [], [0], [[]], [1, len(binary) - 1], {}, {"set": 0}, {"set": [[1]]}]
    heads = [json.dumps(head | {name: value}).encode() for name in head for value in odd]
    heads += [*(json.dumps(value).encode() for value in odd), b"[" * 100_000]
    for place in rng.choices(range(len(line)), k=30):
        heads += [line[:place], line[:place] + rng.randbytes(1) + line[place + 1 :]]

    program, outcomes = pc.Program(fresh_queue.context, SET), set()
    for damaged in heads:
        disk_cache.store(entry.stem, damaged + b"\n" + binary)
        loaded = program_cache._load(entry.stem, program, parse_options(""), [fresh_queue.device], True)
        outcomes.add(loaded and tuple(loaded.kernel_names))
    assert outcomes == {None, ("set",)}


def test_the_least_recently_used_go_first(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 3500)
    keys = [disk_cache.key_of(number) for number in range(4)]
    for age, key in enumerate(keys[:3]):
        disk_cache.store(key, bytes(1000))
        os.utime(folder / (key + disk_cache.SUFFIX), (age, age))
    disk_cache.load(keys[0])
    disk_cache.store(keys[3], bytes(1000))
    assert [disk_cache.load(key) is not None for key in keys] == [True, False, True, True]


def test_few_stores_list_the_folder_yet_it_stays_near_its_limit(folder, monkeypatch):
    listings, files = [], disk_cache.files
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 64_000)
    monkeypatch.setattr(disk_cache, "files", lambda: listings.append(files()) or listings[-1])
    for number in range(1000):
        disk_cache.store(disk_cache.key_of(number), bytes(100))
    assert len(listings) < 150
    assert max(sum(stat.st_size for _, stat in listing) for listing in [*listings, files()]) < 72_000


def test_recent_programs_are_bounded(fresh_queue, monkeypatch):
    monkeypatch.setattr(program_cache, "MAX_RECENT", 1)
    origins = [build(fresh_queue, SET, options)[0] for options in ("", "-DOTHER", "")]
    assert origins == ["builds", "builds", "disk_hits"]


LAUNCH = f"""
queue = pc.default_queue()
buffer, result = pc.Buffer(queue.context, 32), np.zeros(8, np.int32)
pc.Program(queue.context, {SET!r}).build().kernel("set")(queue, 8, 4, buffer, 7)
queue.read(buffer, result)
print(result.sum(), pc.cache.stats().builds)
"""


def test_processes_share_a_cold_folder_though_one_dies_writing(folder):
    sabotage = (
        "pc.opencl.building.disk_cache.load = lambda key: None\n"
        "os.replace = lambda *paths: os.kill(os.getpid(), 9)"
    )
    dying = start(sabotage + LAUNCH)
    others = [start(LAUNCH) for _ in range(3)]
    assert {output_of(process) for process in others} <= {"56 0", "56 1"}
    dying.communicate()
    assert dying.returncode == -9
    assert run(LAUNCH) == "56 0"


def test_a_full_disk_costs_no_result_and_leaves_nothing_behind(folder):
    pytest.importorskip("resource")
    # Each write of an entry fails part of the way. A driver's own files are not limited.
    script = """
import resource, signal
def store_until_full(*args, store=pc.opencl.building.disk_cache.store):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)  # a driver's compiler takes it for a crash
    resource.setrlimit(resource.RLIMIT_FSIZE, (2, -1))
    try:
        return store(*args)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
pc.opencl.building.disk_cache.store = store_until_full
"""
    assert run(script + LAUNCH) == "56 1"
    assert list(folder.iterdir()) == []


def test_no_home_is_needed():
    script = "import pwd; pwd.getpwuid = {}.__getitem__; os.chdir(os.environ['SCRATCH'])"
    scratch = os.path.dirname(os.environ["PYCOMPUTE_CACHE_DIR"])
    unset = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "PYCOMPUTE_CACHE_DIR"])
    assert run(script + LAUNCH, SCRATCH=scratch, **unset) == "56 1"
    assert os.listdir(scratch) == []


def test_pocl_compiles_a_kernel_once_for_all_processes(tmp_path):
    need_pocl()
    settings = {"PYCOMPUTE_DEVICE": "portable", "POCL_CACHE_DIR": tmp_path / "pocl"}

    def compiled_code():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "pocl").rglob("set.so")}

    assert run(LAUNCH, **settings) == "56 1"
    first = compiled_code()
    assert len(first) == 1
    assert run(LAUNCH, **settings) == "56 0"
    assert compiled_code() == first
