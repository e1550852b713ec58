"""Which score of an Inspect AI log to read, its value for each sample, and the log's own figure."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from nofluke.errors import InputError
from nofluke.readers import logs
from nofluke.readers.inspect_log import Log, Metric, Sample, Score, Stated, Tokens
from nofluke.results.records import Note
from nofluke.tables import direction, roles
from nofluke.tables.request import Request

_TIMES = ("total_time", "working_time")
COSTS = (*_TIMES, "total_tokens", "input_tokens", "output_tokens", "reasoning_tokens", "total_cost")
_PERPLEXITIES = ("perplexity_per_token", "perplexity_per_seq")
_MARKS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True)
class Claim:
    """A figure that the log states."""

    entry: Stated
    name: str
    metric: Metric

    @property
    def function(self) -> str:
        """The metric's function, or the one that `grouped` or `aggregate` applies."""
        inner = self.metric.params.get("metric") or self.metric.params.get("agg")
        own = self.metric.group or self.metric.name or self.name
        return str(inner.get("name") if isinstance(inner, dict) else own).rpartition("/")[2]

    @property
    def is_mean(self) -> bool:
        mapped = "to_float" in str(self.metric.params)
        return self.function in ("accuracy", "mean", "frequency") and not mapped

    @property
    def is_of_one_group(self) -> bool:
        params = self.metric.params
        return "group_key" in params and self.name != params.get("all_label", "all")

    def score(self, known: Sequence[str]) -> str:
        """The score that it is a figure of or, if no key of a dict fits, the dict's scorer."""
        scorer = self.entry.scorer or self.entry.name
        keyed = f"{scorer}.{self.entry.name}"
        base = keyed if scorer != self.entry.name or keyed in known else scorer
        keys = (self.metric.params.get("key"), self.metric.name or self.name)
        return next((name for key in keys if (name := f"{base}.{key}") in known), base)


@dataclass(frozen=True)
class Choice:
    """The score that is read.

    Attributes:
        values: Each sample's value, as the log has it.
        claim: The log's figure for it.
        keys: The scores that the figure may be of instead, if the task's own metric reads a dict.
    """

    name: str
    values: Sequence[Any]
    claim: Claim | None
    reducer: str
    is_cost: bool
    keys: Sequence[str]
    notes: Sequence[Note]

    @property
    def is_perplexity(self) -> bool:
        return bool(self.claim and self.claim.function in _PERPLEXITIES)

    @property
    def is_marked(self) -> bool:
        return {str(value) for value in self.values if value is not None} <= _MARKS.keys()

    @property
    def lower_is_better(self) -> bool | None:
        """Marks and an accuracy are better when higher, unless the scorer is named for a harm."""
        if self.is_cost or self.is_perplexity:
            return True
        graded = self.is_marked or (self.claim and self.claim.function == "accuracy")
        return False if graded and not direction.lower_is_better(self.name) else None

    def is_excluded(self, sample: Sample) -> bool:
        own = _scorer(sample, self.name)
        return bool(own.reason == "excluded" and own.value != own.value)

    def why_void(self, sample: Sample, value: Any) -> str | None:
        """Why a value that Inspect counts is no score, if so."""
        if value is None or value != value:
            return None
        if sample.invalidation:
            return "invalidated"
        # Before 0.3.245 a judge's reply without a grade counted as incorrect, and only this shows.
        if str(_scorer(sample, self.name).explanation).startswith("Grade not found in model"):
            return "ungraded"
        return "unknown" if math.isnan(number(value)) else None

    def likelihood(self, sample: Sample) -> tuple[float, float]:
        """A sample's terms in a perplexity, in which each token or each sample counts once."""
        own = _scorer(sample, self.name).metadata or Tokens()
        total, tokens = number(own.sum_log_probs), max(1, number(own.num_tokens))
        by_token = self.claim and self.claim.function == _PERPLEXITIES[0]
        return (total, tokens) if by_token else (total / tokens, 1)

    def reduced(self, log: Log) -> dict[Any, float]:
        """The log's own score for each id, unless that is the mean of its epochs."""
        for found in (log.reductions or ()) if self.reducer != "mean" else ():
            if found.reducer == self.reducer and f"{self.name}.".startswith(f"{found.scorer}."):
                key = self.name.removeprefix(f"{found.scorer}.")
                values = ((one.sample_id, one.value) for one in found.samples)
                return {i: number(v.get(key) if isinstance(v, dict) else v) for i, v in values}
        return {}


