"""Scoring patients with a stored model."""

from typing import Literal

ScoreType = Literal["lp", "crank", "risk", "survival", "distr", "incidence"]
