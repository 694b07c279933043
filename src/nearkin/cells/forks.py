"""Polars' threads do not survive a fork, and a child that needs them would wait for ever."""

import functools
import threading

import polars as pl

from nearkin import threads

_PATIENCE_SECONDS = 3


def check_polars_threads() -> None:
    """Call before work that Polars hands to its threads. It costs nothing without a fork."""
    if threads.forks and not _threads_answer(threads.forks):
        raise RuntimeError(
            "This process was forked after Polars had started its threads, so it cannot read this "
            "table. Start workers by multiprocessing.get_context('spawn'), or fork before any "
            "table or model is read."
        )


@functools.cache
def _threads_answer(forks: int) -> bool:
    """Found once after each fork. They do if the parent never started them."""
    trial = threading.Thread(target=lambda: pl.Series([None, 1]).fill_null(0), daemon=True)
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return not trial.is_alive()
