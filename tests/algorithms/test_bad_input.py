"""Each refusal names its cause and changes no data."""

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

VALUES = np.array([3, 1, 2, 0], "i4")

REFUSALS = {
    "object": (lambda v: pc.sort(np.array([1, "a"], object)), TypeError, "object"),
    "strings": (lambda v: pc.reduce(["a", "b"]), TypeError, "cannot hold text"),
    "scalar": (lambda v: pc.sort(5), TypeError, "expected a range"),
    "matrix": (lambda v: pc.sort(np.zeros((2, 2))), ValueError, r"reshape\(-1, copy=False\)"),
    "ragged": (lambda v: pc.reduce([[1], [2, 3]]), ValueError, "cannot make an array"),
    "masked": (lambda v: pc.reduce(np.ma.masked_less(VALUES, 1)), TypeError, "mask"),
    "tuple": (lambda v: pc.sort((2, 1)), ValueError, "read-only"),
    "no dtype": (lambda v: pc.transform(v, abs, dtype="nonsense", out=v), TypeError, "not a dtype"),
    "lossy out": (lambda v: pc.transform(v, lambda a: a / 2, out=v), TypeError, "float64 to out"),
    "lossy init": (lambda v: pc.inclusive_scan(v, init=0.5, out=v), ValueError, "0.5 does not fit"),
    "lossy fill": (lambda v: pc.fill(v, 2**40), ValueError, "does not fit int32"),
    "values": (lambda v: pc.sort_by_key(v, pc.zeros(3)), ValueError, "keys has 4, values has 3"),
    "by key": (lambda v: pc.reduce_by_key(v, v[1:], out=(v, None)), ValueError, "keys has 4, values has 3"),
    "mask": (lambda v: pc.copy_if(v, mask=[True], out=v), ValueError, "x has 4, mask has 1"),
    "no test": (lambda v: pc.copy_if(v, out=v), TypeError, "pred or mask"),
    "untraceable": (lambda v: pc.transform(v, lambda a: int(str(a)), out=v), pc.Error, "str"),
    "not callable": (lambda v: pc.sort(v, key=3), TypeError, "function"),
    "no identity": (lambda v: pc.exclusive_scan(v, min, out=v), ValueError, "needs init="),
    "subtraction": (lambda v: pc.inclusive_scan(v, np.subtract, out=v), ValueError, "associative"),
    "by lane": (lambda v: pc.reduce(v.view(pc.types.int2), np.subtract), ValueError, "associative"),
    "cast division": (lambda v: pc.inclusive_scan(v, np.divide, out=v), ValueError, "associative"),
    "comparison": (lambda v: pc.reduce(v.view(bool), np.less), ValueError, "associative"),
    "view out": (lambda v: pc.copy(v, out=pc.views.counting(4)), TypeError, "cannot be written"),
    "discard in": (lambda v: pc.copy(pc.views.discard(4), out=v), TypeError, "cannot be read"),
    "one out": (lambda v: pc.reduce_by_key(v, v, out=v), TypeError, "pair"),
    "same outs": (lambda v: pc.reduce_by_key(v, v, out=(v, v)), ValueError, "overlap"),
    "shifted": (lambda v: pc.sort_by_key(v[1:], v[:-1]), ValueError, "overlap"),
    "host result": (lambda v: pc.reduce(v, result=np.zeros(1)), TypeError, "on the device"),
    "narrow out": (lambda v: pc.argsort(pc.zeros(300), out=pc.empty(300, "u1")), TypeError, "up to 299"),
    "target": (lambda v: pc.sort(v, on=3), TypeError, "on="),
    "event": (lambda v: pc.sort(v, wait_for=[3]), TypeError, "[Ee]vent"),
    "context": (lambda v: pc.sort(v, on=pc.Context(v.queue.device)), ValueError, "context"),
    "memory": (lambda v: pc.empty(1 << 50, "f4"), MemoryError, "bytes"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal(name):
    call, kind, words = REFUSALS[name]
    vector = pc.asvector(VALUES)
    with pytest.raises(kind, match=words) as raised:
        call(vector)
    assert isinstance(raised.value, pc.Error)
    with pc.error_policy("code"):
        assert pc.status(call(vector)) == raised.value.code
    assert_same(vector, VALUES)


def test_an_unknown_strategy(monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "fast")
    with pytest.raises(ValueError, match="chunked, tiled, lookback, not 'fast'"):
        pc.zeros(1)
