"""Notes on how files were read."""

from nofluke.errors import listing
from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "left_out": lambda place, names: f"In {place}, these were not read: {listing(names, 20)}.",
}
