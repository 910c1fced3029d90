"""The typed operations that a function compiles to."""
