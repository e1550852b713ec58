"""Intervals for metrics that are not plain means."""
