"""What to draw for each kind of result: a module per kind, each with `pictures(result)`.

That function yields (name, Picture) for every picture that applies, the most telling first.
"""

from nofluke.show.canvas import Pictures

__all__ = ["Pictures"]
