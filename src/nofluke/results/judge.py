"""What human labels beside a judge's scores add to a result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nofluke.results.base import Frozen

if TYPE_CHECKING:
    from nofluke.results.estimate import Estimate


class Judge(Frozen):
    """How much the judge helped. In a comparison, every field is about new − old.

    Attributes:
        labels: The number of items with human labels.
        worth: How many more human labels would narrow the interval as much as the judge did.
        judge_only: The judge's scores taken at their word, bias and all.
        labels_only: The human labels without the judge.
        labels_needed: The labels with which a true difference as large as the observed one would
            show 4 times in 5. None if labelling every item would not do, and for one model.
    """

    labels: int
    worth: int
    judge_only: Estimate
    labels_only: Estimate
    labels_needed: int | None = None
