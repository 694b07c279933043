"""A client for a scheduler's address, or for workers started on this machine."""

import asyncio
import logging
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import dask
from distributed import Client, KilledWorker, LocalCluster, rpc
from distributed.comm import CommClosedError

from nearkin.cluster.tls import SteadySecurity
from nearkin.threads import thread_count

LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_SPAWN_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
_LOCAL_SETTINGS = {
    f"{_SPAWN_ENVIRONMENT}.POLARS_MAX_THREADS": 1,
    # Dask's own value has glibc map and unmap every scratch array of over 128 kB.
    f"{_SPAWN_ENVIRONMENT}.MALLOC_MMAP_THRESHOLD_": 8 << 20,
    f"{_SPAWN_ENVIRONMENT}.MALLOC_TRIM_THRESHOLD_": 32 << 20,
    # Web pages would answer without the key.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # These serve only a dashboard, and every core has a worker's job to do.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "1s",
    # A worker that pauses for want of memory may wait for ever, where one that is ended says why.
    "distributed.worker.memory.pause": False,
    # Dask gives up on a worker that is down 15 seconds after a death, and jobs then wait for ever.
    "distributed.deploy.lost-worker-timeout": "1000h",
    # Within a machine, it soon pays for an idle worker to take over a shard.
    "distributed.scheduler.bandwidth": 300_000_000,
    "distributed.scheduler.work-stealing-interval": "250ms",
}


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
        except (CancelledError, CommClosedError) as error:
            raise OSError(f"the scheduler at {address} stopped answering") from error


@contextmanager
def local_cluster(
    workers: int | None = None, memory_limit: int | str = "auto"
) -> Iterator[LocalCluster]:
    """Whoever a scheduler admits can run code on it, so it asks for a key that is made here."""
    with dask.config.set(_LOCAL_SETTINGS), ExitStack() as cleanup:
        restore = _restoring([*dask.config.get(_SPAWN_ENVIRONMENT), "PYTHONHASHSEED"])
        cleanup.callback(restore)  # a worker that is started again sets them again
        cluster = LocalCluster(
            n_workers=thread_count(workers),
            threads_per_worker=1,
            memory_limit=memory_limit,
            host=_LOOPBACK,
            security=SteadySecurity.temporary(),
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        restore()
        yield cleanup.enter_context(cluster)


def _restoring(names: Iterable[str]) -> Callable[[], None]:
    """Dask leaves its workers' variables set in this process, which would then use one thread."""
    before = {name: os.environ.get(name) for name in names}

    def restore() -> None:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    return restore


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
    client = Client(address, security=SteadySecurity())
    if not client.nthreads():
        warnings.warn(f"The scheduler at {address} has no workers yet; waiting", stacklevel=4)
    return client


async def _greet(address: str, timeout: float) -> None:
    """A client would wait for ever on a port that accepts its call and says nothing."""
    connection = SteadySecurity().get_connection_args("client")
    async with asyncio.timeout(timeout), rpc(address, connection_args=connection) as scheduler:
        await scheduler.identity()
