"""Many models at once: all pairs, ranks, and the winner's score."""
