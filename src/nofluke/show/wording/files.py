"""Notes on how files were read."""

from nofluke.errors import listing
from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "windows": "{place} is not UTF-8, and was read as Windows-1252.",
    "title": "{place}: what is above {row} was skipped as a title.",
    "no_header": "{place} has no header, so its first row is data.",
    "numbered": "{place} has no header, so its first row is data. If pandas wrote that row, for "
    "columns without names, remove it.",
    "blank_rows": "{place}: blank rows were skipped: {count:,}.",
    "repeated_header": "{place}: repeats of the header were skipped: {count:,}.",
    "stray_quote": "{place}: a quoted cell holds lines that look like rows. If they are rows, a "
    "quotation mark is astray and they were not counted.",
    "sheets": lambda place, names: f"{place}: the sheets {listing(names, 20)} were skipped.",
    "left_out": lambda place, names: f"In {place}, these were not read: {listing(names, 20)}.",
}
