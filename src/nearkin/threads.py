"""Threads for `nogil` kernels: one shared pool, safe from many callers and after a fork.

The caller works too, so a call finishes even when the pool is busy with other callers. The one
exception is the main thread during long work: it only waits, and so feels Ctrl-C at once.
"""

import contextlib
import contextvars
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait


def thread_count(n_jobs: int | None = None) -> int:
    """The threads to use: None means all that the process may use, and -2 all but one."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = os.process_cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    usable = min(cores, int(allowed)) if allowed.isdigit() and int(allowed) else cores
    return usable if n_jobs is None else max(1, usable + 1 + n_jobs)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="nearkin")


_forks = 0  # between this process and the one that imported this module


def _after_fork() -> None:
    """A child inherits the pool but none of its threads."""
    global _forks
    _forks += 1
    _pool.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def check_polars_threads() -> None:
    """Call before work that Polars hands to its threads: after a fork it would wait for ever."""
    if _forks and not _polars_answers(_forks):
        raise RuntimeError(
            "This process was forked after Polars had started its threads, so it cannot work on "
            "this table. Start workers by multiprocessing.get_context('spawn'), or fork before any "
            "table or model is read."
        )


@functools.cache
def _polars_answers(forks: int) -> bool:
    """Found once after each fork. It does if the parent never started its threads."""
    import polars as pl

    trial = threading.Thread(target=lambda: pl.Series([None, 1]).fill_null(0), daemon=True)
    trial.start()
    trial.join(timeout=3)
    return not trial.is_alive()


def run_all[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], n_jobs: int | None, *, long: bool = False
) -> list[Result]:
    """`work` applied to each job, in order. The first error stops the jobs not yet begun."""
    only_waits = long and threading.current_thread() is threading.main_thread()
    workers = min(thread_count(n_jobs), len(jobs)) if len(jobs) > 1 else len(jobs)
    if workers <= 1 and not only_waits:
        return [work(job) for job in jobs]
    waiting = iter(range(len(jobs)))
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            for place in waiting:
                results[place] = work(jobs[place])
        finally:
            deque(waiting, maxlen=0)

    try:
        futures = []
        # The pool takes no more work once the main thread has ended, though other threads go on.
        with contextlib.suppress(RuntimeError):
            for _ in range(workers if only_waits else workers - 1):
                futures.append(_pool().submit(contextvars.copy_context().run, drain))
        if only_waits and futures:
            wait(futures, return_when=FIRST_COMPLETED)
        else:
            drain()
        for future in futures:
            if not future.cancel():
                future.result()
    finally:
        deque(waiting, maxlen=0)
    return [results[place] for place in range(len(jobs))]


def spans(count: int, size: int) -> list[slice]:
    """Cut `count` items into near-equal slices of at most `size`."""
    pieces = -(-count // max(1, size))
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def run_spans(work: Callable[[slice], object], rows: int, cost: int, n_jobs: int | None) -> None:
    """Run `work` over slices of `rows` rows, each row taking about `cost` nanoseconds."""
    worth_a_thread, felt_as_a_wait = 150_000, 20_000_000
    nanoseconds = min(max(rows * cost // 8, worth_a_thread), felt_as_a_wait)
    run_all(work, spans(rows, nanoseconds // max(1, cost)), n_jobs)
