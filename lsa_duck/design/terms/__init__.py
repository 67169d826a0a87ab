"""Terms: each learns a rule from a training sample, and gives columns under that rule. One file to a kind."""
