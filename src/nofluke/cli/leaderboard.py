"""nofluke leaderboard"""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import Columns, Method, given, parse_input
from nofluke.cli.output import Output, emit
from nofluke.errors import quote


def leaderboard(
    *models: str,
    baseline: str | None = None,
    pair: tuple[str, str] | None = None,
    margin: float | None = None,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    paired: Annotated[bool | None, Parameter(negative="--no-paired")] = None,
    columns: Columns | None = None,
    method: Method | None = None,
    output: Output | None = None,
) -> None:
    """Rank many models, and say how much of their order is more than luck.

    Example: nofluke leaderboard results.csv --baseline production

    Args:
        models: A table or folder with all models; or for each a file, a name in --data, or
            440/500. Write NAME=INPUT to name one.
        baseline: Compare each model with this one, in place of all pairs.
        pair: Print the adjusted comparison of these two models, old and new.
        margin: The largest difference that does not matter, in the metric's units.
        alternative: Test one side of model − baseline only.
        paired: Insist that the items are the same, or treat them as separate test sets.
    """
    options = given(columns, method)
    board = nf.leaderboard(
        list(models) or None if "data" in options else _inputs(models),
        baseline=baseline,
        margin=margin,
        alternative=alternative,
        paired=paired,
        **options,
    )
    sources = [_named(word)[1] for word in models]
    emit(board.pair(*pair) if pair else board, output, (*sources, columns))


def _named(word: str) -> tuple[str, str]:
    """The name and the input in NAME=INPUT. A summary or a path can hold an equals sign too."""
    name, _, rest = word.partition("=")
    plain = not rest or name in ("mean", "sd", "n") or Path(word).exists()
    return (word, word) if plain else (name, rest)


def _inputs(words: tuple[str, ...]) -> list[str] | dict[str, Any]:
    if not words:
        raise nf.InputError("Give a table or folder that holds the models, or an input for each.")
    inputs = {}
    for name, word in map(_named, words):
        if name in inputs:
            raise nf.InputError(
                f"{quote(name)} is given twice. Name each model: a=440/500 b=450/500."
            )
        inputs[name] = parse_input(word)
    # Bare paths name their models themselves.
    return list(words) if all(name == x for name, x in inputs.items()) else inputs
