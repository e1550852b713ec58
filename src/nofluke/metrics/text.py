"""Metrics of generated text, at corpus level: counts per segment, and a score from their sums."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Floats, divide
from nofluke.errors import InputError, import_extra, listing, quote
from nofluke.metrics.binding import pooled, row_metric
from nofluke.metrics.metric import ANSWERS, MEAN_COUNT, NONNEGATIVE, Family, Metric, Rows
from nofluke.resampling.statistic import Statistic, Sums

_TEXT: dict[str, Any] = {"needs": ANSWERS, "takes": "text"}
# Those of sacrebleu's that download nothing.
_TOKENIZERS = "13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"
# The scripts that put no spaces between words: Han; then kana, Thai, Lao, Tibetan, Burmese, Khmer.
_HAN = r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_OTHER_UNSPACED = r"[\u3040-\u30ff\uff66-\uff9f\u0e00-\u109f\u1780-\u17ff]"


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
        statistics, references, scorer = [], None, None
        for rows in models:
            # Counting the references' n-grams is half of the work, and paired models share it.
            if (own := _references(rows)) != references or scorer is None:
                references, scorer = own, _scorer(name, kind, references=own, **settings)
            # sacrebleu has no public way to chrF's counts. The tests of values would show its loss.
            counts = np.array(scorer._extract_corpus_statistics(_hypotheses(rows), None), float)
            if rows.weight is not None:
                counts /= MEAN_COUNT  # BLEU's smoothing takes the sums for numbers of n-grams.
            statistics.append(pooled(Sums(counts, finish), rows.item))
        return statistics

    return Metric(name=name, bind=bind, limits=(0.0, 100.0), lower_is_better=False, **_TEXT)


def _scorer(name: str, kind: str, **settings: Any) -> Any:
    make = getattr(import_extra("sacrebleu", "text", f"The metric {name}"), kind)
    try:
        return make(**settings)
    except RuntimeError as error:  # A tokenizer's own packages are not installed.
        raise InputError(f"{name}: {' '.join(str(error).split())}") from error


def _bleu_with(name: str, tokenizer: str) -> Metric:
    tokenizer = tokenizer.replace("_", "-")
    if tokenizer not in _TOKENIZERS:
        raise InputError(
            f"`metric=` got {quote(name)}, but BLEU's tokenizers are {listing(_TOKENIZERS)}."
        )
    return _overlap(f"bleu({tokenizer})", "BLEU", _bleu, force=True, tokenize=tokenizer)


def _bleu_for_script(models: Sequence[Rows]) -> Metric:
    """The default tokenizer splits at spaces, and so would take a Chinese sentence for a word."""
    text = " ".join(str(one) for rows in models for one in rows.values["truth"].ravel().tolist())
    han, others = (len(re.findall(script, text)) for script in (_HAN, _OTHER_UNSPACED))
    # Text that was split into words beforehand has fewer than two such characters a word.
    if han + others <= 2 * len(text.split()):
        return _BLEU
    return _bleu_with("bleu", "zh" if han > 10 * others else "char")


def _words(text: str) -> list[str]:
    """As jiwer splits them: a lone tab or no-break space is part of a word."""
    return [word for word in re.sub(r"\s\s+", " ", text).strip().split(" ") if word]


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


_BLEU = _overlap("bleu", "BLEU", _bleu, force=True)

METRICS = (
    replace(_BLEU, adapt=_bleu_for_script),
    Family("bleu({})", "zh", _bleu_with),
    _overlap("chrf", "CHRF", _chrf),
    _overlap("chrf++", "CHRF", _chrf, word_order=2),
    _error_rate("wer", _words),
    _error_rate("cer", str.strip),
)
