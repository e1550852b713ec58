"""What a reader hands to the data layer: a table, and how its cells and names are understood."""
