"""The table from design to method. Each design is a module here with `infer(study) -> Finding`."""

from collections.abc import Callable
from importlib import import_module

from nofluke.analysis.reduce import weighs_tasks_equally
from nofluke.errors import InputError, check_choice, listing, quote
from nofluke.inference.study import Finding, Study

RESAMPLED = ("percentile", "basic", "bca", "studentized")
TEXTBOOK = ("z", "t", "wald", "wilson", "tango", "exact", "mid-p")

# The first row that fits decides: its module, what it is for, its test, and its named methods.
Row = tuple[str, str, Callable[[Study], object], tuple[str, ...]]
DESIGNS: tuple[Row, ...] = (
    ("sequential", "a sequential analysis", lambda s: s.options.sequential, ()),
    ("judge", "a judge with human labels", lambda s: "human" in s.samples[0].values, ()),
    ("datasets", "one score per data set", lambda s: s.has_one_score_per_task, ()),
    ("folds", "cross-validation", lambda s: s.has("fold"), ("5x2cv",)),
    ("runs", "training runs", lambda s: s.has("run"), ()),
    ("mean", "equally weighted tasks", weighs_tasks_equally, ("z", "t", "wald")),
    ("resampled", "resampling", lambda s: s.options.method in RESAMPLED, RESAMPLED),
    ("mean", "a mean", lambda s: s.metric.scores, TEXTBOOK + RESAMPLED),
    ("metric", "this metric", lambda s: True, ("delong", *RESAMPLED)),
)
METHODS = list(dict.fromkeys(name for *_, names in DESIGNS for name in ("auto", *names)))


def _row(study: Study) -> Row:
    return next(row for row in DESIGNS if row[2](study))


def design_of(study: Study) -> str:
    return _row(study)[0]


def infer(study: Study) -> Finding:
    """Apply the method that suits the design of one model's or two models' results."""
    method = study.options.method
    module, subject, _, methods = _row(study)
    if method != "auto" and method not in methods:
        check_choice("method", method, METHODS)
        raise InputError(
            f'`method="{method}"` is not valid for {subject}. '
            f"It takes {listing(['auto', *methods], 12)}."
        )
    check_size(study)
    finding: Finding = import_module(f"{__name__}.{module}").infer(study)
    return finding


def check_size(study: Study) -> None:
    unit = study.data.unit
    for sample in study.samples:
        if sample.n < 2:
            way_out = (
                "Give at least two." if unit == "item" else "Give more, or give per-item scores."
            )
            raise InputError(
                f"{study.place(sample)} has only one {unit}, which says nothing about luck. "
                + way_out
            )
        if sample.cluster is not None and len(sample.cluster) < 2:
            raise InputError(
                f"All items of {study.place(sample)} are in one cluster, "
                f"{quote(sample.cluster.names[0])}, so the variation between clusters cannot be "
                "estimated. Give a finer `cluster=`, or `cluster=False` if items are independent."
            )
