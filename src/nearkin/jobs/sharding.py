"""Training on a Parquet folder that only the workers read, by the rules of `labelled`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from nearkin.cluster import is_parquet
from nearkin.cluster.partitions import Chunk, Partitions, Training, open_parquet
from nearkin.cluster.tasks import compute, inline, task
from nearkin.cluster.tuning import tune_training
from nearkin.errors import naming_rows
from nearkin.features import Role
from nearkin.files import ReadOptions, Table, describe_source
from nearkin.files.column_types import ColumnTyper
from nearkin.files.sources import Source
from nearkin.jobs.labelled import (
    Columns,
    GivenRole,
    Labelled,
    columns_to_keep,
    kept_as_typed,
    name_columns,
    read_weights,
)
from nearkin.jobs.labels import as_classes, check_classes, left_out, unlabelled
from nearkin.jobs.names import unused_name
from nearkin.jobs.training import Recipe, with_history
from nearkin.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Partitioned(Labelled):
    """Its `file` has the columns and the notes but no rows, and its `labels` each class once."""

    training: Training


class _Count(NamedTuple):
    rows: int
    classes: pl.Series
    unlabelled: int
    first_unlabelled: int | None


def read_partitioned(
    source: Source, columns: Columns | None = None, options: ReadOptions | None = None
) -> Partitioned:
    """As `read_labelled`."""
    columns, options, name = columns or Columns(), options or ReadOptions(), describe_source(source)
    if not is_parquet(source):
        raise ValueError(
            f"{name}: with --scheduler the workers read DATA themselves, so it must be a Parquet "
            "file or a folder of them. Convert it, or leave --scheduler out."
        )
    if columns.group:
        raise ValueError("With --scheduler, k is chosen by leave-one-out. Leave --group out.")
    parquet = open_parquet(source)
    header = replace(Table.numbered(parquet.read(slice(0, 1)), 1), source=name)
    label, _, weight, roles = name_columns(columns, columns.label, header)
    typing = replace(options, text=kept_as_typed(columns.label, columns))
    parts = Partitions.of_parquet(parquet)
    pairs = zip(parts.pieces, parts.starts(), strict=False)
    files = [inline(_typed, part, start=at, name=name, options=typing) for part, at in pairs]

    counts = compute([task(_count, file, label=label, columns=columns) for file in files])
    distinct = pl.concat(count.classes for count in counts).unique()
    if distinct.is_empty():
        raise ValueError(f"{name}: column {label!r} has no labels. Name the label with --label.")
    notes = check_classes(replace(header, frame=distinct.to_frame()), label, True, True).notes
    numbers = None
    if firsts := [count.first_unlabelled for count in counts if count.first_unlabelled]:
        notes = (left_out(sum(count.unlabelled for count in counts), firsts[0]), *notes)
        numbers = unused_name("row", header.frame.columns)  # or the rows' places would shift
        roles = {**roles, numbers: Role.ID}
    classes = as_classes(distinct)
    given = {"label": label, "dtype": classes.dtype, "weight": weight, "numbers": numbers}
    chunks = [inline(_chunk, file, roles=roles, **given) for file in files]
    training = Training.of_chunks(chunks, [count.rows for count in counts])
    empty = replace(header, frame=header.frame.clear(), rows=header.rows.clear(), notes=notes)
    return Partitioned(
        empty, empty.rows, label, classes, roles, None, None, options, training=training
    )


def train_sharded(rows: Partitioned, recipe: Recipe | None = None) -> Model:
    """As `train`."""
    recipe = recipe or Recipe()
    if recipe.withholds_rows:
        raise ValueError("With --scheduler there is no --calibrate or --condense. Leave them out.")
    settings = replace(recipe.settings, roles=rows.roles)
    with naming_rows(lambda row: f"{rows.file.source}, labelled row {row + 1}"):
        tuned = tune_training(rows.training, settings, recipe.n_jobs, always_score=False)
    return with_history(tuned.model, rows, replace(settings, learn=None))


def _typed(frame: pl.DataFrame, start: int, name: str, options: ReadOptions) -> Table:
    return replace(ColumnTyper(options)(Table.numbered(frame, start + 1)), source=name)


def _count(file: Table, label: str, columns: Columns) -> _Count:
    missing = unlabelled(file, label)
    kept, lost = file.filter(~missing), file.rows.filter(missing)
    check_classes(kept, label, bool(columns.label), columns.many_classes)
    first = lost[0] if len(lost) else None
    return _Count(kept.frame.height, kept.frame[label].unique(), len(lost), first)


def _chunk(
    file: Table,
    label: str,
    roles: Mapping[str, GivenRole],
    dtype: pl.DataType,
    weight: str | None,
    numbers: str | None,
) -> Chunk:
    file = file.filter(~unlabelled(file, label))
    X = columns_to_keep(file.frame, label, roles)
    if numbers:
        X = X.with_columns((file.rows - 1).alias(numbers))
    weights = read_weights(file, weight) if weight else None
    return Chunk(X, file.frame[label].cast(dtype), weights)
