"""A client for a scheduler's address, or for workers started on this machine."""

import asyncio
import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import dask
from distributed import Client, KilledWorker, LocalCluster, Security, rpc
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from nearkin.threads import thread_count

LOCAL = "local"
_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(
    address: str, workers: int | None = None, memory_limit: int | str = "auto", timeout: float = 5
) -> Iterator[Client]:
    """Make a client current inside the block.

    `local` starts `workers` of one thread and `memory_limit` bytes each; by default, one for each
    core, with equal shares of the memory. Raises ValueError if no scheduler answers within
    `timeout` seconds, and OSError if it is lost.
    """
    with ExitStack() as cleanup:
        if address == LOCAL:
            client = Client(cleanup.enter_context(local_cluster(workers, memory_limit)))
        else:
            client = _remote_client(address, timeout)
        cleanup.enter_context(client)
        try:
            yield client
        except KilledWorker as error:
            raise OSError(
                "one task has ended several workers in turn; give each of them more memory"
            ) from error
        except (FutureCancelledError, CommClosedError) as error:
            raise OSError(f"the scheduler at {address} stopped answering") from error


def local_cluster(workers: int | None = None, memory_limit: int | str = "auto") -> LocalCluster:
    """Whoever reaches a scheduler can run code on it, so nothing here faces the network."""
    one_thread = {"distributed.nanny.pre-spawn-environ.POLARS_MAX_THREADS": "1"}
    with dask.config.set(one_thread):
        return LocalCluster(
            n_workers=thread_count(workers),
            threads_per_worker=1,
            memory_limit=memory_limit,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )


def _remote_client(address: str, timeout: float) -> Client:
    try:
        # On a thread of its own, since the caller's may be running a loop already.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address, timeout)).result()
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address!r}. Give the address that `dask scheduler` "
            f"prints, such as tcp://HOST:8786, or {LOCAL} to start workers on this machine."
        ) from error
    client = Client(address)
    if not client.nthreads():
        warnings.warn(f"The scheduler at {address} has no workers yet; waiting", stacklevel=4)
    return client


async def _greet(address: str, timeout: float) -> None:
    """A client would wait for ever on a port that accepts its call and says nothing."""
    connection = Security().get_connection_args("client")
    async with asyncio.timeout(timeout), rpc(address, connection_args=connection) as scheduler:
        await scheduler.identity()
