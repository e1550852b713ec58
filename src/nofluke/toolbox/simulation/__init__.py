"""Sampling distributions and demonstrations, by simulation."""
