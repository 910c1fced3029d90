"""Where and when algorithms run. No algorithm imports this layer."""
