"""The classical tests: each takes one, two or more samples and gives a HypothesisTest."""
