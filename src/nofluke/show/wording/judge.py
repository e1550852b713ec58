"""Notes on a judge and its human labels."""

from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "random": "The labelled items must be a random part of all the items.",
    "one_model": "{items:,} items are labelled for one model only. Those labels are unused.",
    "same_labels": (
        "The human labels are the same for both models. They must grade each model's own "
        "answers, and not give the item's right answer."
    ),
}
