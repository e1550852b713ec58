"""nofluke draw"""

import json as json_text

import nofluke as nf
from nofluke.cli.output import say
from nofluke.errors import quote
from nofluke.saving import check_output, write_whole
from nofluke.show.plain import printable
from nofluke.verbs.draw import shuffled


def draw(
    file: str,
    /,
    *,
    n: int,
    item: str | None = None,
    rng: int = 0,
    sheet: str | None = None,
    json: bool = False,
) -> None:
    """Draw the random items for people to label beside a judge.

    Example: nofluke draw judged.csv --n 100 --sheet to-label.csv

    Args:
        file: The judge's scores, or any table of the items.
        n: How many to draw. A larger number keeps the earlier items and adds more.
        item: The column of ids. Without ids, rows are counted from 0.
        rng: The seed. Default 0.
        sheet: In place of the ids, write a new CSV file: the whole table with the drawn items
            first, and an empty "human" column to fill in.
        json: Print the ids as a JSON list, and not one a line.
    """
    if sheet is not None:
        say(_write_sheet(file, n, item, rng, sheet))
        return
    chosen = nf.draw(file, n, item=item, rng=rng)
    say(json_text.dumps(chosen) if json else "\n".join(printable(str(name)) for name in chosen))


def _write_sheet(file: str, n: int, item: str | None, rng: int, sheet: str) -> str:
    from nofluke.data.listed import listed

    target = check_output(sheet, (".csv",), file)
    if target.exists():
        raise nf.InputError(f"{quote(sheet, 200)} exists, and may hold labels. Give another name.")
    found = listed(file, item)
    rank = shuffled(found.ids or len(found.frame), n, rng).argsort()
    write_whole({target: found.sheet(rank)})
    rows = int((rank[found.item] < n).sum())
    return f"Fill in {quote(found.human)} in the first {rows:,} rows of {quote(sheet, 200)}."
