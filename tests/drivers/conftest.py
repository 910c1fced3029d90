"""Every device runs these tests, less the share of the conformance suite, which is for `make test-mesa`."""

import os

if "RUSTICL_DEVICE_TYPE" not in os.environ:
    collect_ignore = ["test_on_mesa.py"]
