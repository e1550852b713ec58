"""A look that the command line has analysed, but may yet be unable to show.

It stays uncommitted while requirements are checked and files are written, so that an error there
spends nothing.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_open: ContextVar[ExitStack | None] = ContextVar("open_ledgers", default=None)


@contextmanager
def provisional() -> Iterator[None]:
    """Looks within the block are undone by an error that comes before `commit`."""
    with ExitStack() as stack:
        token = _open.set(stack)
        try:
            yield
        finally:
            _open.reset(token)


def commit() -> None:
    """Put the pending look on disk, before anyone sees its result."""
    if stack := _open.get():
        stack.close()


def postpone(transaction: ExitStack) -> None:
    """Within `provisional`, take over ending the transaction."""
    if stack := _open.get():
        stack.enter_context(transaction.pop_all())
