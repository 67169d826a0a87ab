"""A file for each measure: a function from a model and its scored patients to figures, named in `MEASURES`."""
