"""Notes and reasons of the classical tests, descriptions, fits and simulations."""

from nofluke.errors import quote
from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "listed": "The list is taken as {samples:,} samples. For items × repeats, use NumPy.",
    "dropped": "Missing values were left out: {lost:,} of {total:,}.",
    "zeroed": "Missing values were counted as 0: {lost:,} of {total:,}.",
    "unlabelled": "{lost:,} rows without a label were left out.",
    "paired": lambda column: (
        f"The samples are paired by {quote(column)}. For separate samples, pass `paired=False`."
    ),
    "separate": "The samples are taken to be separate. For pairs, pass `paired=True`.",
    "pooled": "The items of {tasks:,} tasks are pooled, so a task counts by its size.",
    "averaged": "Repeated values were averaged, so that each item counts once.",
    "powerless": "With so few {what}, no outcome could reject at this level.",
    "constant_difference": "Every pair differs by the same amount, which leaves t undefined.",
    "needs_normal": "This test needs normal data, and rejects far too often on heavy tails. "
    "The default test, on the raw values, does not.",
    "zeros": "{zeros:,} of {total:,} differences are zero, and so have no rank.",
    "changes": "Only {a} succeeds on {wins:,} items, only {b} on {losses:,}.",
    "rescaled": "The expected values add up to {given:g}, and were scaled to {total:,.0f}.",
    "sparse": "An expected count is only {least:.2g}, so the p-value is rough. "
    "The default method allows for that.",
    "undefined": "The statistic is undefined on {undefined:,} of {total:,} relabellings. "
    "The test is among the others.",
    "weightless": "{lost:,} values were left out, being missing or without weight.",
    "linked": lambda column: f"The standard error allows for rows that share {quote(column)}.",
    "dependent": "The values come in {groups}. For the standard error, use estimate.",
    "summary": "A summary says nothing of the median, modes, range or skewness.",
    "one_value": "One value has no sample variance or standard error.",
    "no_skewness": "The values are all the same, so they have no skewness.",
    "stand_in": "The true value is the function's on {size:,} or more values that stand for the "
    "population. If it estimates something else, pass `true_value=`.",
    "no_truth": "The population has no finite {statistic}, so there is no bias or MSE to measure.",
    "no_variance": "The population has no finite variance: a standard error may never settle.",
    "same_items": "both models answered the same items",
    "other_items": "the test sets are separate",
}
