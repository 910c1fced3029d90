"""The STL's algorithms for Python on any OpenCL device."""
