"""Every look at each test set."""

from functools import partial

from nofluke.results.estimate import Estimate
from nofluke.results.ledger import Entry, Ledger
from nofluke.show.canvas import GREY, Canvas, Picture
from nofluke.show.numbers import Scale
from nofluke.show.plots import Pictures, intervals
from nofluke.show.plots.intervals import MOST_ROWS, Row
from nofluke.show.views.ledger import models


def pictures(ledger: Ledger) -> Pictures:
    # Scores and differences cannot share an axis, and nor can two metrics.
    groups: dict[tuple[int, str, bool], list[Entry]] = {}
    for test_set in ledger.test_sets:
        for look in test_set.looks:
            groups.setdefault((test_set.number, look.metric, bool(look.verdict)), []).append(look)
    for i, ((number, metric, _), looks) in enumerate(groups.items()):
        which = "Looks" if len(looks) <= MOST_ROWS else f"The last {MOST_ROWS} looks"
        yield (
            f"looks {i + 1}" if i else "looks",
            Picture(
                f"{which} at test set {number} ({metric})",
                "Each interval is at the level that its look was given, so that all hold together.",
                partial(_looks, looks=looks[-MOST_ROWS:]),
            ),
        )
    if not groups:
        yield "looks", Picture("Looks", "Nothing has been tried yet.", _nothing)


def _looks(canvas: Canvas, looks: list[Entry]) -> None:
    signed, percent = bool(looks[0].verdict), looks[0].percent
    estimates = [
        Estimate(value=e.value, low=e.low, high=e.high, level=e.level, n=e.n, se=e.se, method="")
        for e in looks
    ]
    scale = Scale.of(*estimates, percent=percent)
    rows = [
        Row(
            f"{look.number}. {models(look)}",
            estimate,
            look.verdict or "better",
            look.verdict or "",
            intervals.figures(canvas, estimate, scale, signed=signed),
        )
        for look, estimate in zip(looks, estimates, strict=True)
    ]
    intervals.forest(canvas, rows, [0.0] if signed else [])
    if signed:
        canvas.mark(0)
    canvas.x(intervals.gap_label(percent) if signed else "score", percent=percent, signed=signed)


def _nothing(canvas: Canvas) -> None:
    canvas.ax.set_axis_off()
    canvas.ax.text(0.5, 0.5, "No looks yet", color=GREY, ha="center", va="center")
    canvas.height = 0.8
