"""Polars' threads do not survive a fork, and a forked process that needs them waits for ever."""

import os

from nofluke.errors import InputError

_users: set[int] = set()


def claim_polars() -> None:
    """Call this before using Polars. It fails in the fork of a process that has done so."""
    if _users - {os.getpid()}:
        raise InputError(
            "This process was forked from one that had read a table, so Polars, which reads "
            "tables and joins ids, would hang in it. Start the workers with "
            'multiprocessing.get_context("spawn"), or use threads.'
        )
    _users.add(os.getpid())
