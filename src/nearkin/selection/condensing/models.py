"""Condensing a fitted model, which keeps the scaling and the distance that all its rows gave."""

from dataclasses import replace

from nearkin.metrics import take
from nearkin.model import Model
from nearkin.selection.condensing.methods import Condensed, Condenser
from nearkin.selection.condensing.space import Space


def condense_model(
    model: Model, condenser: Condenser, n_jobs: int | None = None
) -> tuple[Model, Condensed]:
    """With a k that suits the kept rows. Scores and calibration were of the others, and go."""
    space = Space.of(model.rows.points, model.features.metric, model.outputs, n_jobs)
    if not space.is_searchable:
        raise ValueError(
            "A model of precomputed distances has a column for each of its rows. Call "
            "kept = condense(D, y, metric='precomputed'), and fit on D[kept][:, kept]."
        )
    condensed = condenser(space)
    kept, vote = condensed.kept, model.vote_settings
    if condenser.serves_one_neighbor:
        vote = replace(vote, n_neighbors=1, weights="uniform")
    smaller = Model.from_parts(
        model.features.keeping(kept),
        take(space.points, kept),
        [voters.take(kept) for voters in model.outputs],
        replace(vote, n_neighbors=min(vote.n_neighbors, len(kept))),
        model.rows.settings,
        model.ensemble,
    )
    record = {
        "method": condenser.method,
        "rows_before": len(model),
        "conflicts": len(condensed.conflicts),
    }
    return replace(smaller, history={**model.history, "condensed": record}), condensed
