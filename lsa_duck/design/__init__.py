"""From a cohort's variables to the columns of a model."""
