"""Labelled rows that have been read once, and can be dealt into folds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, Floats, Ints
from nearkin.errors import RowError
from nearkin.features import Table, read_training
from nearkin.model import Model
from nearkin.selection.folds import number_groups
from nearkin.selection.settings import TuningSettings
from nearkin.selection.tuner import tune
from nearkin.voting import Labels, read_voters


@dataclass(frozen=True, eq=False)
class Examples:
    table: Table
    labels: Labels
    groups: Ints | None = None
    weights: Floats | None = None
    origins: Ints | None = None  # if these were taken from others, their places there

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        settings: TuningSettings,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> Examples:
        table = read_training(X, settings.reading(), n_jobs)
        voters, *others = read_voters(y, sample_weight, len(table))
        if others:
            raise ValueError("An evaluation takes one column of labels. Do one for each column.")
        return cls(
            table,
            Labels(voters.classes, voters.labels),
            None if groups is None else number_groups(groups, len(table)),
            None if sample_weight is None else voters.weights,
        )

    def __len__(self) -> int:
        return len(self.table)

    @property
    def y(self) -> Array:
        return self.labels.classes[self.labels.codes]

    @property
    def places(self) -> Ints:
        """Of these rows among all."""
        return np.arange(len(self)) if self.origins is None else self.origins

    def take(self, rows: Ints) -> Examples:
        return replace(
            self,
            table=self.table.take(rows),
            labels=self.labels._replace(codes=self.labels.codes[rows]),
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
            origins=self.places[rows],
        )

    def tuned(self, settings: TuningSettings, n_jobs: int | None = None) -> Model:
        """A model of these rows, with whatever `settings` leaves open chosen on them alone."""
        with self.renumbering():
            return tune(self.table, self.y, settings, self.weights, self.groups, n_jobs).model

    @contextmanager
    def renumbering(self) -> Iterator[None]:
        """An error about one of these rows gives its number among all."""
        try:
            yield
        except RowError as error:
            if self.origins is None:
                raise
            raise RowError.of(self.origins[error.row], error.problem) from None
