"""Which columns are measured: a score, or a prediction and its truth.

A column is the score if its name says so, or if nothing else is left that could be. In any other
case the user is asked, with a way out for each candidate.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from nofluke.data import prediction_checks
from nofluke.data.column_kinds import Kinds
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.tables import cells, direction, roles
from nofluke.tables.request import Request

ANSWERS = ("prediction", "truth")
# These are the other of prediction and truth only in a table that has one of the two.
_COUNTERPARTS = {"truth": "answer", "prediction": "output model_output response answer"}
# Words for numbers that are logged beside answers. Other numbers there may grade them.
_BYSTANDERS = (
    "time latency duration seconds cost tokens length len confidence prob proba probability "
    "logprob temperature"
)
# Classifiers call their confidence by these names too.
_VAGUE = "score scores"
_GOOD = "good ok safe accept accepted valid win true yes pass passed correct c"
_MOST_HINTS = 8


@dataclass(frozen=True)
class Measure:
    """The choice of the columns that the metric reads.

    Attributes:
        kinds: The table.
        request: What the user asked for.
        taken: The column for each role so far; "" for one that is given beside the table.
        free: The columns that have no role, and are not ids.
        chosen: The roles that the user set.
    """

    kinds: Kinds
    request: Request
    taken: Mapping[str, str]
    free: Sequence[str]
    chosen: Collection[str] = ()

    @property
    def place(self) -> str:
        return self.kinds.table.origin.place

    def columns(self, needs: Sequence[str] | None) -> dict[str, str]:
        """The column for each value that is read. Without `needs`, the table decides which."""
        known = self._with_counterpart()
        if needs is None:
            needs = known._obvious(guessed=known is not self)
        found = dict(known.taken)
        if "prediction" in needs and (column := known._prediction()):
            found["prediction"] = column
        if "score" in needs and "score" not in found:
            found["score"] = known.score()
        if lacking := [role for role in needs if role not in found]:
            raise replace(known, taken=found)._lacks(lacking[0], needs)
        self._check_used(found, needs)
        if "score" in needs:
            self._check_words(found["score"])
        optional = ("denominator", "human") if "score" in needs else ("human",)
        return {role: found[role] for role in (*needs, *optional) if role in found}

    def _with_counterpart(self) -> Measure:
        absent = [role for role in ANSWERS if role not in self.taken]
        if len(absent) != 1 or absent[0] in self.request.given:
            return self
        spare = roles.called(self.free, _COUNTERPARTS[absent[0]])
        if not spare:
            return self
        free = [name for name in self.free if name != spare[0]]
        return replace(self, taken={**self.taken, absent[0]: spare[0]}, free=free)

    def _obvious(self, *, guessed: bool) -> Sequence[str]:
        if "score" in self.chosen:
            return ("score",)
        if any(role in self.chosen for role in ANSWERS):
            return ANSWERS
        if roles.scores_among(self.free) or not all(role in self.taken for role in ANSWERS):
            return ("score",)
        truth, kinds = self.taken["truth"], self.kinds
        worded = not (kinds.is_numeric(truth) or kinds.is_classes(truth))
        graders = [
            name
            for name in (self.free if guessed or worded else ())
            if {*roles.words(name)}.isdisjoint(_BYSTANDERS.split()) and kinds.is_numeric(name)
        ]
        if graders:
            raise InputError(
                f"{self.place} has answers{' in free text' if worded else ''}, and "
                f"{listing(graders)} may score them.",
                [*self.as_scores(graders), *self._as_answers(())],
            )
        return ANSWERS

    def _prediction(self) -> str | None:
        if "prediction" in self.chosen:
            return None
        if "score" in self.chosen:
            return self.taken["score"]
        chances = roles.called(self.free, roles.PROBABILITIES)
        if self.request.takes_probabilities:
            worded = [
                c for c in self.free if roles.called(roles.words(c), "prob proba probability")
            ]
            if chances or len(worded) == 1:
                return (chances or worded)[0]
        if "prediction" in self.taken or "truth" not in self.taken:
            return None
        left = [name for name in self.free if not roles.is_counter(name)]
        alone = len(left) == 1 and not roles.scores_among(left)
        return next(iter(chances or (left if alone else ())), None)

    def score(self) -> str:
        """The one column that can be the score."""
        kinds = self.kinds
        known = roles.scores_among(self.free)
        # A "judge" in words is who judged.
        known = [c for c in known if roles.plain(c) != "judge" or kinds.is_numeric(c)]
        if not known and not all(role in self.taken for role in ANSWERS):
            known = [c for c in self.free if direction.is_metric(c) and kinds.is_numeric(c)]
        if len(known) == 1:
            self._check_confidence(known[0])
            return known[0]
        if known:
            raise InputError(
                f"{self.place} has {len(known)} columns that could be the score: {listing(known)}. "
                "Choose one with `score=`. If each is a model, give their names as inputs and the "
                "table as `data=`.",
                self.as_scores(known),
            )
        if len(self.free) == kinds.frame.width == 1:
            return self.free[0]
        left = [name for name in self.free if self._is_candidate(name)]
        if self._answer_beside() is None:
            outcomes = [c for c in roles.called(left, "result outcome") if kinds.is_marks(c)]
            if len(alone := outcomes or left) == 1 and kinds.is_numeric(alone[0]):
                return alone[0]
        raise self._which(left)

    def _is_candidate(self, name: str) -> bool:
        """Whether a column may tell how an item went, which free text and counters do not."""
        kinds = self.kinds
        if kinds.is_numeric(name):
            return not roles.is_counter(name)
        if roles.called([name], f"{roles.SPLITS} {roles.DATES}"):
            return False
        passes = [self.taken[r] for r in ("model", *roles.PASSES) if self.taken.get(r)]
        return kinds.is_nested(name) or kinds.is_labels(name, passes)

    def _answer_beside(self) -> str | None:
        """A truth or a predicted value, beside which an unknown column may be the other one."""
        prediction = self.taken.get("prediction")
        if prediction and (self.kinds.is_numeric(prediction) or self.kinds.is_classes(prediction)):
            return self.taken.get("truth", prediction)
        return self.taken.get("truth")

    def may_be_confidence(self, name: str) -> bool:
        """Whether a column called "score" may be the model's output, given what is beside it."""
        kinds, answer = self.kinds, self._answer_beside()
        if not answer or not kinds.is_numeric(name) or kinds.is_marks(name):
            return False
        output = self.taken.get("prediction")
        if output and not (kinds.is_numeric(output) or kinds.is_classes(output)):
            return False  # An answer in free text has no class to be confident of.
        if kinds.is_numeric(answer):
            return True
        numbers = kinds.numbers(name)
        rated = not (2 * numbers % 1).any() and np.abs(numbers).max() <= 10
        return kinds.is_classes(answer) and not rated

    def _check_confidence(self, name: str) -> None:
        if roles.called([name], _VAGUE) and self.may_be_confidence(name):
            raise InputError(
                f"In {self.place}, {quote(name)} beside {quote(self._answer_beside())} may be a "
                "model's confidence or prediction, whose mean says nothing about its quality.",
                [*self._as_answers([name]), *self.as_scores([name])],
            )

    def _check_words(self, name: str) -> None:
        if name and not self.kinds.is_numeric(name) and (hints := self.as_scores([name])):
            raise InputError(
                f"In {self.place}, {quote(name)} holds words, not numbers nor yes and no: "
                f"{listing(self._words(name))}.",
                hints,
            )

    def _words(self, name: str) -> list[str]:
        """A column's words, with any that sound good first."""
        found = self.kinds.texts(name).unique().sort()
        words = [word for word in found if word.lower() not in cells.BLANKS]
        return sorted(words, key=lambda word: not roles.called([word], _GOOD))

    def _which(self, left: Sequence[str]) -> InputError:
        if answer := self._answer_beside():
            cause = f"has {quote(answer)}, so another column may be a prediction or a confidence"
        elif len(left) > 1:
            cause = f"has {len(left)} columns that could be the score: {listing(left)}"
        else:
            cause = "has no column of scores"
        counters = [c for c in self.free if c not in left and self.kinds.is_numeric(c)]
        return InputError(
            f"{self.place} {cause}. Its columns are {listing(self.kinds.frame.columns, 20)}. Name "
            "one with `score=`, or name `prediction=` and `truth=`. If each is a model, give their "
            "names as inputs and the table as `data=`.",
            [*self._as_answers(self.free), *self.as_scores([*left, *counters])],
        )

    def _lacks(self, role: str, needs: Sequence[str]) -> InputError:
        hints = self._as_answers(self.free) if role in ANSWERS else []
        numeric = [name for name in self.free if self.kinds.is_numeric(name)]
        if role not in ANSWERS:
            hints = [Hint({role: name}) for name in numeric if name != self.taken.get("score")]
        unset = {name: None for name in ("metric", *ANSWERS) if self._is_set(name)}
        for hint in self.as_scores(roles.scores_among(self.free)):
            hints.append(replace(hint, options={**hint.options, **unset}))
        return InputError(
            f"The metric needs {' and '.join(needs)}, but {self.place} has no column for the "
            f"{role}. It has {listing(self.kinds.frame.columns, 20)}. Name one with `{role}=`, "
            "or leave out `metric=` to average a score.",
            hints[:_MOST_HINTS],
        )

    def _is_set(self, option: str) -> bool:
        return self.request.metric is not None if option == "metric" else option in self.chosen

    def _check_used(self, found: Mapping[str, str], needs: Sequence[str]) -> None:
        read = {found[role] for role in needs}
        unused = [r for r in ("score", *ANSWERS) if r in self.chosen and found[r] not in read]
        if "denominator" in found and "score" not in needs:
            unused.append("denominator")
        if unused:
            raise InputError(
                f"The metric reads the {' and the '.join(needs)} of {self.place}, so it has no use "
                f"for the {unused[0]}. Leave that out, or choose another `metric=`.",
                [{role: None if role in self.chosen else False for role in unused}],
            )

    def as_scores(self, names: Sequence[str]) -> list[Hint]:
        """Ways to take these columns as the score. A verdict in words needs its good word."""
        hints = []
        for name in sorted(names, key=self._unlikeliness)[:_MOST_HINTS]:
            if self.kinds.is_numeric(name):
                hints.append(Hint({"score": name}, "To average a column"))
            elif self.kinds.is_labels(name) and len(words := self._words(name)) < 4:
                case = "To count the word for a good answer as 1, and the others as 0"
                hints += [Hint({"score": f"{name}={word}"}, case) for word in words]
        return hints[:_MOST_HINTS]

    def _unlikeliness(self, name: str) -> tuple[bool, bool]:
        aside = roles.is_counter(name) or roles.called(roles.words(name), _BYSTANDERS)
        constant = self.kinds.frame[name].n_unique() == 1 and not self.kinds.is_numeric(name)
        unlikely = aside or constant or roles.called([name], roles.ATTRIBUTES)
        return bool(unlikely), not self.kinds.is_marks(name)

    def _as_answers(self, names: Sequence[str]) -> list[Hint]:
        """Ways to score a prediction against a truth, where the table lacks one or both."""
        if self.request.needs is not None and "prediction" not in self.request.needs:
            return []
        hints = []
        flat = [name for name in names if not self.kinds.is_nested(name)]
        for pair in islice(self._pairs(flat), 8 * _MOST_HINTS):
            given = {r: c for r, c in zip(ANSWERS, pair, strict=True) if c != self.taken.get(r)}
            try:
                prediction, truth = (cells.labels(self.kinds.frame[c], str) for c in pair)
            except InputError:
                continue
            for metric in prediction_checks.suited_metrics(prediction, truth):
                takes, case = self.request.takes, "To score a prediction against the truth"
                if self.request.metric is None:
                    hints.append(Hint(given | metric, case))
                elif takes(metric["metric"]) == takes(self.request.metric):
                    hints.append(Hint(given, case))
                    break
            if len(hints) >= _MOST_HINTS:
                break
        return hints[:_MOST_HINTS]

    def _pairs(self, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Columns that may be a prediction and its truth."""
        names = sorted(names, key=lambda name: self._unlikeliness(name)[0])[: 4 * _MOST_HINTS]
        predicted = [c for c in names if roles.called(roles.words(c), roles.PREDICTED)]
        if "truth" in self.taken and "prediction" in self.taken:
            predicted = [self.taken["prediction"]]
        elif "prediction" in self.taken:
            predicted, names = [self.taken["prediction"]], [c for c in names if c not in predicted]
        elif "truth" in self.taken or self.request.needs:
            predicted += [name for name in names if name not in predicted]
        names = [c for c in names if roles.called(roles.words(c), roles.TRUE)] or names
        for prediction in filter(None, predicted):
            for truth in [self.taken["truth"]] if "truth" in self.taken else names:
                if truth and truth != prediction and not roles.scores_among([truth]):
                    yield prediction, truth
