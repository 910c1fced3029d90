"""The reference lists and documents the public interface, and no released part of that goes away.

Run as a module, this records the present interface as released.
"""

import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pycompute as pc
from pycompute.runtime.dispatch import is_algorithm
from tests.errors.test_surface import public_callables

ROOT = Path(__file__).parent.parent
RELEASED = ROOT / "tests" / "public_names.txt"
reference = SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "hooks" / "reference.py")))
ENTRIES = reference.entries()


def interface():
    """Each name, with its parameters if it is called."""
    return {entry.name: reference.parameters(entry) or "" for entry in ENTRIES}


def split(signature):
    """The words before the star, and those after it."""
    before, _, after = signature.partition("*")
    return [re.findall(r"[^(), ]+", part) for part in (before, after)]


def test_every_public_name_is_on_a_page():
    pages = {page: [entry for entry in ENTRIES if entry.page == page] for page in reference.PAGES}
    texts = {page: reference.page_text(page, listed) for page, listed in pages.items()}
    for entry in ENTRIES:
        name = entry.name.rpartition(".")[2]
        assert re.search(rf"^#+ \S*\b{name}$|`{name}`", texts[entry.page], re.MULTILINE), entry.name
    assert {f"pc.{name}" for name in pc.__all__} <= set(interface())


def test_whatever_a_user_can_reach_is_in_the_reference():
    listed = [entry.value for entry in ENTRIES]
    listed = {getattr(value, "__func__", value) for value in listed if callable(value)}
    missing = [
        name
        for name, value in public_callables().items()
        if getattr(value, "__module__", "").startswith("pycompute")
        and not name.endswith("__call__")
        and getattr(value, "__func__", value) not in listed
    ]
    assert missing == []


def test_every_entry_is_documented():
    assert [entry.name for entry in ENTRIES if reference.description(entry) == ""] == []


def test_every_algorithm_states_its_blocking_and_memory():
    texts = {entry.name: reference.description(entry) for entry in ENTRIES if is_algorithm(entry.value)}
    assert "pc.sort" in texts
    assert [name for name in texts if not re.search(r"\b[Bb]lock", texts[name])] == []
    assert [name for name in texts if not re.search("memory", texts[name])] == []


def test_no_signature_is_hidden_by_a_wrapper():
    for entry in ENTRIES:
        if reference.parameters(entry) is not None and not entry.name.endswith("Error"):
            names = set(inspect.signature(entry.value).parameters) - {"self"}
            assert names != {"args", "kwargs"}, entry.name


def test_released_names_and_parameters_remain():
    present = interface()
    for line in RELEASED.read_text(encoding="utf-8").splitlines():
        name = line.partition("(")[0]
        assert name in present, f"{name} was released, and is gone"
        positional, keywords = split(line)
        positional_now, keywords_now = split(name + present[name])
        assert positional_now[: len(positional)] == positional and set(keywords) <= set(keywords_now), line


if __name__ == "__main__":
    lines = sorted(f"{name}{parameters}\n" for name, parameters in interface().items())
    RELEASED.write_text("".join(lines), encoding="utf-8")
