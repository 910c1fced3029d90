"""Every algorithm benchmark. Each file in `families` has a list of them called CASES."""

import importlib
from pathlib import Path

_FAMILIES = sorted(file.stem for file in Path(__file__).with_name("families").glob("[a-z]*.py"))
CASES = [case for name in _FAMILIES for case in importlib.import_module(f"bench.families.{name}").CASES]
