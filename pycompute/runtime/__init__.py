"""Runs one call: its context, plan, outputs, staged host data and kernels."""
