"""Algorithms that look for elements."""
