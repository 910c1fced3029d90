import ast
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import pycompute as pc
from pycompute._cli import demo, main


def in_new_process(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "pycompute", *arguments],
        cwd=Path(__file__).parent.parent,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pycompute", *map(str, arguments)])
        return (main(), *capsys.readouterr())

    return run


def write_files(folder, contents):
    paths = [folder / f"größe {index}" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def ranking_in(output):
    rows = re.findall(r"^ +([\d,]+)  (b.*)$", output, re.MULTILINE)
    return [(ast.literal_eval(sequence), int(count.replace(",", ""))) for count, sequence in rows]


def test_devices_lists_each_and_marks_the_default(command):
    code, output, _ = command("devices")
    assert code == 0
    assert all(device.name in output for device in pc.devices())
    assert f"* {pc.default_device().name}\n" in output


def test_devices_fails_when_no_device_matches():
    result = in_new_process("devices", PYCOMPUTE_DEVICE="no such device")
    assert result.returncode == 1
    assert "no such device" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "contents",
    [
        [b"abcd"],
        [b"ab", b"aaaaa", b"", b"aaa", b"aaaab", b"c"],
        [b"\x1b[2J\x00\xff\xfe\r\n'\"\\" * 3],
        [np.random.default_rng(seed).integers(252, 256, 30_000, np.uint8).tobytes() for seed in range(3)],
    ],
    ids=["one window", "no window across files", "control bytes", "random"],
)
def test_demo_counts_every_window_within_a_file(command, tmp_path, contents):
    counts = Counter(content[i : i + 4] for content in contents for i in range(len(content) - 3))
    code, output, _ = command("demo", *write_files(tmp_path, contents))
    assert code == 0
    assert ranking_in(output) == sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
    assert output.replace("\n", "").isprintable()
    assert pc.default_device().name in output
    assert re.findall(r"^(\w+) +[\d.]+ ms", output, re.MULTILINE) == [
        "pycompute",
        "NumPy",
        "transfer",
        "build",
    ]


def test_demo_reads_the_standard_library_up_to_a_limit(command, monkeypatch):
    monkeypatch.setattr(demo, "_DEFAULT_BYTES", 200_000)
    code, output, _ = command("demo")
    assert code == 0
    assert 150_000 < int(re.search(r"([\d,]+) bytes in", output)[1].replace(",", "")) <= 200_000
    assert ranking_in(output)[0][0] == b"    "


def test_demo_names_the_cause_of_bad_input(command, tmp_path):
    good, short, empty = write_files(tmp_path, [b"abcdef", b"abc", b""])
    for files, cause in [
        ([good, tmp_path / "missing"], "missing': No such file"),
        ([tmp_path], f"cannot read {str(tmp_path)!r}"),
        ([short, empty, short], "too short"),
        ([empty], "too short"),
    ]:
        code, output, error = command("demo", *files)
        assert (code, output) == (1, "")
        assert cause in error


def test_demo_refuses_input_past_the_devices_limit(command, tmp_path, monkeypatch):
    monkeypatch.setattr(pc.Device, "max_mem_alloc_size", 80)
    assert command("demo", *write_files(tmp_path, [b"abcde", b"fghij"]))[0] == 0
    code, _, error = command("demo", *write_files(tmp_path, [b"abcde", b"fghijk"]))
    assert code == 1
    assert "limit of 10 bytes" in error


def test_demo_fails_on_a_wrong_answer(command, tmp_path, monkeypatch):
    monkeypatch.setattr(pc, "group_count", pc.run_length_encode)
    code, output, error = command("demo", *write_files(tmp_path, [b"abcdabcd"]))
    assert (code, ranking_in(output)) == (1, [])
    assert "differ from NumPy's" in error


def test_doctor_blames_no_driver_for_a_bad_timeout(command):
    assert command("doctor", "--timeout", 0) == (1, "", "error: --timeout must be above 0, not 0.0\n")


def test_cache_shows_and_clears(command, tmp_path, monkeypatch):
    context = pc.default_context()
    monkeypatch.setenv("PYCOMPUTE_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("PYCOMPUTE_CACHE", raising=False)
    pc.Program(context, "kernel void for_the_cache_command(global int *x) { *x = 1; }").build()
    code, output, _ = command("cache")
    assert code == 0
    assert f"{tmp_path}\nEntries: 1 (" in output

    code, output, _ = command("cache", "--clear")
    assert (code, list(tmp_path.iterdir())) == (0, [])
    assert "Entries: 0 (" in output

    monkeypatch.setenv("PYCOMPUTE_CACHE", "0")
    assert "turned the cache off" in command("cache")[1]
