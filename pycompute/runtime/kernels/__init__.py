"""The library's OpenCL C, the shapes that it is built with, and its loader."""