def choose(log: Log, samples: Sequence[Sample], request: Request, place: str) -> Choice:
    """The score that the user named, or else the log's headline."""
    stated, wanted = _claims(log), request.name("score")
    scores = [by_name(sample, stated) for sample in samples]
    present = [*dict.fromkeys(name for own in scores for name in own)]
    costs = [n for n in COSTS if any(_cost(s, n) is not None for s in samples) and n not in present]
    if not present and not (wanted and roles.find(wanted, costs)):
        raise InputError(
            f"{place} has no scores: its task has no scorer, ran with --no-score, or errored on "
            "every sample. Score it with `inspect score`."
        )

    def keys(scorer: str | None) -> list[str]:
        return [name for name in present if name.startswith(f"{scorer}.") and scorer not in present]

    def mean(name: str) -> Any:
        return pl.Series([number(own.get(name)) for own in scores]).drop_nans().mean()

    # A scorer that failed on every sample is still the log's first.
    claims: dict[str, Claim] = {}
    for claim in stated:
        # Where a metric of the task's own reads a dict, only its figure tells which key.
        own = keys(name := claim.score(present))
        fitting = [key for key in own if logs.agrees(mean(key), claim.metric.value)]
        if fitting or wanted is None or not own or wanted == name:
            claims.setdefault([*fitting, *own, name][0], claim)
    known = [*dict.fromkeys([*claims, *present])]
    if wanted and keys(wanted):
        wanted, known = None, [name for name in known if name in keys(wanted)]
    name, notes = logs.choose("score", wanted, known, place, costs)
    found, is_cost = claims.get(name), name in costs
    values = [_cost(s, name) for s in samples] if is_cost else [own.get(name) for own in scores]
    reducer = "mean" if is_cost else (found and found.entry.reducer) or log.reducers[0]
    others = [key for key in keys(found.score(present) if found else None) if mean(key) is not None]
    return Choice(name, values, found, reducer, is_cost, others, notes)


def _claims(log: Log) -> list[Claim]:
    """The log's figures but those of spread. Its headline is first."""
    headline = (log.results and log.results.headline) or log.eval.headline_metric or {}
    declared = (log.eval.headline_metric or {}).get("metric")

    def rank(claim: Claim) -> list[bool]:
        entry = claim.entry
        own = {"scorer": entry.scorer, "score": entry.name, "reducer": entry.reducer}
        differ = [headline.get(key) not in (None, value) for key, value in own.items()]
        aside = claim.is_of_one_group and claim.name != declared
        return [*differ, aside, headline.get("metric") != claim.name]

    found = (Claim(entry, *pair) for entry in log.stated for pair in entry.metrics.items())
    spread = r"(\w+_)?(std|stderr)|var|ci(_\w+)?"
    return sorted((claim for claim in found if not re.fullmatch(spread, claim.function)), key=rank)


def by_name(sample: Sample, stated: Sequence[Claim]) -> dict[str, Any]:
    """Each scorer's value. A dict gives one per key, as "scorer.key", and so do categories."""
    found: dict[str, Any] = {}
    for name, score in sample.scored.items():
        if isinstance(score.value, dict):
            found |= {f"{name}.{key}": value for key, value in score.value.items()}
        elif score.value == score.value and score.value is not None:
            found[name] = score.value
    for claim in stated:
        params, whole = claim.metric.params, claim.score(())
        if claim.function == "frequency" and whole in found:
            found[f"{whole}.{claim.metric.name}"] = str(found[whole]) == claim.metric.name
        elif params.get("on_missing") == "zero" and isinstance(_scorer(sample, whole).value, dict):
            key = f"{whole}.{params.get('key')}"
            found[key] = 0 if found.get(key) is None else found[key]
    return found


def _cost(sample: Sample, name: str) -> Any:
    """A sample's time, or its tokens or dollars summed over all models, as Inspect sums them."""
    if sample.error:
        return None
    if name in _TIMES:
        return getattr(sample, name)
    used = [number(usage.get(name)) for usage in (sample.model_usage or {}).values()]
    used = [amount for amount in used if not math.isnan(amount)]
    return sum(used) if used else None


def _scorer(sample: Sample, score: str) -> Score:
    """The record of the scorer that gave this score."""
    names = (name for name in sample.scored if f"{score}.".startswith(f"{name}."))
    return sample.scored.get(max(names, key=len, default=""), Score())


def number(value: Any) -> float:
    """Inspect's default mapping, but with NaN where it would warn and count 0."""
    if isinstance(value, str):
        value = _MARKS.get(value, _WORDS.get(value.lower(), value))
    try:
        return float(value) if math.isfinite(float(value)) else math.nan
    except (TypeError, ValueError, OverflowError):
        return math.nan
