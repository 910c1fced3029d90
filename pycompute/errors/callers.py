"""Telling the library's code from its user's."""

from types import FrameType


def is_within(module: object, package: str = "pycompute") -> bool:
    """Whether a module's name is that of `package` or of a module inside it."""
    return isinstance(module, str) and (module == package or module.startswith(package + "."))


def needs_exception(caller: FrameType | None) -> bool:
    """Whether the code that runs in `caller` must see an exception, whatever the policy.

    Library code must. So must a user's function while it is traced, or a handler's stand-in result
    would be compiled into the kernel. There is no frame when a C program makes the call.
    """
    if caller is not None and is_within(caller.f_globals.get("__name__")):
        return True
    while caller is not None:
        if is_within(caller.f_globals.get("__name__"), "pycompute.compiler"):
            return True
        caller = caller.f_back
    return False
