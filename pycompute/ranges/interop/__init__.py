"""NumPy, pyopencl, pandas, Arrow and DLPack data as ranges, and back."""
