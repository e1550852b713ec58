"""Joining a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nofluke.errors import InputError, import_extra, quote

_SECONDS = 3


@contextmanager
def joined(scheduler: str) -> Iterator[Any]:
    """A client of the cluster at this address."""
    distributed = import_extra("distributed", "dask", "`scheduler=`")
    address = quote(scheduler)
    try:
        # Without an address, a client would start a cluster of its own.
        client = distributed.Client(scheduler or " ", timeout=_SECONDS, set_as_default=False)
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
