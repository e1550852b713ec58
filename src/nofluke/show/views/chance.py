"""The posterior probability that new is better."""

from nofluke.results.fit import Chance
from nofluke.show import numbers
from nofluke.show.numbers import Scale, plural
from nofluke.show.view import TextTable, View
from nofluke.show.views import common


def view(result: Chance) -> View:
    old, new, gap, design = result.old, result.new, result.difference, result.design
    scale = Scale.of(old, new, gap, percent=True)
    rows = [(e.name, scale.value(e.value), scale.interval(e)) for e in (old, new)]
    rows.append(
        (gap.name, scale.bare(gap.value, signed=True) + " ", scale.interval(gap, signed=True))
    )
    blocks: list[TextTable | str] = [
        TextTable(
            rows=rows,
            align="lrl",
            intervals=[None, None, (gap.low, gap.value, gap.high)],
            reference=0.0,
        )
    ]
    if result.margin is not None:
        better, within, worse = map(_percent, result.regions.values())
        blocks.append(
            f"Better by over {scale.gap(result.margin)}: {better}. Within that: {within}. "
            f"Worse by more: {worse}."
        )
    separate = f"Separate test sets of {old.n:,} and {plural(new.n, 'item')}"
    count = plural(old.n, "item") if design.paired else separate
    blocks += [common.extent(design, count) + ".", *common.columns(design)]
    blocks.append(f"Method: {result.method}; {numbers.level(gap.level)} credible intervals.")
    chance = _percent(result.probability)
    return View(f"The probability that {new.name} is better than {old.name} is {chance}.", blocks)


def _percent(p: float) -> str:
    return "over 99.9%" if p > 0.999 else "under 0.1%" if p < 0.001 else f"{p:.1%}"
