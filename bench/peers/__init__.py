"""The peers: C, C++ and CUDA sources by folder, pyopencl and PyTorch."""
