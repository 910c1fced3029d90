from typing import Any

# Their members are the C declarations in csrc/opencl.h and csrc/native.h.
ffi: Any
lib: Any
