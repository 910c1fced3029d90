"""The peers: C, C++ and CUDA sources by folder, and pyopencl."""
