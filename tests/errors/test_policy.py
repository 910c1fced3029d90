import asyncio
import gc
import inspect
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from pycompute.errors import (
    Error,
    Failure,
    InvalidValueError,
    PublicType,
    Status,
    error_policy,
    public,
    set_error_policy,
    status,
)


def inside(module):
    """Make a function look as if the module of this name had defined it."""
    return lambda function: types.FunctionType(function.__code__, {**globals(), "__name__": module})


@public
def halve(number: int, *others, **options) -> int:
    """Half of an even number."""
    if number % 2 or others or options:
        raise InvalidValueError("odd", Status.INVALID_BUFFER_SIZE)
    return number // 2


def call(function, *args):
    return function(*args)


def catches(function, *args):
    try:
        function(*args)
    except Error:
        return True
    return False


class Even(metaclass=PublicType):
    def __init__(self, number: int = 0) -> None:
        self.half = inside("pycompute.opencl")(call)(halve, number)


@pytest.fixture
def code_by_default():
    set_error_policy("code")
    yield
    set_error_policy("raise")


@pytest.mark.parametrize("policy", ["raise", "code", pytest.fail])
def test_success_is_the_same_under_every_policy(policy):
    with error_policy(policy):
        assert halve(8) == Even(8).half == 4
        assert status(halve(8)) is status(None) is Status.SUCCESS


def test_each_policy_reports_in_its_own_way():
    with pytest.raises(InvalidValueError, match="odd") as caught:
        halve(1)
    assert caught.value.call == "halve"
    with error_policy("code"):
        assert status(halve(1)) is Status.INVALID_BUFFER_SIZE
        assert Even(1).error.call == "Even"
        with error_policy(lambda error: error.code.name):
            assert halve(1) == Even(1) == "INVALID_BUFFER_SIZE"
        assert status(halve(1))
    assert catches(halve, 1)


def test_signatures_and_docs_survive():
    assert str(inspect.signature(halve)) == "(number: int, *others, **options) -> int"
    assert str(inspect.signature(Even)) == "(number: int = 0) -> None"
    assert halve.__doc__ == "Half of an even number."


@pytest.mark.parametrize("setter", [error_policy, set_error_policy])
@pytest.mark.parametrize("policy", ["codes", None, 1])
def test_a_bad_policy_is_refused_and_changes_nothing(setter, policy):
    with pytest.raises(InvalidValueError, match="must be"):
        setter(policy)
    assert catches(halve, 1)


def test_library_code_sees_exceptions_and_the_handler_runs_once():
    seen = []
    with error_policy(seen.append):
        assert inside("pycompute.algorithms.sort")(catches)(halve, 1)
        assert not seen
        public(inside("pycompute")(call))(halve, 1)
    assert len(seen) == 1


@pytest.mark.parametrize("module", ["pycompute_extras", "my.pycompute", "pycomputer.lang", None])
def test_a_module_with_a_similar_name_is_a_user(module):
    with error_policy("code"):
        assert status(inside(module)(call)(halve, 1))


def test_a_callback_obeys_the_policy_but_a_traced_function_raises():
    with error_policy(lambda error: -1):
        assert public(inside("pycompute.opencl.event")(call))(lambda: halve(1) * 2) == -2
        assert public(inside("pycompute.compiler.trace")(call))(lambda: halve(1) * 2) == -1


def test_a_call_that_fails_in_the_handler_raises():
    with error_policy(lambda error: halve(3)), pytest.raises(InvalidValueError):
        halve(1)


@pytest.mark.parametrize("builtin", [TypeError, ValueError, IndexError, MemoryError])
def test_pythons_own_argument_errors_become_codes(builtin):
    @public
    def fail():
        raise builtin("why")

    with pytest.raises(builtin, match=r"^why$"):
        fail()
    with error_policy("code"):
        error = fail().error
    assert isinstance(error, builtin)
    assert str(error) == f"{builtin.__name__}: why"


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit, ZeroDivisionError])
def test_other_exceptions_pass_through(kind):
    @public
    def fail():
        raise kind

    with error_policy("code"), pytest.raises(kind):
        fail()


@pytest.mark.parametrize(
    "place",
    [
        lambda failure: halve(failure),
        lambda failure: halve(2, 0, failure),
        lambda failure: halve(2, out=failure),
        lambda failure: halve(2, wait_for=[0, (failure,)]),
        lambda failure: halve(2, {"key": failure}),
        lambda failure: halve(2, lambda x: x / failure),
        lambda failure: halve(2, lambda x, total=failure: x / total),
        lambda failure: halve(2, eval("lambda x: x / total", {"total": failure})),
        lambda failure: halve(wrong_name=failure),
        lambda failure: Even(failure),
        lambda failure: set_error_policy(failure),
    ],
)
def test_a_failure_in_any_argument_fails_the_call_with_its_error(place):
    error = Error("first", Status.MAP_FAILURE)
    with error_policy("code"):
        assert place(Failure(error)).error is error
    with error_policy(lambda seen: seen):
        assert place(Failure(error)) is error
    with pytest.raises(Error) as caught:
        place(Failure(error))
    assert caught.value is error


def test_an_argument_that_contains_itself_ends_the_search():
    loop = []
    loop.append(loop)
    with error_policy("code"):
        assert status(halve(2, loop)) is Status.INVALID_BUFFER_SIZE


@pytest.mark.parametrize("policy", ["code", lambda error: error])
def test_a_reported_error_pins_nothing(policy):
    class Memory:
        pass

    references = []

    @public
    def fail(argument):
        temporary = Memory()
        references.extend(map(weakref.ref, (argument, temporary)))
        try:
            temporary.missing()
        except AttributeError as error:
            raise Error("why") from error

    gc.disable()
    try:
        with error_policy(policy):
            result = fail(Memory())
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()
    assert result.code is Status.INVALID_OPERATION


def test_a_block_sets_only_its_own_thread(code_by_default):
    with error_policy("raise"), ThreadPoolExecutor(1) as pool:
        assert status(pool.submit(halve, 1).result())
        assert catches(halve, 1)
    assert status(halve(1))


def test_a_block_sets_only_its_own_task():
    async def task(policy, barrier):
        with error_policy(policy):
            await barrier.wait()
            result = halve(1)
            await barrier.wait()
        return result

    async def both():
        barrier = asyncio.Barrier(2)
        return await asyncio.gather(task(lambda error: "a", barrier), task(lambda error: "b", barrier))

    assert asyncio.run(both()) == ["a", "b"]
