"""The shapes of graph that the rest is made of. They run on the current client, if there is one.

A task searches on one thread, so a worker uses just the threads that Dask gives it.
"""

import functools
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask
from dask import task_spec
from distributed import Client, get_client

#: A `dask.delayed` value, or one from `inline`.
type Task = Any

_MERGED_AT_ONCE = 8


def task(work: Callable[..., object], *inputs: Task | Sequence[Task], **values: object) -> Task:
    """`work(*inputs, **values)`, later. Dask does not look inside the `values`."""
    return dask.delayed(functools.partial(work, **values))(*inputs)


def inline(work: Callable[..., object], *inputs: Task, **values: object) -> Task:
    """As `task`, but done inside each task that takes it, unless an input is in the graph.

    Rows that are read in this way never wait in a worker's memory, nor move to another worker.
    """
    if any(map(dask.is_dask_collection, inputs)):
        return task(work, *inputs, **values)
    return task_spec.Task(None, functools.partial(work, **values), *inputs)


def literal(value: object) -> Task:
    """A small value, which is written into each task that takes it."""
    return task_spec.DataNode(None, value)


def constant(value: object) -> Task:
    """One node of the graph, which a worker fetches once however many tasks need it."""
    return dask.delayed(value, name=f"constant-{uuid.uuid4().hex}", traverse=False)


def merged(parts: Sequence[Task], merge: Callable[[list[Any]], object]) -> Task:
    """The parts merged in order, a few at a time, so that no task holds them all."""
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [task(merge, parts[start : start + _MERGED_AT_ONCE]) for start in starts]
    return parts[0]


def compute(tasks: Task | Sequence[Task]) -> Any:
    """The value of a task, or a list of those of several."""
    with large_graphs_allowed():
        return dask.compute(tasks)[0]


def current_client() -> Client | None:
    try:
        return get_client()
    except ValueError:
        return None


def worker_threads() -> int:
    client = current_client()
    return max(1, sum(client.nthreads().values())) if client else 1


@contextmanager
def large_graphs_allowed() -> Iterator[None]:
    """Dask would rather have data scattered, but what is scattered dies with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
