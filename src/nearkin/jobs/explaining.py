"""Explanations for the rows of a file, a batch at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from nearkin import present
from nearkin.files import write_table
from nearkin.files.atomic import atomic_output
from nearkin.files.sources import STANDARD_STREAM, Source
from nearkin.jobs.queries import Batch, Queries
from nearkin.jobs.watching import watching
from nearkin.model import Model
from nearkin.present import Explanations

_CELLS_AT_ONCE = 1_000_000


def explain(queries: Queries, n_jobs: int | None = None) -> Iterator[Explanations]:
    model = queries.model
    cells = model.vote_settings.n_neighbors + len(model.classes)
    for batch in queries.batches(max(1, _CELLS_AT_ONCE // cells)):
        ids, truth = None if batch.ids is None else batch.ids.to_numpy(), truth_of(model, batch)
        with batch.naming_rows():
            found = present.explain(
                model, batch.table, truth, ids=ids, first_row=batch.start, n_jobs=n_jobs
            )
        yield found


def write(batches: Iterable[Explanations], target: Source, inputs: Iterable[Source] = ()) -> None:
    """In full to `-` or a .json file. Any other gets a table with a row for each neighbour."""
    with watching("Explaining rows", batches, target) as watched:
        if target == STANDARD_STREAM or Path(target).suffix.lower() == ".json":
            with atomic_output(target, inputs) as file:
                present.write_json(watched, file)
        else:
            write_table((batch.to_frame() for batch in watched), target, inputs=inputs)


def truth_of(model: Model, batch: Batch) -> pl.Series | None:
    """The file's labels as the model's classes, with a null for each that is unknown."""
    labels = batch.labels
    if labels is None:
        return None
    if model.classes.dtype.kind == "i":
        return labels.cast(pl.Int64, strict=False)
    return labels if "?" in model.classes.tolist() else labels.replace("?", None)
