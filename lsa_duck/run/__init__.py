"""A run, from an extract to its files."""
