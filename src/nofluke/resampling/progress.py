"""A progress bar for whatever keeps a person waiting."""

import sys
import time
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_WIDTH = 24
# There is one line to draw on. The outermost loop gets it.
_line = Lock()


def tracked(steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    """The steps, with a bar on stderr once they have taken a second, in a terminal or notebook."""
    watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    if not watched or not _line.acquire(blocking=False):
        yield from steps
        return
    began = time.monotonic()
    due, widest = began + _PATIENCE_SECONDS, 0
    try:
        for done, step in enumerate(steps, 1):
            yield step
            if (now := time.monotonic()) >= due and done < total:
                bar = "#" * (_WIDTH * done // total)
                left = (now - began) * (total - done) / done
                text = f"{label} [{bar:-<{_WIDTH}}] {done / total:.0%}, {left:,.0f} s left"
                due, widest = now + _REDRAW_SECONDS, max(widest, len(text))
                print(f"\r{text:<{widest}}", end="", file=sys.stderr, flush=True)
    finally:
        _line.release()
        if widest:
            print(f"\r{'':<{widest}}\r", end="", file=sys.stderr, flush=True)
