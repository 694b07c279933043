"""Rows that are the same, and what becomes of those whose labels are not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.arrays import Ints
from nearkin.metrics import Objects, take
from nearkin.search.copies import first_copies
from nearkin.selection.condensing.space import Space


@dataclass(frozen=True, eq=False)
class Repeats:
    """Among some `rows`, a group has the same contents, and a party the same label too."""

    space: Space
    rows: Ints
    groups: Ints  # a number for each of `rows`

    @classmethod
    def by_contents(cls, space: Space, rows: Ints) -> Repeats:
        return cls(space, rows, space.copies[rows])

    @classmethod
    def by_any_means(cls, space: Space, rows: Ints) -> Repeats:
        """Only the user's metric can tell whether two objects are the same, at a high price."""
        if not isinstance(space.points, Objects):
            return cls.by_contents(space, rows)
        distances, nearest = space.among(rows).nearest(take(space.points, rows), 1)
        return cls(space, rows, np.where(distances[:, 0] == 0, rows[nearest[:, 0]], rows))

    @cached_property
    def distinct(self) -> Ints:
        """The first row of each party."""
        return self.rows[self._leaders]

    @cached_property
    def conflicting(self) -> Ints:
        """The rows of each group that has several parties."""
        parties_in_group = np.bincount(self.groups[self._leaders], minlength=len(self.space))
        return self.rows[parties_in_group[self.groups] > 1]

    def settled(self) -> Ints:
        """The rows less the outvoted parties, so that one label for each group can be right.

        A class that is outvoted everywhere keeps one row. Two copies then suffice to outvote it.
        """
        if not len(self.conflicting):
            return self.rows
        stays = np.isin(self._parties, self._winners())
        lost = self.space.firsts_of_lost_classes(self.rows, self.rows[stays])
        spared = np.isin(self.rows, lost)
        for group in np.unique(self.groups[spared]):
            stays[np.flatnonzero(stays & (self.groups == group))[2:]] = False
        return self.rows[stays | spared]

    @cached_property
    def _parties(self) -> Ints:
        """For each of `rows`, the place of the first in its party."""
        return first_copies(self.groups[:, None], self.space.labels[self.rows])

    @cached_property
    def _leaders(self) -> Ints:
        return np.flatnonzero(self._parties == np.arange(len(self.rows)))

    def _winners(self) -> Ints:
        """In each group the heaviest party; of equals the larger class, then the first."""
        leaders, labels = self._leaders, self.space.labels[self.rows]
        masses = np.bincount(self._parties, self.space.weights[self.rows])[leaders]
        sizes = np.bincount(labels)[labels[leaders]]
        ranked = leaders[np.lexsort((labels[leaders], -sizes, -masses))]
        return ranked[np.unique(self.groups[ranked], return_index=True)[1]]
