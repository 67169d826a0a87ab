"""How well a model predicts some patients. docs/metrics.md has the definitions."""
