"""What every wrapper of an OpenCL object is built on."""
