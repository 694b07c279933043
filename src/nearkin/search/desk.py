"""Answering one row at a time, where setting up a search would cost more than running it."""

import numpy as np

from nearkin.arrays import Array
from nearkin.search.index import Index
from nearkin.search.lists import Lists, least_capacity
from nearkin.search.neighbors import Neighbors


class Desk:
    """A search of one dense query, set up once and run many times, by one thread at a time."""

    def __init__(self, index: Index, columns: int, k: int, ties: bool) -> None:
        self.request = k, ties
        self._query = np.empty((1, columns))
        self._lists = Lists(1, k, 4 * least_capacity(k), ties=ties)
        self._collect = index.bind(self._query, self._lists.collector)

    def answer(self, query: Array) -> tuple[Neighbors | None, int]:
        """The neighbours, unless the ties are too many for a desk, and the distances computed."""
        self._query[:] = query
        found, overflow, computed = self._lists.gather(self._collect)
        return found if overflow is None else None, computed
