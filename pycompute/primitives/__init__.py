"""The host side of the tuned kernels. Each takes a `Call` and ranges that the call has already bound."""
