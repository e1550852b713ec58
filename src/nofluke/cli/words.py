"""What a word on the command line stands for."""

import re
from typing import Any

from nofluke import Counts, InputError, Summary


def parse_input(word: str) -> Any:
    """`440/500` is Counts, `mean=50,sd=6,n=10` a Summary, and `2,4,9` a list of numbers.

    Anything else is a path, or a name in `--data`.
    """
    if counts := re.fullmatch(r"(\d{1,255})\s*/\s*(\d{1,255})", word):
        return Counts(int(counts[1]), int(counts[2]))
    if re.match(r"(mean|sd|n)=[^/\\]*$", word):
        try:
            pairs = (part.split("=") for part in word.split(","))
            figures: dict[str, Any] = {name.strip(): float(value) for name, value in pairs}
        except ValueError:
            figures = {}
        if figures.keys() != {"mean", "sd", "n"}:
            raise InputError(f"{word!r} is not a summary. Write it as mean=50,sd=6,n=10.")
        return Summary(**figures)
    return parse_numbers(word) if "," in word else word


def parse_numbers(word: str) -> Any:
    """One number, or a list of several such as 9,3,3,1. Any other word stays as it is."""
    try:
        numbers = [float(part) for part in word.split(",")]
    except ValueError:
        return word
    return numbers if len(numbers) > 1 else numbers[0]
