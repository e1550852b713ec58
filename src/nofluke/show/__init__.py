"""Text, Markdown, plots and HTML, all from a result. Nothing here computes a statistic."""

from nofluke.results.base import Result
from nofluke.show import plain
from nofluke.show.view import view


def text(result: Result) -> str:
    return plain.render(view(result), result.notes)
