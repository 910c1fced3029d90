"""Containers whose elements are on a device."""

from pycompute.containers.bitset import Bitset
from pycompute.containers.flat_map import FlatMap
from pycompute.containers.flat_set import FlatSet
from pycompute.containers.stack import Stack
from pycompute.containers.string import String

__all__ = ["Bitset", "FlatMap", "FlatSet", "Stack", "String"]
