"""Compiles a call into the plan that csrc/plan.c runs."""
