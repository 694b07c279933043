"""Labelled points under a metric: what every rule of condensing works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.kernels.rulers import Ruler
from nearkin.metrics import Metric, Points, take
from nearkin.search import Searcher
from nearkin.search.copies import first_copies
from nearkin.selection.validation import weights_of
from nearkin.voting import Labels, Voters, alike


@dataclass(frozen=True, eq=False)
class Space:
    points: Points
    metric: Metric
    labels: Ints  # numbered from 0; with several outputs, each combination is a class
    weights: Floats
    n_jobs: int | None

    @classmethod
    def of(
        cls, points: Points, metric: Metric, outputs: Sequence[Voters], n_jobs: int | None
    ) -> Space:
        metric.check(points)
        labels = outputs[0].labels
        if len(outputs) > 1:
            unweighted = [Voters.of(Labels(one.classes, one.labels)) for one in outputs]
            labels = np.unique(alike(unweighted), return_inverse=True)[1]
        return cls(points, metric, np.array(labels), weights_of(outputs[0]), n_jobs)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def ruler(self) -> Ruler:
        """From any row to any other."""
        return self.metric.ruler(self.points, self.points)

    @cached_property
    def copies(self) -> Ints:
        """For each row, the first with the same contents."""
        return first_copies(self.points)

    @property
    def is_searchable(self) -> bool:
        """Distances that were worked out beforehand are read faster than they are searched."""
        return bool(self.metric.name != "precomputed")

    def among(self, rows: Ints) -> Searcher:
        """Its results are places in `rows`."""
        return Searcher(take(self.points, rows), self.metric, tags=self.labels[rows])

    def firsts_of_lost_classes(self, rows: Ints, kept: Ints) -> Ints:
        """The first of `rows` in each class that has none in `kept`."""
        lost = rows[~np.isin(self.labels[rows], self.labels[kept])]
        return lost[np.unique(self.labels[lost], return_index=True)[1]]
