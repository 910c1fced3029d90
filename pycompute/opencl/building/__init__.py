"""From source to a built program, through the caches."""
