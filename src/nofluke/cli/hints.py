"""An error's way out as a complete command: the user's own, with the hint's changes."""

import re
import shlex
from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

from nofluke.errors import Hint

# The options that are on or off, with their flags for False and for True.
_SWITCHES = {
    "paired": ("--no-paired", "--paired"),
    "lower_is_better": ("--higher-is-better", "--lower-is-better", "--no-lower-is-better"),
    "sequential": ("--no-sequential", "--sequential"),
}


def command(words: Sequence[str], hint: Hint) -> str:
    """The command line that `words` become under the hint, quoted for a POSIX shell."""
    if hint.inputs is not None:
        flags = dropwhile(lambda word: not word.startswith("--"), words[1:])
        words = [words[0], *hint.inputs, *flags]
    for option, value in hint.options.items():
        words = [*_without(words, option), *_flags(option, value)]
    return " ".join(map(_quoted, ["nofluke", *words]))


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _without(words: Sequence[str], option: str) -> list[str]:
    if option in _SWITCHES:
        return [word for word in words if word not in _SWITCHES[option]]
    kept, rest = [], iter(words)
    for word in rest:
        if word == _flag(option):
            next(rest, None)
        elif not word.startswith(_flag(option) + "="):
            kept.append(word)
    return kept


def _flags(option: str, value: Any) -> list[str]:
    """A list repeats its flag, but for `item=`, whose columns make one id. A tuple shares one."""
    if value is None:
        return []
    if option in _SWITCHES:
        return [_SWITCHES[option][bool(value)]]
    if isinstance(value, tuple):
        return [_flag(option), *map(str, value)]
    if isinstance(value, list) and option != "item":
        return [word for one in value for word in _flags(option, one)]
    if isinstance(value, bool):
        value = "rows" if value else "none"
    text = ",".join(value) if isinstance(value, list) else str(value)
    return [f"{_flag(option)}={text}"] if text.startswith("-") else [_flag(option), text]


def _quoted(word: str) -> str:
    """A name from a file may hold control characters, which must not reach the terminal."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = re.sub(r"[\\']", r"\\\g<0>", word)
    spelt = (
        char if char.isprintable() else "".join(map("\\x{:02x}".format, _bytes(char)))
        for char in escaped
    )
    return f"$'{''.join(spelt)}'"


def _bytes(char: str) -> bytes:
    return char.encode(errors="surrogateescape")
