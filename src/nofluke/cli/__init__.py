"""The command line."""

from nofluke.cli.program import VERBS, main, run

__all__ = ["VERBS", "main", "run"]
