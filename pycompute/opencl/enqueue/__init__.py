"""The commands of a queue: launches, transfers and plans."""
