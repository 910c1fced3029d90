"""Builds shim.c, with a forwarder for every OpenCL call that it does not define itself."""

import json
import re
import subprocess
from pathlib import Path

import build_ffi

SOURCE = Path(__file__).with_name("shim.c")
# Devices are left out: counting references to a whole device does nothing.
COUNTED = ("cl_context", "cl_command_queue", "cl_mem", "cl_sampler", "cl_program", "cl_kernel", "cl_event")


def forwarder(function):
    result, name, parameters, slot = function
    names = re.findall(r"(\w+)(?:\[\])?(?:,|$)", re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", parameters))
    call, first_type = f"REAL({name})({', '.join(names)})", parameters.split()[0]
    nbytes = "size" if name == "clCreateBuffer" else "0"
    if name.startswith("clRelease"):
        # Never failed on purpose, since a caller can do nothing about that but leak.
        body = [f"if (!drop({names[0]})) return CL_INVALID_VALUE;"] if first_type in COUNTED else []
        body.append(f"return {call};")
    else:
        refusal = "code" if result == "cl_int" else "refuse(code, errcode_ret)"
        body = [f"cl_int code = admit({slot}, {nbytes});", f"if (code) return {refusal};"]
        body.append(f"{result} made = {call};")
        succeeded = "made == CL_SUCCESS" if result == "cl_int" else "made"
        if result in COUNTED:
            body.append(f'hold("{result}", made, {nbytes});')
        if "cl_event *event" in re.split(r",\s*", parameters):
            body.append(f'if ({succeeded} && event) hold("cl_event", *event, 0);')
        if name.startswith("clRetain") and first_type in COUNTED:
            body.append(f'if ({succeeded}) hold("{first_type}", {names[0]}, 0);')
        body.append("return made;")
    return f"{result} {name}({parameters})\n{{\n    " + "\n    ".join(body) + "\n}\n"


def build(folder):
    """Returns the library's path. The slots of the calls are saved beside it."""
    functions = build_ffi.functions()
    written = set(re.findall(r"^\w+ \*?(cl\w+)\(", SOURCE.read_text(), re.MULTILINE))
    left_out = written | build_ffi.IN_LOADER_C
    lines = [f"#define SLOT_{function.name} {function.slot}" for function in functions]
    lines += [forwarder(function) for function in functions if function.name not in left_out]
    (folder / "forwarders.h").write_text("\n".join(lines))
    (folder / "slots.json").write_text(json.dumps({function.name: function.slot for function in functions}))

    library = folder / "shim.so"
    flags = ["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread"]
    # With the loader's name inside, it is what a later dlopen of the loader finds.
    flags += ["-Wl,-soname,libOpenCL.so.1", f"-I{folder}", f"-I{build_ffi.ROOT / 'csrc'}"]
    subprocess.run(["cc", *flags, SOURCE, "-o", library, "-ldl"], check=True)
    return library
