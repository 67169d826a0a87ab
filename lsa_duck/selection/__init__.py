"""Cross-validation and the choice of a penalty."""
