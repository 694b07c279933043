"""A model's answers as frames, one for each batch of queries, ready for `write_table`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from nearkin import cluster
from nearkin.arrays import Array, Bools, Floats
from nearkin.files import write_table
from nearkin.files.sources import Source
from nearkin.jobs.names import unused_name
from nearkin.jobs.queries import Batch, Queries
from nearkin.jobs.watching import watching
from nearkin.model import Model
from nearkin.uncertainty import Assessment, assess

_DECIMALS = 12  # enough for any use, and 0.1 + 0.2 is written as 0.3
_SHARES_AT_ONCE = 2_000_000
_ROWS_IN_A_TASK = 20_000
_BETWEEN_LABELS = "|"


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What to give beside the prediction and its confidence."""

    proba: bool = False
    """A column for each class, with its share of the vote."""
    novelty: bool = False
    min_confidence: float | None = None
    max_novelty: float | None = None
    """Past either limit the prediction is blank, and the column `abstained` is true."""
    coverage: float | None = None
    """The column `set`: labels that include the true one this often. It needs calibration."""
    per_class: bool = False

    def __post_init__(self) -> None:
        if self.per_class and self.coverage is None:
            raise ValueError("--per-class needs a --coverage, such as 0.9.")

    @property
    def may_abstain(self) -> bool:
        return self.min_confidence is not None or self.max_novelty is not None


def predict(
    queries: Queries,
    wanted: Wanted | None = None,
    n_jobs: int | None = None,
    on_cluster: bool = False,
) -> Iterator[pl.DataFrame]:
    """The ID if there is one, `prediction`, `confidence` and what is `wanted`, in input order.

    `on_cluster` hands the batches to the current Dask client. A sharded model is there already.
    """
    model, wanted = queries.model, wanted or Wanted()
    is_wide = wanted.proba or wanted.coverage is not None
    rows = _SHARES_AT_ONCE // len(model.classes) if is_wide else sys.maxsize
    if on_cluster and not model.is_sharded:
        work = partial(_predict_batch, wanted=wanted, n_jobs=1)
        return cluster.in_order(work, model, queries.batches(min(rows, _ROWS_IN_A_TASK)))
    return (_predict_batch(model, batch, wanted, n_jobs) for batch in queries.batches(rows))


def _predict_batch(model: Model, batch: Batch, wanted: Wanted, n_jobs: int | None) -> pl.DataFrame:
    with batch.naming_rows():
        found = assess(
            model,
            batch.table,
            wanted.min_confidence,
            wanted.max_novelty,
            shares=wanted.proba,
            coverage=wanted.coverage,
            per_class=wanted.per_class,
            n_jobs=n_jobs,
        )
    columns = _columns(found, wanted)
    if batch.ids is not None:
        columns = {unused_name(batch.ids.name, columns): batch.ids} | columns
    return pl.DataFrame(columns)


def _columns(found: Assessment, wanted: Wanted) -> dict[str, pl.Series]:
    classes = found.model.classes
    labels = pl.Series(found.labels)
    columns = {"prediction": labels, "confidence": _rounded(found.confidence)}
    if wanted.novelty or wanted.max_novelty is not None:
        columns["novelty"] = _rounded(found.novelty)
    if wanted.may_abstain:
        columns["prediction"] = labels.scatter(np.flatnonzero(found.abstained), None)
        columns["abstained"] = pl.Series(found.abstained)
    if wanted.coverage is not None:
        columns["set"] = _sets(found.members, classes)
    if wanted.proba:
        for label, shares in zip(classes, found.shares.T, strict=True):
            columns[unused_name(str(label), columns)] = _rounded(shares)
    return columns


def write(
    frames: Iterable[pl.DataFrame], target: Source, inputs: Iterable[Source] = ()
) -> tuple[int, int]:
    """Write predictions as they come. Returns how many rows there were, and how many abstained."""
    abstained = 0

    def counting(frame: pl.DataFrame) -> pl.DataFrame:
        nonlocal abstained
        abstained += frame["prediction"].null_count()
        return frame

    with watching("Predicting rows", frames, target) as watched:
        rows = write_table(map(counting, watched), target, inputs=inputs)
    return rows, abstained


def _rounded(values: Floats) -> pl.Series:
    return pl.Series(values).round(_DECIMALS)


def _sets(members: Bools, classes: Array) -> pl.Series:
    rows, places = members.nonzero()
    pairs = pl.DataFrame({"row": rows, "label": pl.Series(classes).cast(pl.String).gather(places)})
    grouped = pairs.group_by("row", maintain_order=True).agg("label")
    return grouped["label"].list.join(_BETWEEN_LABELS)
