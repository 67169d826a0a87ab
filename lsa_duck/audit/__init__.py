"""A second, plain program that holds a run's stored numbers against the extract. It shares no code with the fit."""
