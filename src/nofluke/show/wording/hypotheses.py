"""Hypotheses as clauses. `side` is "null", or the alternative: "two-sided", "greater" or "less"."""

from collections.abc import Callable, Sequence

from nofluke.show.wording.lookup import Words

_SIDES = ("null", "two-sided", "greater", "less")


def _clauses(*templates: str) -> Callable[..., str]:
    def words(side: str, **facts: object) -> str:
        return templates[_SIDES.index(side)].format(**facts)

    return words


def _value(side: str, quantity: str, names: Sequence[str], value: float) -> str:
    subject = {
        "mean": "the mean of {}",
        "variance": "the variance of {}",
        "proportion": "the proportion in {}",
        "pseudomedian": "the centre (pseudomedian) of {}",
        "correlation": "the correlation of {} and {}",
        "mean difference": "the mean of {} minus that of {}",
        "proportion difference": "the proportion of {} minus that of {}",
        "variance ratio": "the variance of {} over that of {}",
        "shift": "the shift from {1} to {0}",
    }[quantity].format(*names)
    verb = ("is", "is not", "is above", "is below")[_SIDES.index(side)]
    return f"{subject} {verb} {value:.12g}" if value >= 0 else f"{subject} {verb} −{-value:.12g}"


def _same(side: str, quantity: str, names: Sequence[str]) -> str:
    if side in ("greater", "less"):
        which = "higher" if side == "greater" else "lower"
        return f"{names[0]} has a {which} {quantity} than {names[1]}"
    subject = f"the {len(names):,} groups" if len(names) > 2 else " and ".join(names)
    return f"{subject} {'have the same' if side == 'null' else 'differ in'} {quantity}"


WORDS: Words = {
    "value": _value,
    "same": _same,
    "higher": _clauses(
        "neither {a} nor {b} tends to be higher",
        "one of {a} and {b} tends to be higher",
        "{a} tends to be higher than {b}",
        "{a} tends to be lower than {b}",
    ),
    "any_higher": _clauses(
        "none of the {groups:,} groups tends to be higher",
        "some of the {groups:,} groups tend to be higher than others",
    ),
    "interchangeable": _clauses(
        "{a} and {b} are interchangeable",
        "{a} and {b} differ",
        "the statistic is higher than exchanging the labels would make it",
        "the statistic is lower than exchanging the labels would make it",
    ),
    "independent": _clauses("{a} and {b} are independent", "{a} and {b} are related"),
    "uniform": _clauses("the categories are equally likely", "the categories differ in frequency"),
    "shares": _clauses(
        "the counts follow the given shares", "the counts depart from the given shares"
    ),
}
