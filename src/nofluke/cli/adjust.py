"""nofluke adjust"""

from nofluke import InputError
from nofluke.cli.output import Output, emit
from nofluke.errors import quote
from nofluke.verbs.adjust import multiplicity


def adjust(
    *p_values: str,
    method: str = "holm",
    tests: int | None = None,
    column: str | None = None,
    data: str | None = None,
    level: float = 0.95,
    output: Output | None = None,
) -> None:
    """Adjust p-values for their number, and give the chance of a false alarm.

    Example: nofluke adjust 0.004 0.02 0.3 --method bh

    Args:
        p_values: The p-values, or a file that holds them, or a column of --data.
        method: holm (the default), bonferroni, sidak, holm-sidak, hochberg, bh or by.
        tests: The number of tests, if more were run than p-values are given. It can stand alone.
        column: The column of the file that holds the p-values.
        data: A table that holds the p-values.
        level: The confidence level. Default 0.95.
    """
    if data is not None:
        if len(p_values) + (column is not None) > 1:
            raise InputError("With `data=`, name one column of p-values.")
        p_values, column = (data,), column or next(iter(p_values), None)
    result = multiplicity(_source(p_values), method, tests=tests, column=column, level=level)
    emit(result, output, p_values)


def _source(words: tuple[str, ...]) -> list[float] | str | None:
    numbers = []
    for word in words:
        try:
            numbers += [float(part) for part in word.rstrip(",").split(",")]
        except ValueError:
            if len(words) == 1:
                return word
            raise InputError(
                f"{quote(word)} is not a number. Give p-values, or one file."
            ) from None
    return numbers or None
