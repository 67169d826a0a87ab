"""How well a model predicts some patients."""
