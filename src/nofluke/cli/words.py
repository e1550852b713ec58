"""What a word on the command line stands for."""

import re
from typing import Any

from nofluke import Counts, InputError, Summary
from nofluke.errors import quote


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
    try:
        return [float(part) for part in word.split(",")] if "," in word else word
    except ValueError:
        return word


def parse_numbers(option: str, text: str) -> Any:
    """One number, or a list of several such as 9,3,3,1."""
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"`{option}=` got {quote(text)}, but takes numbers.") from None
    return numbers if len(numbers) > 1 else numbers[0]


def parse_margin(text: str) -> float | str:
    """A number, or text such as "1pt" that the verb will check."""
    try:
        return float(text)
    except ValueError:
        return text
