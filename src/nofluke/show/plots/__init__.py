"""What to draw for each kind of result: a module per kind, each with `pictures(result)`.

That function yields (name, Picture) for every picture that applies, the most telling first.
"""

from collections.abc import Iterator

from nofluke.show.canvas import Picture

Pictures = Iterator[tuple[str, Picture]]
