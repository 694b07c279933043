"""Reads each column of a frame by its role: into numbers, level codes or strings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array
from nearkin.cells import AmbiguousCell, blank, date_order, parse_dates, parse_numbers
from nearkin.features.detection import detect_columns
from nearkin.features.frames import as_polars, ordered_places, spellings_of, usable_names
from nearkin.features.levels import BLANK, UNSEEN
from nearkin.features.schema import Column, Role, Schema
from nearkin.features.settings import FeatureSettings
from nearkin.features.table import Surprise, Table
from nearkin.threads import run_all

_MICROSECONDS_IN_A_DAY = 86_400e6
_ROWS_WORTH_THREADS = 5000


def read_training_frame(
    X: Any, names: tuple[str, ...] | None, settings: FeatureSettings, n_jobs: int | None
) -> Table:
    rows, width = X.shape
    frame = as_polars(X, range(width), usable_names(names, width))
    n_jobs = n_jobs if rows > _ROWS_WORTH_THREADS else 1
    columns = detect_columns(frame, names is not None, ordered_places(X), settings, n_jobs)
    table = read_columns(Schema("frame", width, names, columns), frame, 0, n_jobs)
    if table.unseen:
        column, example = table.unseen[0].column, table.unseen[0].example
        raise ValueError(f"Column {column!r} holds {example}, which its list of levels lacks.")
    return table


def read_query_frame(
    schema: Schema, X: Any, names: Sequence[str] | None, first_row: int, n_jobs: int | None
) -> Table:
    places = schema.match(names and usable_names(names, len(names)), X.shape[1])
    frame = as_polars(X, list(places.values()), [schema.columns[ours].name for ours in places])
    return read_columns(schema, frame, first_row, n_jobs)


def read_columns(schema: Schema, frame: pl.DataFrame, first_row: int, n_jobs: int | None) -> Table:
    """`frame` has the schema's own column names."""
    numbers = np.empty((frame.height, len(schema.quantities)), order="F")
    slots = {place: slot for slot, place in enumerate(schema.quantities)}
    others: dict[int, Array] = {}
    unseen: dict[int, Surprise] = {}

    def read(place: int) -> None:
        column = schema.columns[place]
        cells = frame[column.name]
        if column.role == Role.TEXT:
            others[place] = cells.cast(pl.String).fill_null("").to_numpy()
        elif column.role in (Role.NUMBER, Role.DATE):
            numbers[:, slots[place]] = _quantities(column, cells, first_row)
        else:
            others[place], surprise = _codes(column, cells)
            if surprise:
                unseen[place] = surprise
            if column.role == Role.ORDERED:
                numbers[:, slots[place]] = np.where(others[place] == UNSEEN, np.nan, others[place])

    categories, texts = schema.places(Role.CATEGORY), schema.places(Role.TEXT)
    n_jobs = n_jobs if frame.height > _ROWS_WORTH_THREADS else 1
    run_all(read, [*categories, *texts, *slots], n_jobs)
    return Table(
        schema,
        frame,
        numbers,
        tuple(others[place] for place in categories),
        tuple(others[place] for place in texts),
        tuple(unseen[place] for place in sorted(unseen)),
    )


def with_new_levels(schema: Schema, frame: pl.DataFrame) -> Schema:
    """The schema, its categories extended by the spellings that `frame` adds."""
    columns = list(schema.columns)
    for place in schema.places(Role.CATEGORY):
        column = columns[place]
        levels = column.levels.extended(spellings_of(frame[column.name].unique()).to_list())
        columns[place] = column if levels is column.levels else replace(column, levels=levels)
    return replace(schema, listed=tuple(columns))


def _codes(column: Column, cells: pl.Series) -> tuple[Array, Surprise | None]:
    """Only the distinct spellings are looked up one by one."""
    text = cells.cast(pl.String) if not cells.dtype.is_numeric() else cells
    distinct = text.unique()
    spellings = spellings_of(distinct)
    found = np.fromiter(map(column.levels.code, spellings.to_list()), np.int32, len(spellings))
    codes = text.replace_strict(distinct, pl.Series(found), return_dtype=pl.Int32).to_numpy()
    excused = blank(spellings) if column.role == Role.ORDERED else spellings == BLANK
    strange = distinct.filter((found == UNSEEN) & ~excused.to_numpy())
    if strange.is_empty():
        return codes, None
    cases = text.filter(text.is_in(strange.implode()))
    return codes, Surprise(column.name, "unseen", len(cases), _quoted(cases[0]))


def _quantities(column: Column, cells: pl.Series, first_row: int) -> Array:
    """Numbers as they are, and dates in days."""
    try:
        values = _days(column, cells) if column.role == Role.DATE else _numbers(cells)
    except AmbiguousCell as error:
        raise ValueError(f"Row {first_row + error.row + 1}: {error}") from error
    wrong = values.is_infinite().fill_null(False)
    if values.null_count() > cells.null_count():
        wrong |= values.is_null() & ~blank(cells)
    if wrong.any():
        row = wrong.arg_true()[0]
        problem = f"is not a {column.role}" if values[row] is None else "is infinity"
        raise ValueError(
            f"Row {first_row + row + 1}, column {column.name!r}: {_quoted(cells[row])} {problem}. "
            "Correct the cell or leave it blank, or train with another role for the column."
        )
    return values.to_numpy()


def _numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.cast(pl.Float64)
    numbers = parse_numbers(cells)
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        flags = cells.str.strip_chars().str.to_lowercase()
        return numbers.fill_null(flags.replace_strict({"false": 0.0, "true": 1.0}, default=None))
    return numbers


def _days(column: Column, cells: pl.Series) -> pl.Series:
    if cells.dtype in (pl.Time, pl.Duration):
        moments = cells.cast(pl.Duration("us"))
    elif cells.dtype == pl.String and column.date_order:
        moments = parse_dates(cells, date_order(cells) or column.date_order)
    else:
        moments = parse_dates(cells)
    return pl.Series(moments.cast(pl.Int64).to_numpy() / _MICROSECONDS_IN_A_DAY, nan_to_null=True)


def _quoted(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:37] + "...")
