"""Fits to one sample of patients."""
