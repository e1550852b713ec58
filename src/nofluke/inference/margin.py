"""The margin as a number in the metric's units, however it was written."""

import math
import re

from nofluke.errors import Hint, InputError, quote

_WRITTEN = re.compile(r"\s*(\d*\.?\d+(?:e-?\d+)?)\s*(pts?|points?|pp|%)?\s*", re.IGNORECASE)


def parse(margin: float | str) -> tuple[float, str]:
    """The number, and "pt", "%" or "" for the metric's own units."""
    if not isinstance(margin, str):
        return float(margin), ""
    if (found := _WRITTEN.fullmatch(margin)) is None:
        raise InputError(
            f"`margin=` got {quote(margin)}, but takes a number in the metric's units, points of a "
            'share such as "1pt", or a part of old\'s value such as "10%".'
        )
    return float(found[1]), {None: "", "%": "%"}.get(found[2], "pt")


def in_units(margin: float | str, old: float | None, span: float | None) -> float:
    """The margin for a metric whose scale runs over `span`, if that is known, and is now `old`."""
    size, unit = parse(margin)
    if unit == "pt" and span not in (1, 2, 100):
        raise InputError(
            f"`margin={quote(margin)}` is in points of a share, and these scores are no shares.",
            [Hint({"margin": size}, "In their own units"), Hint({"margin": f"{size:g}%"}, "Or")],
        )
    if unit == "%" and not old:
        raise InputError(
            f"`margin={quote(margin)}` is a part of old's value, which is 0 or not known. Give "
            "the margin in the metric's units."
        )
    if unit == "pt":
        return size if span == 100 else size / 100
    return size / 100 * abs(old or 0) if unit else size


def check_useful(written: float | str, margin: float, span: float | None, room: float) -> None:
    """Refuse a margin of half the scale, or of all the `room` that old has to get worse in."""
    size, unit = parse(written)
    if margin < (span or math.inf) / 2 and not 0 < room <= margin:
        return
    hints = []
    if not unit and span in (1, 2) and size < 50:
        hints = [Hint({"margin": f"{size:g}pt"}, f"For {size:g} in a hundred")]
    scale = f"a score that spans {span:g}" if span else "these scores"
    raise InputError(
        f"A margin of {margin:g} on {scale} is so wide that nearly any model would pass. The "
        "margin is the largest loss that does not matter, such as one point.",
        hints,
    )
