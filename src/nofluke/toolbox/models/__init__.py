"""Likelihoods, their peaks, and posterior distributions."""
