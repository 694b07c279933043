"""What a model gives back, and what it may ask of a second classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.metrics import Points
from nearkin.search import Neighbors, Places
from nearkin.voting import Tally

_MOST_SHARES = 2**31


class Ensemble(Protocol):
    """A second classifier, whose shares are blended with the vote before the decision.

    Leave-one-out takes a row out of the vote, but cannot take it out of what this has learned.
    """

    @property
    def part(self) -> float: ...

    def shares(self, points: Points) -> Floats: ...


class Answers(NamedTuple):
    """For each query, in one output."""

    labels: Array
    confidence: Floats  # the share of the label
    shares: Floats  # (queries, classes); no columns unless asked for
    nearest: Floats  # the distance to the nearest training row

    @classmethod
    def empty(cls, queries: int, classes: Array, shares: bool) -> Answers:
        columns = len(classes) if shares else 0
        if queries * columns > _MOST_SHARES:
            raise ValueError(
                f"Shares of {columns:,} classes for {queries:,} rows would take over 16 GiB. Ask "
                "for fewer rows at a time, and check that the labels are classes and not IDs."
            )
        table = np.empty((queries, columns))
        return cls(np.empty(queries, classes.dtype), np.empty(queries), table, np.empty(queries))

    def fill(self, places: Places, classes: Array, tally: Tally, neighbors: Neighbors) -> None:
        self.labels[places] = classes[tally.winners]
        self.confidence[places] = tally.confidence
        self.nearest[places] = neighbors.distances[neighbors.starts[:-1]]
        if self.shares.shape[1]:
            self.shares[places] = tally.shares


def labels_of(outputs: Sequence[Answers]) -> Array:
    """A label for each query; with several outputs, a column for each."""
    columns = [answers.labels for answers in outputs]
    if len(columns) == 1:
        return columns[0]
    # Columns of different kinds stay as they are, rather than all becoming text.
    alike = len({column.dtype.kind for column in columns}) == 1
    return np.stack(columns, axis=1, dtype=None if alike else object)


class Evidence(NamedTuple):
    """All that went into a batch of predictions."""

    places: Places
    neighbors: Neighbors
    tallies: list[Tally]  # one for each output


@dataclass(frozen=True, eq=False)
class Calibration:
    """How badly the true class fitted each of some held-out rows, as conformal sets need it."""

    scores: Floats  # infinite for a class that the model does not know
    labels: Ints  # each row's class number, or -1

    def __post_init__(self) -> None:
        if not (
            self.scores.shape == self.labels.shape == (len(self),) and (self.scores >= 0).all()
        ):
            raise ValueError("a calibration needs one score for each row")

    def __len__(self) -> int:
        return len(self.labels)
