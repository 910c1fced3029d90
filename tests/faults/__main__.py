"""The long forms of the fault tests: `python -m tests.faults soak [CALLS]` and `... sweep [ENTRY...]`."""

import sys
import tempfile
from pathlib import Path

import pycompute as pc
from tests.faults.process import runner
from tests.faults.soak import soak
from tests.faults.sweep import sweep_all

MAIN_ENTRIES = [
    "transform",
    "reduce",
    "inclusive_scan",
    "copy_if",
    "sort",
    "reduce_by_key",
    "merge",
    "histogram",
    "loop",
]

with tempfile.TemporaryDirectory() as folder:
    run = runner(Path(folder), pc.default_device(), seconds=3600)
    match sys.argv[1:]:
        case ["soak", *calls]:
            print(run(soak, int(calls[0]) if calls else 1_000_000), end="")
        case ["sweep", *names]:
            print(run(sweep_all, names or MAIN_ENTRIES, True), end="")
        case _:
            sys.exit(__doc__)
