"""Algorithms that order elements, or need them in order."""
