"""Which of the ledger's test sets some items belong to."""

from collections.abc import Callable, Sequence

from nofluke.ledgers.sketch import UNKNOWN, Sketch
from nofluke.ledgers.store import Page


def page_for(
    pages: Sequence[Page],
    sketch: Sketch,
    knows_a_model: Callable[[Page], bool] = lambda _: False,
    *,
    planning: bool = False,
) -> Page:
    """The page of these items: the most alike, or else one that is unclaimed.

    Numbers and sizes cannot tell a part of a test set from another, smaller one, so it counts as a
    part. A set of over twice the size is mostly new items, and counts as another unless the page
    `knows_a_model`: has the scores that one of the models gives to the items they share. When
    `planning` a new test set, its size alone is not held against ids that are text.
    """

    def likeness(page: Page) -> tuple[int, float]:
        """Ids that match come before sizes that do."""
        known = page.sketch
        if known is None:
            return 0, 0
        if sketch.items == UNKNOWN:
            return 1, 0 if known.has_ids else 1 / known.items
        if known.has_ids and sketch.has_ids:
            rank, share = 2, known.overlap(sketch)
            certain = not (known.numbered and sketch.numbered)
        else:
            rank, share = 1, min(known.items, sketch.items) / max(known.items, sketch.items)
            certain = False
            if planning and share < 1 and not (known.numbered and sketch.numbered):
                return 0, 0
        same = share and (certain or sketch.items <= 2 * known.items or knows_a_model(page))
        return (rank, share) if same else (0, 0)

    if pages and likeness(best := max(pages, key=likeness))[0]:
        return seen(best, sketch)
    return seen(unclaimed(pages), sketch)


def seen(page: Page, sketch: Sketch) -> Page:
    """The page with these items among its own."""
    return page._replace(sketch=sketch if page.sketch is None else page.sketch.joined(sketch))


def unclaimed(pages: Sequence[Page]) -> Page:
    """The page of a plan that waits for its items, or else a new page."""
    waiting = (page for page in pages if page.sketch is None)
    return next(waiting, Page(len(pages) + 1, None, None, []))
