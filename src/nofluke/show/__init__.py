"""Text, Markdown, LaTeX, plots and HTML, all from a result. Nothing here computes a statistic."""

from nofluke.show.files import PAGE_SUFFIXES, PLOT_SUFFIXES, sources

__all__ = ["PAGE_SUFFIXES", "PLOT_SUFFIXES", "sources"]
