"""Notes on the draws of a bootstrap."""

from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "redrawn": "The statistic was undefined on {redrawn:,} of {resamples:,} resamples, which were "
    "drawn again. The interval describes samples on which it is defined.",
}
