"""Times each call's commands."""
