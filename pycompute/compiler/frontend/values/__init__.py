"""The values that a function computes with, and their operations."""
