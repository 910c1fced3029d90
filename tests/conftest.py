"""Tests run on the default device, which PYCOMPUTE_DEVICE picks."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import pycompute as pc
from pycompute.kernels.strategy import STRATEGIES

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _cache_folder(tmp_path_factory):
    """Keeps the tests out of the user's cache, unless a folder is named to make reruns quick."""
    if "PYCOMPUTE_CACHE_DIR" not in os.environ:
        os.environ["PYCOMPUTE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def device():
    return pc.default_device()


@pytest.fixture(scope="session")
def context():
    return pc.default_context()


@pytest.fixture(scope="session")
def queue():
    return pc.default_queue()


@pytest.fixture(params=STRATEGIES)
def strategy(request, monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(2026)
