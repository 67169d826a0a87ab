"""A quick run of benchmarks/coverage.py."""

import runpy

from support import ROOT


def test_the_intervals_hold_the_truth_about_as_often_as_they_say():
    coverage = runpy.run_path(str(ROOT / "benchmarks" / "coverage.py"))["coverage"]
    shares = coverage("clusters", samples=100, patients=250, many=20_000)
    assert shares.min() >= 0.88  # three standard errors short
    assert 0.92 < shares.mean() < 0.98
