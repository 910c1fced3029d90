"""Grouping, joining and membership on keys in any order."""
