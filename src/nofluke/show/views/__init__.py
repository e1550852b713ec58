"""What to say about each kind of result: a module per kind, each with `view(result)`."""
