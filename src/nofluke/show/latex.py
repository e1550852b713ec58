"""A view as a LaTeX table, for a paper. It needs the package booktabs and no other."""

from collections.abc import Sequence

from nofluke.show.plain import greek, printable
from nofluke.show.view import Table, View

_COMMANDS = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    # Braces keep a bracket or a star that opens a row from being read as an option of \\.
    **{c: f"{{{c}}}" for c in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "…": r"\dots{}",
    "−": "$-$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "∞": r"$\infty$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "±": r"$\pm$",
    "√": r"$\surd$",
    "²": "$^2$",
}
# The other Greek capitals look like Latin ones, and have no command.
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_COMMANDS |= {letter: f"$\\{greek(letter)}$" for letter in _GREEK}
# A float cannot break across pages, so a long table goes on in another.
_ROWS_A_PAGE = 40


def render(view: View) -> str:
    sentences = [block for block in view.blocks if isinstance(block, str)]
    caption = " ".join([view.headline, *sentences, *view.notes])
    floats: list[str] = []
    for table in (block for block in view.uncut().blocks if isinstance(block, Table)):
        title = table.title.removesuffix(":") + "." * bool(table.title)
        for start in range(0, len(table.rows), _ROWS_A_PAGE):
            words = f"{title} Continued." if start else title if floats else f"{caption} {title}"
            floats.append(_float(table, table.rows[start : start + _ROWS_A_PAGE], words.strip()))
    return "\n\n".join(["% Needs \\usepackage{booktabs}.", *(floats or [escape(caption)])])


def escape(text: str) -> str:
    # A pair of hyphens, as in a flag, would become a dash.
    text = printable(text).replace("-", "-\0")
    text = "".join(_COMMANDS.get(c, c) for c in text)
    return text.replace("\0-", "{}-").replace("\0", "")


def _float(table: Table, rows: Sequence[Sequence[str]], caption: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(escape(cell).strip() for cell in cells) + r" \\"

    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"  \centering",
            *[f"  \\caption{{{escape(caption)}}}", r"  \smallskip"] * bool(caption),
            f"  \\begin{{tabular}}{{{table.align}}}",
            r"    \toprule",
            *[line(table.header), r"    \midrule"] * bool(table.header),
            *map(line, rows),
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table}",
        ]
    )
