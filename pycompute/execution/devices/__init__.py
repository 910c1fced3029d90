"""Calls on several devices, and on data that must be streamed through one."""
