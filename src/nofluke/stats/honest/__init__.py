"""Inference that survives peeking, many tries and a fallible judge."""
