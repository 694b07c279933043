"""The shapes of graph that the rest is made of. They run on the current client, if there is one.

A task searches on one thread, so a worker uses just the threads that Dask gives it.
"""

import dataclasses
import functools
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import dask
from distributed import Client, futures_of, get_client

from nearkin.model import Model

#: A `dask.delayed` value.
Task: TypeAlias = Any
Item = TypeVar("Item")
Result = TypeVar("Result")

_MERGED_AT_ONCE = 8
_sent: WeakKeyDictionary[Model, "Resident"] = WeakKeyDictionary()


def task(work: Callable[..., object], *inputs: Task | Sequence[Task], **values: object) -> Task:
    """`work(*inputs, **values)`, later. Dask does not look inside the `values`."""
    return dask.delayed(functools.partial(work, **values))(*inputs)


def constant(value: object) -> Task:
    """One node of the graph, which a worker fetches once however many tasks need it."""
    return dask.delayed(value, name=f"constant-{uuid.uuid4().hex}", traverse=False)


def merged(parts: Sequence[Task], merge: Callable[[list[Any]], object]) -> Task:
    """The parts merged in order, a few at a time, so that no task holds them all."""
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [task(merge, parts[start : start + _MERGED_AT_ONCE]) for start in starts]
    return parts[0]


def compute(*tasks: Task | Sequence[Task]) -> tuple[Any, ...]:
    with _large_graphs_allowed():
        results: tuple[Any, ...] = dask.compute(*tasks)
    return results


class Resident:
    """Values that stay on the workers between jobs, and so keep the indexes that they build.

    Each client makes them when it first needs them. With no client, each job makes them anew.
    """

    def __init__(self, recipes: Sequence[Task]) -> None:
        self._recipes = list(recipes)
        self._held: WeakKeyDictionary[Client, list[Task]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[object, ...]:
        return Resident, (self._recipes,)

    def tasks(self) -> list[Task]:
        client = current_client()
        if client is None:
            return self._recipes
        # A restart of the cluster cancels all that it held.
        if client not in self._held or futures_of(self._held[client][0])[0].cancelled():
            with _large_graphs_allowed():
                self._held[client] = client.persist(self._recipes)
        return self._held[client]


def sent(model: Model) -> Task:
    """A model of one machine, which goes to the cluster once."""
    if model not in _sent:
        # The copy shares everything with the model, and lets it be forgotten.
        _sent[model] = Resident([task(_itself, value=dataclasses.replace(model))])
    return _sent[model].tasks()[0]


def in_order(
    work: Callable[[Model, Item], Result], model: Model, items: Iterable[Item]
) -> Iterator[Result]:
    """`work(model, item)` on the client's workers, reading only a little ahead of the results."""
    client = get_client()
    ahead, pending = 2 * max(1, sum(client.nthreads().values())), deque[Any]()
    for item in items:
        with _large_graphs_allowed():
            pending.append(client.compute(task(work, sent(model), constant(item))))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def current_client() -> Client | None:
    try:
        return get_client()
    except ValueError:
        return None


def _itself(value: Item) -> Item:
    return value


@contextmanager
def _large_graphs_allowed() -> Iterator[None]:
    """Dask would rather have data scattered, but what is scattered dies with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
