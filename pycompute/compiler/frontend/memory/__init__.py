"""What a function indexes, searches and stores to."""
