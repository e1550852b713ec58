"""Metrics of generated text, at corpus level: counts per segment, and a score from their sums."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError, import_extra
from nofluke.metrics.binding import pooled, row_metric
from nofluke.metrics.metric import ANSWERS, NONNEGATIVE, Metric, Rows
from nofluke.resampling.rates import divide
from nofluke.resampling.statistic import Statistic, Sums

_TEXT: dict[str, Any] = {"needs": ANSWERS, "takes": "text"}


def _hypotheses(rows: Rows) -> list[str]:
    given = rows.values["prediction"]
    if given.size != len(given):
        raise InputError(f"A text metric takes one text for each item, but got {given.shape[1]}.")
    return [str(text) for text in given.ravel().tolist()]


def _references(rows: Rows) -> list[list[str | None]]:
    """Each set of references. After the first set, a blank is no reference."""
    truth = rows.values["truth"]
    first, *others = truth.reshape(len(truth), -1).T.tolist()
    return [[*map(str, first)], *([str(text) or None for text in texts] for texts in others)]


def _bleu(sums: Floats, n: Floats) -> Floats:
    """Papineni et al. (2002), with sacrebleu's default smoothing for orders without a match."""
    length, wanted, matches, total = sums[..., 0], sums[..., 1], sums[..., 2:6], sums[..., 6:]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
    precision = np.prod(divide(smoothed, total, 0.0), axis=-1) ** 0.25
    brevity = np.exp(np.minimum(1 - divide(wanted, length, np.inf), 0))
    return np.asarray(100 * brevity * precision * (matches[..., 0] > 0))


def _chrf(sums: Floats, n: Floats) -> Floats:
    """Popović (2015): the F2 score of precision and recall, each averaged over n-gram orders."""
    given, wanted, matches = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
    orders = ((given > 0) & (wanted > 0)).sum(axis=-1)
    precision, recall = (divide(matches, total, 0.0).sum(axis=-1) for total in (given, wanted))
    return 100 * divide(5 * precision * recall, orders * (4 * precision + recall), 0.0)


def _overlap(
    name: str, kind: str, finish: Callable[[Floats, Floats], Floats], **settings: Any
) -> Metric:
    def bind(models: Sequence[Rows]) -> list[Statistic]:
        make = getattr(import_extra("sacrebleu", "text", f"The metric {name}"), kind)
        statistics, references, scorer = [], None, None
        for rows in models:
            # Counting the references' n-grams is half of the work, and paired models share it.
            if (own := _references(rows)) != references or scorer is None:
                references, scorer = own, make(references=own, **settings)
            counts = scorer._extract_corpus_statistics(_hypotheses(rows), None)
            statistics.append(pooled(Sums(np.array(counts, dtype=float), finish), rows.item))
        return statistics

    return Metric(name=name, bind=bind, limits=(0.0, 100.0), lower_is_better=False, **_TEXT)


def _error_rate(name: str, split: Callable[[str], Sequence[str]]) -> Metric:
    """The edits that turn each hypothesis into its reference, over the references' length."""

    def statistic(rows: Rows) -> Statistic:
        from rapidfuzz.distance.Levenshtein import distance

        references, *others = _references(rows)
        if others:
            raise InputError(f"{name} takes one reference, but `truth=` gave {len(others) + 1}.")
        pairs = zip(
            (split(r or "") for r in references), map(split, _hypotheses(rows)), strict=True
        )
        counts = np.array([(distance(r, h), len(r)) for r, h in pairs], dtype=float)
        if not counts[:, 1].any():
            raise InputError(f"{name} divides by the references' length, but all are empty.")
        return Sums(counts, lambda sums, n: divide(sums[..., 0], sums[..., 1]))

    return row_metric(
        name, statistic, limits=NONNEGATIVE, lower_is_better=True, percent=True, **_TEXT
    )


METRICS = (
    _overlap("bleu", "BLEU", _bleu, force=True),
    _overlap("chrf", "CHRF", _chrf),
    _overlap("chrf++", "CHRF", _chrf, word_order=2),
    _error_rate("wer", str.split),
    _error_rate("cer", str.strip),
)
