"""Words in a picture: which fonts, how wide, and how to fit users' text into the room there is."""

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags

from nofluke.show.plain import printable, width

SIZE = 9.0
_FONT = "DejaVu Sans"
_WIDE_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS")
_UP_TO_LAST_BREAK = re.compile(r".*[ _/-]")


@cache
def fonts() -> list[str]:
    """Matplotlib's own font, then any installed one for the scripts that it lacks."""
    installed = {font.name for font in fontManager.ttflist}
    return [_FONT, *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]


def inches(text: str, size: float = SIZE, weight: str = "normal") -> float:
    return sum(_ems(character, weight) for character in text) * size / 72


def fitted(text: str, room: float, lines: int, size: float = SIZE, weight: str = "normal") -> str:
    """Users' text as Matplotlib must be given it, in at most `lines` lines of `room` inches.

    What does not fit is cut from the middle, since names tend to differ at their ends.
    """

    def reach(part: str, most: float = room) -> int:
        """How many of the first characters fit."""
        ends = accumulate(inches(character, size, weight) for character in part[:400])
        return max(bisect_right(list(ends), most), 1)

    rest, found = printable(text), list[str]()
    while reach(rest) < len(rest) and len(found) < lines - 1:
        line = rest[: reach(rest)]
        whole_words = _UP_TO_LAST_BREAK.match(line)
        if whole_words and 2 * whole_words.end() > len(line):
            line = whole_words[0]
        found.append(line.rstrip())
        rest = rest[len(line) :].lstrip()
    if reach(rest) < len(rest):
        spare = room - inches("…", size, weight)
        start = 0 if found else reach(rest, spare / 2)
        rest = f"{rest[:start]}…{rest[-reach(rest[::-1], spare if found else spare / 2) :]}"
    return "\n".join([*found, rest]).replace("$", r"\$")


@cache
def _ems(character: str, weight: str) -> float:
    font = get_font(findfont(FontProperties(family=[_FONT], weight=weight)))
    if not font.get_char_index(ord(character)):
        return 0.6 * width(character)
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
