"""Explanations for the rows of a file, a batch at a time."""

from collections.abc import Iterator

import polars as pl

from nearkin import present
from nearkin.arrays import Array
from nearkin.jobs.queries import Batch, Queries
from nearkin.model import Model
from nearkin.present import Explanations

_NEIGHBORS_AT_ONCE = 100_000


def explain(queries: Queries, n_jobs: int | None = None) -> Iterator[Explanations]:
    model = queries.model
    cells = model.vote_settings.n_neighbors + len(model.classes)
    for batch in queries.batches(max(1, _NEIGHBORS_AT_ONCE // cells)):
        yield explain_batch(model, batch, n_jobs)


def explain_batch(model: Model, batch: Batch, n_jobs: int | None = None) -> Explanations:
    ids = None if batch.ids is None else batch.ids.to_numpy()
    with batch.naming_rows():
        return present.explain(
            model,
            batch.table,
            truth_of(model, batch),
            ids=ids,
            first_row=batch.start,
            n_jobs=n_jobs,
        )


def truth_of(model: Model, batch: Batch) -> Array | None:
    """The file's labels as the model's classes, if every row has one."""
    labels = batch.labels
    if labels is None or (labels.eq("?").any() and "?" not in model.classes.tolist()):
        return None
    if model.classes.dtype.kind == "i":
        labels = labels.cast(pl.Int64, strict=False)
    return None if labels.has_nulls() else labels.to_numpy()
