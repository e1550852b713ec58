"""The files that a result may be written to, and those that it must not replace."""

from nofluke.results.base import Result

PAGE_SUFFIXES = (".html", ".htm")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def sources(result: Result) -> list[str]:
    """The files that a result says it was read from, with and without any format."""
    read = getattr(getattr(result, "design", result), "sources", ())
    return [name for source in read for name in (source, source.rpartition(" (")[0]) if name]
