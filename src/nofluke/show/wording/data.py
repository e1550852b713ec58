"""Notes on how the rows were paired and checked."""

from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "by_position": "There are no item ids, so the items are paired by position.",
}
