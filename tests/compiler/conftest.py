import pytest

from pycompute.compiler.frontend import tracing


@pytest.fixture
def traces(monkeypatch):
    """The functions that have been traced."""
    traced, trace = [], tracing.trace
    monkeypatch.setattr(tracing, "trace", lambda f, *args: traced.append(f) or trace(f, *args))
    return traced
