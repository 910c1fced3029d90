import math
import operator
import os
import pickle
import warnings

import numpy as np
import pytest

import pycompute as pc
from pycompute.errors import Error, Failure, Status, error_policy, status


@pytest.fixture
def failure():
    with error_policy("code"):
        return pc.empty(1 << 50, np.float32)


def enter(value):
    with value:
        pass


def unpack(value):
    _, _ = value


USES = [
    *(bool, len, iter, int, float, hash, abs, bytes, round, enter, unpack, math.floor, os.fspath),
    *(operator.neg, operator.invert, operator.index, np.asarray, np.sqrt, np.sum, np.from_dlpack),
    lambda value: value == 0,
    lambda value: value != value,
    lambda value: 0 < value,  # noqa: SIM300
    lambda value: value + 1,
    lambda value: 1 - value,
    lambda value: np.ones(3) * value,
    lambda value: np.array([value, value]),
    lambda value: value[0],
    lambda value: operator.setitem(value, 0, 1),
    lambda value: 1 in value,
    lambda value: value.dtype,
    lambda value: value.queue,
]


@pytest.mark.parametrize("use", USES)
def test_it_is_never_taken_for_data(failure, use):
    with error_policy("code"), pytest.raises(pc.OutOfMemoryError) as caught:
        use(failure)
    assert caught.value is failure.error


def test_a_chain_needs_one_check(failure):
    with error_policy("code"), warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        result = pc.sort(pc.transform(failure, lambda x: x + 1)).slice(0, 2).to_numpy()
        assert status(result) is Status.MEM_OBJECT_ALLOCATION_FAILURE
        assert result(1, key=2).error is failure.error
        program = pc.Program(pc.default_context(), "not OpenCL C")
        assert status(program.build().kernel("k")(pc.default_queue(), 1, None).wait()) == -11
        del result
    assert not seen


@pytest.mark.parametrize(
    "call",
    [
        lambda x, failure: pc.asvector(failure),
        lambda x, failure: pc.asvector([1, failure]),
        lambda x, failure: pc.empty(failure, np.int32),
        lambda x, failure: pc.empty(1, failure),
        lambda x, failure: pc.zeros(1, np.int32, on=failure),
        lambda x, failure: pc.fill(x, failure),
        lambda x, failure: pc.transform(x, failure),
        lambda x, failure: pc.transform(x, lambda a: a + failure),
        lambda x, failure: pc.transform(x, lambda a: failure),
        lambda x, failure: pc.copy(x, out=failure),
        lambda x, failure: pc.reduce(x, init=failure),
        lambda x, failure: pc.reduce(x, failure),
        lambda x, failure: pc.sort(x, reverse=failure),
        lambda x, failure: pc.sort(x, key=failure),
        lambda x, failure: pc.sort(x, wait_for=[failure]),
        lambda x, failure: pc.sort_by_key(x, failure),
        lambda x, failure: pc.views.zip(x, failure),
        lambda x, failure: pc.Buffer(failure, 4),
        lambda x, failure: pc.Queue(pc.default_context(), profiling=failure),
    ],
)
def test_real_calls_pass_it_on_and_change_no_data(failure, call):
    x = pc.asvector(np.array([3, 1, 2], np.int32))
    with error_policy("code"):
        assert call(x, failure).error is failure.error
    assert x.to_numpy().tolist() == [3, 1, 2]


def test_a_misspelt_name_is_an_attribute_error(failure):
    with pytest.raises(AttributeError, match=r"MEM_OBJECT_ALLOCATION_FAILURE.*to_numby"):
        failure.to_numby()
    assert not hasattr(failure, "_regions")
    assert status(failure)


def test_one_that_is_dropped_unchecked_warns_once_at_the_users_line():
    with error_policy("code"), pytest.warns(RuntimeWarning, match="unchecked") as seen:
        pc.sort(pc.empty(-1, np.int32)).to_numpy()
    assert [warning.filename for warning in seen] == [__file__]


def test_it_pickles():
    failure = pickle.loads(pickle.dumps(Failure(Error("why", Status.MAP_FAILURE))))
    assert repr(failure) == "<Failure MAP_FAILURE: why>"
    assert failure.code is Status.MAP_FAILURE
