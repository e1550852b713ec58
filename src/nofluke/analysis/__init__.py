"""The verbs, and the table from design to method."""
