"""What a run stores, and how those files are written and opened again."""
