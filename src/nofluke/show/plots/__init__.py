"""What to draw for each kind of result: a module per kind, each with `pictures(result)`.

That yields (name, draw) for every picture that applies, the most telling first, and
`draw(result, canvas)` draws it.
"""
