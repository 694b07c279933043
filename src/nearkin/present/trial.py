"""A leave-one-out trial of a model on as many of its own rows as can be searched in a moment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Ints
from nearkin.model import Model
from nearkin.model.spacing import affordable_queries
from nearkin.search import Neighbors, Places
from nearkin.voting import Vote, VoteSettings, reach

_FEWEST_ROWS, _MOST_ROWS = 200, 20_000


@dataclass(frozen=True)
class Trial:
    """It judges the neighbours' vote alone: a network cannot leave a row out."""

    model: Model
    rows: Ints

    @classmethod
    def of(cls, model: Model) -> Trial:
        if "condensed" in model.history:
            raise ValueError("The rows of a condensed model were picked, so they cannot judge it.")
        size = affordable_queries(model.rows.searcher, _FEWEST_ROWS, _MOST_ROWS)
        return cls(model, np.sort(np.random.default_rng(0).permutation(len(model))[:size]))

    @property
    def choices(self) -> int:
        """How many rows each has to choose its neighbours from."""
        return len(self.model.rows.searcher) - 1

    @property
    def truth(self) -> Ints:
        return self.model.outputs[0].labels[self.rows]

    @property
    def description(self) -> str:
        sample = f"a sample of {len(self.rows):,} of " if len(self.rows) < len(self.model) else ""
        return f"leave-one-out on {sample}the training rows"

    def winners(self, settings: Sequence[VoteSettings]) -> Ints:
        """(settings, rows): the class numbers."""
        model, voters = self.model, self.model.outputs[0]
        span = model.diagonal if any(one.weights == "complement" for one in settings) else np.inf
        votes = [Vote(one, voters, model.features.n_compared, span) for one in settings]
        winners = np.empty((len(votes), len(self.rows)), np.int64)

        def count(places: Places, found: Neighbors) -> None:
            rows = self.rows[places]
            winners[:, places] = [
                vote.winners(found, rows, voters.left_out(rows)) for vote in votes
            ]

        model.rows.visit_own(self.rows, reach(settings, self.choices), count)
        return winners
