"""What an array holds: elements in memory, or an expression that has yet to be computed."""
