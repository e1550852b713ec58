"""Classical tests, fitting and simulation."""
