"""The posterior probability that new is better."""

from nofluke.results.fit import Chance
from nofluke.show import numbers
from nofluke.show.view import TextTable, View
from nofluke.show.views import common


def view(result: Chance) -> View:
    old, new, design = result.old, result.new, result.design
    blocks: list[TextTable | str] = [common.scores(result)]
    if result.margin is not None:
        better, within, worse = map(_percent, result.regions.values())
        margin = common.scale_of(result).gap(result.margin)
        blocks.append(
            f"Better by over {margin}: {better}. Within that: {within}. Worse by more: {worse}."
        )
    blocks += [f"{common.extent(design, [old, new])}.", *common.columns(design)]
    method = f"Method: {result.method}; {numbers.level(old.level)} credible intervals."
    chance = _percent(result.probability)
    headline = f"The probability that {new.name} is better than {old.name} is {chance}."
    return View(headline, blocks, method)


def _percent(p: float) -> str:
    return "over 99.9%" if p > 0.999 else "under 0.1%" if p < 0.001 else f"{p:.1%}"
