"""Walks every public callable, so that a new one cannot be left outside the error policy.

The walk starts at `pycompute.__all__` and the public submodules. It goes on to each class that a result's
annotation names, so an object that users only get from a call is covered too.
"""

import importlib
import inspect
import pkgutil
import re
import sys
from functools import cache
from types import FunctionType, ModuleType

import numpy as np
import pytest

import pycompute as pc
from pycompute.errors.callers import is_within

# Each name, with all that lies under it.
EXEMPT = {
    "cl": "returns OpenCL's codes, and never raises",
    "status": "cannot fail, and reads a Failure",
    "Failure": "is the policy's own result",
    "Status": "is an enumeration",
    "cache.Stats": "is a plain record",
    "cache.Usage": "is a plain record",
    **dict.fromkeys(
        ["FloatLimits", "UniqueAllResult", "UniqueCountsResult", "UniqueInverseResult"], "is a plain record"
    ),
    "OpenCLFunction.__call__": "works only in a traced function, where every call raises",
}
LAZY_NAMESPACES = {"containers", "random"}
# These run in C, and so are tried on real objects below.
NATIVE = {"Kernel.__call__", "BoundLaunch.__call__"}


def is_ours(value):
    return isinstance(value, type) and is_within(value.__module__)


def exported(module):
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    ]
    return {name: getattr(module, name) for name in names}


def classes_named_in(member):
    """The library's classes in a function's or property's result type, or in a class's public attributes."""
    if isinstance(member, type):
        annotations = inspect.get_annotations(member)
        written = [annotations[name] for name in annotations if not name.startswith("_")]
    else:
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        written = [getattr(function, "__annotations__", {}).get("return")]
    # Annotations may name what is imported only for type checkers, so they are read as text.
    return {value for word in re.findall(r"\w+", repr(written)) for value in classes_by_name().get(word, ())}


@cache
def classes_by_name():
    """The library's classes, under each name that any of its modules has for them."""
    for module in pkgutil.walk_packages(pc.__path__, "pycompute."):
        if not module.name.endswith("__main__") and "dask" not in module.name:
            importlib.import_module(module.name)
    found = {}
    for module in [module for name, module in sys.modules.items() if is_within(name)]:
        for name, value in vars(module).items():
            if is_ours(value):
                found.setdefault(name, set()).add(value)
    return found


def public_callables():
    """By name: functions, the constructors of exported classes, and methods."""
    pending = list(exported(pc).items())
    pending += [(name, getattr(pc, name)) for name in LAZY_NAMESPACES - set(pc.__all__) if hasattr(pc, name)]
    found, classes = {}, []
    for name, value in pending:
        if name in EXEMPT or (isinstance(value, type) and issubclass(value, BaseException | np.generic)):
            continue
        if isinstance(value, ModuleType):
            pending += [(f"{name}.{inner}", member) for inner, member in exported(value).items()]
        elif callable(value):
            found[name] = value
            classes += [value] if is_ours(value) else classes_named_in(value)

    exempt = {name.rpartition(".")[2] for name in EXEMPT}
    seen = set()
    for kind in classes:
        if kind in seen or kind.__name__ in exempt or issubclass(kind, BaseException):
            continue
        seen.add(kind)
        classes += [named for base in kind.__mro__ if is_ours(base) for named in classes_named_in(base)]
        for name in dir(kind):
            if name == "__call__" or not name.startswith("_"):
                member = getattr(kind, name)
                classes += classes_named_in(member)
                if callable(member):
                    found[f"{kind.__name__}.{name}"] = member
    return {name: found[name] for name in found if name not in EXEMPT}


def obeys_policy(function):
    """A call that no signature accepts must give back the Failure among its arguments."""
    failure = pc.Failure(pc.Error("an earlier call failed"))
    try:
        with pc.error_policy("code"):
            return function(no_such_parameter=failure) is failure
    except Exception:
        return False
    finally:
        pc.status(failure)


def test_every_public_callable_obeys_the_policy():
    found = public_callables()
    reached = {"sort", "Buffer", "Queue.read", "Program.from_file", "Pool.trim", "views.zip", "cache.clear"}
    assert reached | NATIVE <= set(found)
    assert [name for name in found if name not in NATIVE and not obeys_policy(found[name])] == []


def test_the_probe_notices_a_plain_function():
    assert isinstance(inspect.unwrap(pc.sort), FunctionType)
    assert not obeys_policy(inspect.unwrap(pc.sort))
    assert not obeys_policy(lambda **anything: None)


@pytest.mark.parametrize("bound", [False, True])
def test_launches_obey_the_policy(queue, bound):
    source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }"
    kernel = pc.Program(queue.context, source).build().kernel("scale")
    buffer = pc.Buffer(queue.context, 16)
    queue.fill(buffer, np.float32(1))
    step = kernel.bind(queue, 4, None, buffer, pc.ARG)
    launch = step if bound else lambda a: kernel(queue, 4, None, buffer, a)
    assert obeys_policy(step if bound else kernel)
    with pc.error_policy("code"):
        assert not pc.status(launch(2))
        failure = launch("two")
        assert launch(failure) is failure
        assert pc.status(failure) == pc.Status.INVALID_ARG_VALUE
