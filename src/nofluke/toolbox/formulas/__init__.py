"""The laws, statistics and effect sizes of the classical tests."""
