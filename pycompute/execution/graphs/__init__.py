"""Calls that are recorded once and launched many times."""
