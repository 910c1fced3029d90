"""The disk cache: what rebuilds, and that no state of the folder changes a result."""

import os
import stat

import pytest
from hypothesis import given, strategies as st

import pycompute as pc
from pycompute.core import disk_cache, includes, program_cache
from tests.core.support import SET, download, need_pocl, output_of, run, start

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


def test_a_failed_write_leaves_nothing_behind(folder, monkeypatch):
    def disk_full(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", disk_full)
    assert not disk_cache.store(KEY, b"payload")
    assert list(folder.iterdir()) == []


def test_the_least_recently_used_go_first(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 3500)
    keys = [disk_cache.key_of(number) for number in range(4)]
    for age, key in enumerate(keys[:3]):
        disk_cache.store(key, bytes(1000))
        os.utime(folder / (key + disk_cache.SUFFIX), (age, age))
    disk_cache.load(keys[0])
    disk_cache.store(keys[3], bytes(1000))
    assert [disk_cache.load(key) is not None for key in keys] == [True, False, True, True]


def test_recent_programs_are_bounded(fresh_queue, monkeypatch):
    monkeypatch.setattr(program_cache, "MAX_RECENT", 1)
    origins = [build(fresh_queue, SET, options)[0] for options in ("", "-DOTHER", "")]
    assert origins == ["builds", "builds", "disk_hits"]


@given(
    st.lists(
        st.sampled_from(["#", "include", " ", '"', "<", ">", "\n", "/", "..", "a", "\\", "é", "x" * 300])
    )
)
def test_any_text_can_be_searched_for_includes(pieces):
    source = "".join(pieces)
    found = includes.find_includes(source, None, "")
    assert (found.source, found.texts) == (source, {})


@pytest.mark.parametrize(
    "directive", ['/* a\n b */ #include "a.h"', '# /* a */ include \\\n "a.h"', 'int x;\r#include "a.h"']
)
def test_an_include_is_found_among_comments(tmp_path, directive):
    (tmp_path / "a.h").write_text("int y;")
    assert includes.find_includes(directive, str(tmp_path), "").texts == {str(tmp_path / "a.h"): "int y;"}


def test_too_many_includes_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(includes, "MAX_FILES", 3)
    for number in range(4):
        (tmp_path / f"{number}.h").write_text(f'#include "{number + 1}.h"')
    with pytest.raises(ValueError, match="limit of 3 files"):
        includes.find_includes('#include "0.h"', str(tmp_path), "")


LAUNCH = f"""
queue = pc.default_queue()
buffer, result = pc.Buffer(queue.context, 32), np.zeros(8, np.int32)
pc.Program(queue.context, {SET!r}).build().kernel("set")(queue, 8, 4, buffer, 7)
queue.read(buffer, result)
print(result.sum(), pc.cache.stats().builds)
"""


def test_processes_share_a_cold_folder_though_one_dies_writing(folder):
    sabotage = (
        "pc.core.disk_cache.load = lambda key: None; os.replace = lambda *paths: os.kill(os.getpid(), 9)"
    )
    dying = start(sabotage + LAUNCH)
    others = [start(LAUNCH) for _ in range(7)]
    assert {output_of(process) for process in others} <= {"56 0", "56 1"}
    dying.communicate()
    assert dying.returncode == -9
    assert run(LAUNCH) == "56 0"


def test_no_home_is_needed():
    script = "import pwd; pwd.getpwuid = {}.__getitem__; os.chdir(os.environ['SCRATCH'])"
    scratch = os.path.dirname(os.environ["PYCOMPUTE_CACHE_DIR"])
    unset = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "PYCOMPUTE_CACHE_DIR"])
    assert run(script + LAUNCH, SCRATCH=scratch, **unset) == "56 1"
    assert os.listdir(scratch) == []


def test_pocl_entries_hold_the_launch_time_compilation(folder, tmp_path):
    need_pocl()
    settings = {"PYCOMPUTE_DEVICE": "portable", "POCL_KERNEL_CACHE": 0, "POCL_CACHE_DIR": tmp_path / "pocl"}
    assert run(LAUNCH, **settings) == "56 1"
    # PoCL names the code for a local size after it.
    assert any(b"/set/4-1-1" in entry.read_bytes() for entry in folder.iterdir())
    assert run(LAUNCH, **settings) == "56 0"
