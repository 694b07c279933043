"""Trials of a model on its own rows, as many as can be searched in a moment.

Leave-one-out serves unless the distance was learned from the labels. Each row has then shaped the
distance that judges it, so the distance is learned again without the rows that are tested.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.features import Network
from nearkin.features.inputs import read_originals
from nearkin.model import Model
from nearkin.model.spacing import affordable_queries
from nearkin.search import Neighbors, Places
from nearkin.selection import Folds, TuningSettings, tune
from nearkin.voting import Vote, VoteSettings, reach

_FEWEST_ROWS, _MOST_ROWS = 200, 20_000
_ENOUGH_HELD_OUT = 500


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
        if learned_from_labels(model):
            raise ValueError("Its distance was learned from these rows, so they cannot judge it.")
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


def learned_from_labels(model: Model) -> bool:
    """An autoencoder's network never sees them."""
    encoder = model.features.encoder
    return bool(encoder.forest) or not all(isinstance(one, Network) for one in encoder.maps)


def relearned_answers(model: Model, learner: str) -> tuple[Array, Array]:
    """True and predicted labels in up to five folds, each by the model's settings fitted anew."""
    features, voters = model.features, model.outputs[0]
    same = ("metric", "scale", "p", "metric_params", "encoding")
    kept = {name: getattr(features.settings, name) for name in same}
    settings = TuningSettings(**vars(model.vote_settings), **kept, learn=learner)
    table, labels = (
        read_originals(features.schema, features.originals),
        voters.classes[voters.labels],
    )
    random, truth, answers = np.random.default_rng(0), [], []
    for train, test in Folds().pairs(voters.labels, None, random):
        test = random.permutation(test)[:_MOST_ROWS]
        weights = voters.weights[train] if len(voters.weights) else None
        answers.append(
            tune(table.take(train), labels[train], settings, weights).model.predict(
                table.take(test)
            )
        )
        truth.append(labels[test])
        if sum(map(len, truth)) >= _ENOUGH_HELD_OUT:
            break
    return np.concatenate(truth), np.concatenate(answers)
