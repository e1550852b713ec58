"""Each metric once: per-item terms, a function of their sums, its range and its direction."""
