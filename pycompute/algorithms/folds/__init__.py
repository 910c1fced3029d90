"""Algorithms that combine elements."""
