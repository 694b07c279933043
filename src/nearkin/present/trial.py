"""Trials of a model on its own rows, as many as can be judged in a moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearkin.arrays import Ints
from nearkin.model import Model
from nearkin.model.spacing import affordable_queries
from nearkin.search import Neighbors, Places
from nearkin.uncertainty.impartial import Judge, judges
from nearkin.voting import Vote, VoteSettings, reach

_FEWEST_ROWS, _MOST_ROWS = 200, 20_000
_ENOUGH_TO_STOP_LEARNING = 2_000


@dataclass(frozen=True)
class Trial:
    """It judges the neighbours' vote alone, without any network."""

    model: Model
    judges: list[Judge]

    @classmethod
    def of(cls, model: Model) -> Trial:
        if "condensed" in model.history:
            raise ValueError("The rows of a condensed model were picked, so they cannot judge it.")
        room = affordable_queries(model.rows.searcher, _FEWEST_ROWS, _MOST_ROWS)
        random, chosen, tried = np.random.default_rng(0), [], 0
        for judge, rows in judges(replace(model, ensemble=None)):
            chosen.append(Judge(judge, np.sort(random.permutation(rows)[: room - tried])))
            tried += len(chosen[-1].rows)
            if tried >= min(room, _ENOUGH_TO_STOP_LEARNING):
                break
        return cls(model, chosen)

    @property
    def truth(self) -> Ints:
        """The class number of each row that is tried."""
        rows: Ints = np.concatenate([judge.rows for judge in self.judges])
        return self.model.outputs[0].labels[rows]

    @property
    def description(self) -> str:
        tried = len(self.truth)
        sample = f"a sample of {tried:,} of " if tried < len(self.model) else ""
        again = ", with the distance learned again without them" * ("learned" in self.model.history)
        return f"leave-one-out on {sample}the training rows{again}"

    def winners(self, settings: Sequence[VoteSettings]) -> Ints:
        """(settings, rows tried): the class numbers."""
        return np.hstack([_winners(model, rows, settings) for model, rows in self.judges])


def _winners(model: Model, rows: Ints, settings: Sequence[VoteSettings]) -> Ints:
    span = model.diagonal if any(one.weights == "complement" for one in settings) else np.inf
    votes = [Vote(one, model.outputs[0], model.features.n_compared, span) for one in settings]
    winners = np.empty((len(votes), len(rows)), np.int64)

    def count(places: Places, found: Neighbors) -> None:
        left_out = model.outputs[0].left_out(rows[places])
        winners[:, places] = [vote.winners(found, rows[places], left_out) for vote in votes]

    model.rows.visit_own(rows, reach(settings, len(model.rows.searcher) - 1), count)
    return winners
