"""Draws weights and sums them. The only home of Numba."""
