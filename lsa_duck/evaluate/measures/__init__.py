"""A file for each family of measures: a function from layers of patients to `Estimates`, called in assessment.py."""
