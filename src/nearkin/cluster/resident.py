"""Values that stay on the workers between jobs, and so keep the indexes that they build."""

import dataclasses
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import dask
from distributed import Client, Future, wait

from nearkin.cluster.tasks import Task, compute, current_client, large_graphs_allowed, task
from nearkin.model import Model

_sent: WeakKeyDictionary[Model, Resident] = WeakKeyDictionary()


class Resident:
    """Each client makes the values when it first needs them. With no client, each job does."""

    def __init__(self, recipes: Sequence[Task]) -> None:
        self._recipes = list(recipes)
        self._held: WeakKeyDictionary[Client, list[Future]] = WeakKeyDictionary()
        self._ends_on_the_last = True

    def __reduce__(self) -> tuple[object, ...]:
        return Resident, (self._recipes,)

    def values(self) -> list[Task]:
        client = current_client()
        return list(map(dask.delayed, self._futures(client))) if client else self._recipes

    def borrowed(self) -> Resident:
        """For a task to take. It names the values, where their recipes might hold all rows."""
        return Resident(self.values())

    def check(self) -> None:
        """Make the values now, and raise what that raises."""
        if client := current_client():
            client.gather([future for future in self._made(client) if future.status == "error"])
        else:
            compute([task(bool, recipe) for recipe in self._recipes])

    def each(
        self, work: Callable[..., object], *inputs: Task, in_turn: bool, **values: object
    ) -> list[Task]:
        """`work(value, *inputs, **values)` for each value, on the worker that holds it.

        Left to itself, the scheduler would send a value to any worker that holds an input.

        With `in_turn`, a job begins with the value on which the job before ended. A worker keeps
        in memory those that it used last, and so has to fetch only the others from its disk.
        """
        client = current_client()
        if client is None:
            return [task(work, recipe, *inputs, **values) for recipe in self._recipes]
        futures = self._made(client)
        holders, turns = client.who_has(futures), self._turns() if in_turn else [0] * len(futures)
        tasks = []
        for future, turn in zip(futures, turns, strict=True):
            workers = list(holders[future.key])
            with dask.annotate(workers=workers, allow_other_workers=True, priority=-turn):
                tasks.append(task(work, dask.delayed(future), *inputs, **values))
        return tasks

    def _turns(self) -> range:
        """From 1, so that whatever takes the results, and frees their memory, comes before."""
        turns = range(1, len(self._recipes) + 1)
        self._ends_on_the_last = not self._ends_on_the_last
        return turns if self._ends_on_the_last else turns[::-1]

    def _made(self, client: Client) -> list[Future]:
        wait(futures := self._futures(client))
        return futures

    def _futures(self, client: Client) -> list[Future]:
        # A restart of the cluster cancels all that it held.
        if client not in self._held or any(future.cancelled() for future in self._held[client]):
            ranks = {recipe.key: rank for rank, recipe in enumerate(reversed(self._recipes), 1)}
            with large_graphs_allowed(), dask.annotate(priority=lambda key: ranks.get(key, 0)):
                self._held[client] = client.compute(self._recipes)
        return self._held[client]


def sent(model: Model) -> Task:
    """A model of one machine, which goes to the cluster once."""
    if model not in _sent:
        # The copy shares everything with the model, and lets it be forgotten.
        _sent[model] = Resident([task(_itself, model=dataclasses.replace(model))])
    return _sent[model].values()[0]


def _itself(model: Model) -> Model:
    return model
