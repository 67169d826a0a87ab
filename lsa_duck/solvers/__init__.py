"""Small dense solvers. They see arrays and callables, never a database."""
