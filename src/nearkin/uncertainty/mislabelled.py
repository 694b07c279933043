"""The training rows whose own label gets the least support from the rows around them.

The vote here is not the model's: one of very few rows would suspect every neighbour of a bad label,
and class weights, costs and a network that has seen the row say nothing about the label's truth.
Weights fall with distance, so that a small, tight class is not outvoted by its surroundings.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.model import Model
from nearkin.search import Neighbors, Places
from nearkin.voting import Vote, VoteSettings, reach

if TYPE_CHECKING:
    import polars as pl

_FEWEST_VOTERS = 10


class Suspects(NamedTuple):
    """An item of each array for each suspect, the likeliest first."""

    rows: Ints
    ids: Array | None
    labels: Array
    suggested: Array
    support: Floats  # the share of the vote that the row's own label gets
    confidence: Floats  # the share of the suggested one

    def to_frame(self) -> pl.DataFrame:
        import polars as pl

        names = ("row", "id", "label", "suggested", "support", "confidence")
        pairs = zip(names, self, strict=True)
        return pl.DataFrame({name: cells.tolist() for name, cells in pairs if cells is not None})


def suspects(
    model: Model, top: int | None = 20, *, output: int = 0, n_jobs: int | None = None
) -> Suspects:
    """The `top` rows that the others outvote most clearly; with None, all that they outvote."""
    if top is not None and top < 0:
        raise ValueError(f"top must be a number of rows, or None for all; not {top!r}.")
    model.check_output(output)
    voters, ids = model.outputs[output], model.features.ids
    winners, support, confidence = _vote_on_each_row(model, output, n_jobs)
    outvoted = np.flatnonzero((confidence > support) & (voters.left_out(slice(None)) >= 0))
    rows = outvoted[np.argsort((support - confidence)[outvoted].round(9), kind="stable")[:top]]
    return Suspects(
        rows,
        None if ids is None else ids[rows],
        voters.classes[voters.labels[rows]],
        voters.classes[winners[rows]],
        support[rows],
        confidence[rows],
    )


def _vote_on_each_row(model: Model, output: int, n_jobs: int | None) -> tuple[Ints, Floats, Floats]:
    voters, others = model.outputs[output], len(model.rows.searcher) - 1
    winners, support, confidence = voters.labels.copy(), np.ones(len(model)), np.ones(len(model))
    if not others:
        return winners, support, confidence
    k = model.vote_settings.n_neighbors
    k = k if model.rows.is_graph else min(max(k, _FEWEST_VOTERS), others)
    vote = Vote(VoteSettings(k, "distance"), voters)

    def count(places: Places, found: Neighbors) -> None:
        winners[places], support[places], _ = vote.scores(found, voters.labels[places], places)
        confidence[places] = vote.scores(found, winners[places], places)[1]

    model.rows.visit(None, reach([vote.settings], others), count, n_jobs)
    confidence[np.isclose(confidence, support)] = 0  # a tie outvotes nobody
    return winners, support, confidence
