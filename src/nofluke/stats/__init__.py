"""Arrays and sums in, numbers out: intervals, tests, power, multiplicity, likelihood."""
