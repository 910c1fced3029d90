import sys

import pytest

from tests.faults.process import runner


@pytest.fixture(scope="session")
def on_shim(tmp_path_factory, device):
    if sys.platform != "linux":
        pytest.skip("the shim replaces Linux's loader")
    return runner(tmp_path_factory.mktemp("shim"), device)
