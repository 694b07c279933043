"""The training rows whose own label gets the least support from the rows around them.

The vote here is not the model's: one of very few rows would suspect every neighbour of a bad label,
and class weights, costs and a network that has seen the row say nothing about the label's truth.
Weights fall with distance, so that a small, tight class is not outvoted by its surroundings.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.model import Model
from nearkin.search import Neighbors, Places
from nearkin.uncertainty import impartial
from nearkin.uncertainty.impartial import Judge
from nearkin.voting import Vote, Voters, VoteSettings, reach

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
    model: Model,
    top: int | None = 20,
    *,
    judges: Iterable[Judge] | None = None,
    output: int = 0,
    n_jobs: int | None = None,
) -> Suspects:
    """The `top` rows that the others outvote most clearly; with None, all that they outvote.

    `judges` limits the check to their rows.
    """
    if top is not None and top < 0:
        raise ValueError(f"top must be a number of rows, or None for all; not {top!r}.")
    model.check_output(output)
    voters, ids = model.outputs[output], model.features.ids
    judges = judges or impartial.judges(replace(model, ensemble=None), n_jobs)
    verdicts = zip(*(_vote_on(judge, voters, n_jobs) for judge in judges), strict=True)
    rows, winners, support, confidence = map(np.concatenate, verdicts)
    # Rounded, so that a tie outvotes nobody and equal cases stay in row order.
    lead = (confidence - support).round(9)
    worst = np.lexsort((rows, -lead))[: np.count_nonzero(lead > 0)][:top]
    return Suspects(
        rows[worst],
        None if ids is None else ids[rows[worst]],
        voters.classes[voters.labels[rows[worst]]],
        voters.classes[winners[worst]],
        support[worst],
        confidence[worst],
    )


def _vote_on(judge: Judge, voters: Voters, n_jobs: int | None) -> tuple[Ints, Ints, Floats, Floats]:
    """The judge's rows that vote, their winning classes, and the shares of label and winner."""
    model, rows = judge.model, judge.rows[voters.left_out(judge.rows) >= 0]
    labels, others = voters.labels[rows], len(model.rows.searcher) - 1
    winners, support, confidence = labels.copy(), np.ones(len(rows)), np.ones(len(rows))
    k = model.vote_settings.n_neighbors
    k = k if model.rows.is_graph else min(max(k, _FEWEST_VOTERS), others)
    if not (k and len(rows)):
        return rows, winners, support, confidence
    vote = Vote(VoteSettings(k, "distance"), voters)

    def count(places: Places, found: Neighbors) -> None:
        winners[places], support[places], _ = vote.scores(found, labels[places], rows[places])
        confidence[places] = vote.scores(found, winners[places], rows[places])[1]

    model.rows.visit_own(rows, reach([vote.settings], others), count, n_jobs)
    return rows, winners, support, confidence
