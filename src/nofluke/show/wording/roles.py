"""Notes on which rows and columns were taken, and as what."""

from nofluke.errors import listing, quote
from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "summary_row": lambda place, label: (
        f"{place}: the row {quote(label) if label else 'there'} was skipped as a summary."
    ),
    "training_rows": lambda place, column, splits: (
        f"{place} pools the rows of {listing(splits)}, by its column {quote(column)}. Training "
        "rows flatter a model: keep only the test rows."
    ),
    "parts": "The {count:,} files in {place} were read as parts of one table.",
    "by_index": "`{role}=` was matched by its pandas index, not by position.",
    "lookalike_labels": lambda one, other: (
        f"The labels {quote(one)} and {quote(other)} count as different."
    ),
    "transcript_ids": "{place}: each line starts or ends with an id, which is no part of its text.",
}
