"""Disclosure control: from a run and its cohort to the figures that may leave the enclave."""
