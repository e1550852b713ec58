"""The words of every note and reason, a file per topic. See `results.records`."""
