"""A record of every look at a test set, and the error rate that each may spend."""
