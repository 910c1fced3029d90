"""Runs a function's statements on traced values, so that its branches and loops become the IR's."""
