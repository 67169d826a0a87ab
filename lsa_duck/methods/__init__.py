"""Fitting, and choosing a penalty by cross-validation."""
