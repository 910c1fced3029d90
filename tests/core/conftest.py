import pytest

import pycompute as pc
from tests.core.support import SET


@pytest.fixture(scope="session")
def set_kernel(context):
    return pc.Program(context, SET).build().kernel("set")


@pytest.fixture(scope="session")
def stranger(device):
    """A queue of another context, and of another driver where there is one."""
    others = [other for other in pc.devices("cpu") if other.platform != device.platform]
    return pc.Queue(pc.Context(others[0] if others else device))


@pytest.fixture
def fresh_queue(device):
    """A queue whose context has an empty pool and no programs."""
    return pc.Queue(pc.Context(device))
