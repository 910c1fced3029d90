"""Device memory: its pool, the order of commands on it, and pinned host memory."""
