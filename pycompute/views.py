"""Lazy ranges. They nest, and are computed inside the kernel of the algorithm that takes them."""

from pycompute.ranges.makers import constant, counting, discard, permutation, transform, zip

__all__ = ["constant", "counting", "discard", "permutation", "transform", "zip"]
