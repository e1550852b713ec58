"""Joining a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from nofluke.errors import InputError, import_extra, quote

_SECONDS = 3


@Parameter(name="*", group="Method")
@dataclass(frozen=True, kw_only=True)
class Scheduler:
    """Where random draws run.

    Args:
        scheduler: The address of a Dask scheduler, whose workers then make the draws.
    """

    scheduler: str | None = None


@contextmanager
def executor(flags: Scheduler | None) -> Iterator[Any]:
    """A client of the named cluster, or None for this machine."""
    if flags is None or flags.scheduler is None:
        yield None
        return
    distributed = import_extra("distributed", "dask", "`scheduler=`")
    address = quote(flags.scheduler)
    try:
        # Without an address, a client would start a cluster of its own.
        client = distributed.Client(flags.scheduler or " ", timeout=_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({str(error).rstrip('.')}). Start one with "
            "`dask scheduler`, or leave out `scheduler=` to work on this machine."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {address} has no workers. Start some with `dask worker`."
            ) from None
        yield client
