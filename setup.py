import sys
import sysconfig

from setuptools import setup

# The extension uses the limited API and relies on the GIL.
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("pycompute does not support free-threaded Python: install it with a CPython that has the GIL")

setup(cffi_modules=["build_ffi.py:ffibuilder"], options={"bdist_wheel": {"py_limited_api": "cp311"}})
