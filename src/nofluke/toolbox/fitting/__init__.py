"""The parts of `fit`: from the input to a model, priors, and the curves for pictures."""
