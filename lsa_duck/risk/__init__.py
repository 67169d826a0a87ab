"""Risk-set aggregates: likelihood, score, information, baseline hazard and metrics."""
