"""Candidates that would spoil a cross-validated run. These checks only stop a run, so they may see every fold."""
