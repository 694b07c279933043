"""What condensing kept, and what it costs on rows that it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, Ints
from nearkin.features import FeatureSettings, Table, read_training
from nearkin.model import Model
from nearkin.selection.condensing.methods import Condensed, Condenser
from nearkin.selection.condensing.tables import condense_table
from nearkin.selection.folds import Folds
from nearkin.selection.validation import Split, plan_validation
from nearkin.voting import Labels, Voters, VoteSettings, read_voters

#: No further fold is condensed once so many rows have been tested.
_ENOUGH_TESTS = 10_000


@dataclass(frozen=True, eq=False)
class CondensingReport:
    condensed: Condensed
    classes: Array
    rows_by_class: Ints
    kept_by_class: Ints
    tested: int  # rows that were held out of a condensing of the others
    right_before: int  # of those, by the nearest of all the others
    right_after: int  # and by the nearest of those that were kept

    @property
    def accuracy_before(self) -> float | None:
        return self.right_before / self.tested if self.tested else None

    @property
    def accuracy_after(self) -> float | None:
        return self.right_after / self.tested if self.tested else None


def report_condensing(
    X: Any,
    y: Any,
    condenser: Condenser | None = None,
    settings: FeatureSettings | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    folds: Folds | None = None,
    n_jobs: int | None = None,
) -> CondensingReport:
    """Condense all rows, and then each fold's training rows anew. X may be a Table."""
    condenser, settings = condenser or Condenser(), settings or FeatureSettings()
    table = read_training(X, settings, n_jobs)
    voters, *others = read_voters(y, sample_weight, len(table))
    if others or settings.metric == "precomputed":
        raise ValueError("A report needs one column of labels, and rows that are not distances.")
    condensed = condense_table(table, [voters], condenser, settings, n_jobs)
    validation = plan_validation(folds or Folds(), table, voters, groups, np.random.default_rng(0))
    tested = before = after = 0
    for train, test in _enough(validation.splits):
        inner = condense_table(table.take(train), [voters.take(train)], condenser, settings, n_jobs)
        tested += len(test)
        before += _count_right(table, voters, Split(train, test), settings, n_jobs)
        after += _count_right(table, voters, Split(train[inner.kept], test), settings, n_jobs)
    kept_by_class = voters.take(condensed.kept).sizes
    rows_by_class = Voters.of(Labels(voters.classes, voters.labels)).sizes
    return CondensingReport(
        condensed, voters.classes, rows_by_class, kept_by_class, tested, before, after
    )


def _enough(splits: Sequence[Split]) -> Iterator[Split]:
    """From the last, which has the most training rows when folds are in time order."""
    tested = 0
    for split in reversed(splits):
        if tested < _ENOUGH_TESTS:
            yield split
        tested += len(split.test)


def _count_right(
    table: Table, voters: Voters, split: Split, settings: FeatureSettings, n_jobs: int | None
) -> int:
    labels, vote = voters.labels[split.train], VoteSettings(1, tie_break="shrink")
    model = Model.fit(table.take(split.train), labels, settings, vote, n_jobs=n_jobs)
    return int((model.predict(table.take(split.test), n_jobs) == voters.labels[split.test]).sum())
