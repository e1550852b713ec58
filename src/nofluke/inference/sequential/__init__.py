"""Intervals that hold however often one looks."""
