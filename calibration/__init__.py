"""Measured coverage and error rates. Each module here lists its rows in `ROWS`."""
