"""Opening each kind of source, and reading its text as numbers, flags and dates."""
