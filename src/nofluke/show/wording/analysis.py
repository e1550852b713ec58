"""Notes on an estimate, a comparison or a leaderboard."""

from collections.abc import Mapping

from nofluke.errors import listing, quote
from nofluke.show.wording.lookup import Words


def _no_spread(models: int) -> str:
    return (
        f"All {'scores' if models == 1 else 'differences'} are the same, and show no spread. The "
        "interval allows for other values that this sample may have missed."
    )


def _typical(ties: int, datasets: int) -> str:
    text = "The difference is the typical one on a data set, not that of the means."
    if 0 < ties < datasets:
        text += f" It leaves out the {ties:,} of {datasets:,} on which the models tie."
    return text


def _no_task_row(causes: Mapping[str, str]) -> str:
    return f"No row for {listing(causes, 3)}. {next(iter(causes.values()))}"


WORDS: Words = {
    "extrapolated": lambda name, metric: (
        f"{quote(name)} has too few items to bound its {metric} on both sides, so one bound is "
        "extrapolated from the extreme values. More items would make it sure."
    ),
    "few_df": (
        "With only {df:.2g} degrees of freedom, {pairs:,} comparisons can show only very large "
        "gaps. Rank fewer models, or name a `baseline=`."
    ),
    "higher_is_better": "Higher is taken to be better. For a loss, pass `lower_is_better=True`.",
    "many_tasks": "Over {most:,} tasks are not listed.",
    "no_direction": (
        "Nothing says which way is good for this score. Pass `lower_is_better=True` or "
        "`lower_is_better=False`."
    ),
    "no_spread": _no_spread,
    "no_task_row": _no_task_row,
    "no_width": 'Without spread, "{method}" has no width, so the default interval is shown.',
    "one_round": (
        "The {splits} splits are taken to be one round of {splits}-fold cross-validation. If they "
        "are repeated or shuffled splits, give `test_share=`."
    ),
    "overturn": lambda column: (
        f"The result differs between the groups of {quote(column)}. If those are a sample of "
        f"groups, such as people or sources, this verdict does not hold: pass "
        f"`cluster={quote(column)}`."
    ),
    "runs_only": (
        "With one score per run, the interval covers seeds on this test set, not other items."
    ),
    "side_pairs": lambda baseline, share: (
        f"Pairs without {quote(baseline)} get {share:.0%} of its error rate, so ranks are looser "
        "than they would be without `baseline=`."
    ),
    "tasks_of_pair": "The tasks are adjusted for each other, but not for the other models.",
    "too_alike": (
        'Where the resamples vary too little for "{method}" to give an interval, the default '
        "interval is shown."
    ),
    "typical": _typical,
    "undefined": (
        "The metric was undefined on {undefined:,} of {draws:,} resamples. The interval describes "
        "samples on which it is defined."
    ),
}
