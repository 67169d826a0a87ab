"""How far to trust an unpenalised fit: its robust covariance, and whether its hazards are proportional."""
