import copy
import pickle
import re
from pathlib import Path

import pytest

from pycompute import errors
from pycompute.errors import Status, error_for

HEADER = Path("/usr/include/CL/cl.h")
KINDS = [
    (errors.Error, Exception, Status.INVALID_OPERATION),
    (errors.InvalidValueError, ValueError, Status.INVALID_VALUE),
    (errors.InvalidTypeError, TypeError, Status.INVALID_VALUE),
    (errors.InvalidIndexError, IndexError, Status.INVALID_VALUE),
    (errors.OutOfMemoryError, MemoryError, Status.MEM_OBJECT_ALLOCATION_FAILURE),
    (errors.UnsupportedError, Exception, Status.INVALID_OPERATION),
    (errors.BuildError, Exception, Status.BUILD_PROGRAM_FAILURE),
]


@pytest.mark.skipif(not HEADER.exists(), reason="needs the Khronos headers")
def test_codes_are_opencls():
    section = HEADER.read_text().partition("Error Codes")[2].partition("cl_bool")[0]
    defined = {name: int(code) for name, code in re.findall(r"#define CL_(\w+) +(-?\d+)", section)}
    assert {code.name: code.value for code in Status if not code.name.endswith("_KHR")} == defined


def test_a_vendors_code_keeps_its_number():
    code = pickle.loads(pickle.dumps(Status(-9999)))
    assert (code, code.name) == (-9999, "UNKNOWN_9999")
    with pytest.raises(ValueError, match="not a valid Status"):
        Status(1)


@pytest.mark.parametrize(("kind", "builtin", "code"), KINDS)
def test_a_message_is_enough(kind, builtin, code):
    error = kind("why")
    assert isinstance(error, errors.Error)
    assert isinstance(error, builtin)
    assert (str(error), error.code, error.call) == ("why", code, None)


@pytest.mark.parametrize("kind", [row[0] for row in KINDS])
@pytest.mark.parametrize("clone", [copy.copy, lambda error: pickle.loads(pickle.dumps(error))])
def test_errors_pickle(kind, clone):
    error = clone(kind("why", code=-5, call="clFinish"))
    assert (type(error), str(error), error.call) == (kind, "why", "clFinish")
    assert error.code is Status.OUT_OF_RESOURCES


def test_a_build_error_shows_its_log_once():
    error = pickle.loads(pickle.dumps(errors.BuildError("no build", log="a.cl:3: oops\n")))
    assert (error.log, str(error)) == ("a.cl:3: oops\n", "no build\na.cl:3: oops")
    assert str(errors.BuildError("no build: oops", log="oops")) == "no build: oops"


def test_an_error_names_the_call_and_the_code_and_gives_advice():
    for code in [*Status, Status(-9999)][1:]:
        with pytest.raises(errors.Error, match=rf"^clFinish failed with {code.name}: \w+ ") as caught:
            raise error_for(int(code), "clFinish")
        assert (caught.value.code, caught.value.call) == (code, "clFinish")


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (Status.MEM_OBJECT_ALLOCATION_FAILURE, errors.OutOfMemoryError),
        (Status.OUT_OF_HOST_MEMORY, errors.OutOfMemoryError),
        (Status.LINK_PROGRAM_FAILURE, errors.BuildError),
        (Status.COMPILER_NOT_AVAILABLE, errors.UnsupportedError),
        (Status.INVALID_PIPE_SIZE, errors.InvalidValueError),
        (Status.INVALID_ARG_SIZE, errors.InvalidTypeError),
        (Status.INVALID_ARG_INDEX, errors.InvalidIndexError),
        (Status.INVALID_OPERATION, errors.Error),
        (-9999, errors.Error),
    ],
)
def test_the_code_picks_the_class(code, kind):
    with pytest.raises(errors.Error) as caught:
        raise error_for(code, "clFinish")
    assert type(caught.value) is kind
