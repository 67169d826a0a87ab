"""From an extract to a checked cohort with folds."""
