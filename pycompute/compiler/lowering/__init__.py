"""From the IR to OpenCL C."""
