"""Reads each column of a frame by its role: into numbers, level codes or strings."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array, Bools, Ints
from nearkin.cells import (
    AmbiguousCell,
    blank,
    date_order,
    parse_dates,
    parse_numbers,
)
from nearkin.errors import RowError
from nearkin.features.frames import (
    ROWS_QUICKER_IN_PYTHON,
    as_polars,
    as_text,
    check_readable,
    ordered_places,
    spellings_of,
    unshared,
    usable_names,
)
from nearkin.features.guesses import folded_words
from nearkin.features.levels import BLANK, UNSEEN
from nearkin.features.roles import assign_roles, given_roles
from nearkin.features.schema import UNUSED, Column, Role, Schema
from nearkin.features.settings import FeatureSettings
from nearkin.features.table import Surprise, Table
from nearkin.threads import check_polars_threads, run_all

_MICROSECONDS_IN_A_DAY = 86_400e6
_ROWS_WORTH_THREADS = 5000
_FLAGS = {"false": 0.0, "no": 0.0, "true": 1.0, "yes": 1.0}


def read_training_frame(
    X: Any, names: tuple[str, ...] | None, settings: FeatureSettings, n_jobs: int | None
) -> Table:
    rows, width = X.shape
    usable = usable_names(names, width)
    given = given_roles(settings.roles or {}, usable)
    unused = [usable[place] for place, role in given.items() if role in UNUSED]
    frame = unshared(as_polars(X, range(width), usable, unused))
    n_jobs = n_jobs if rows > _ROWS_WORTH_THREADS else 1
    columns = assign_roles(frame, names is not None, ordered_places(X), settings, n_jobs)
    table = read_columns(Schema("frame", width, names, columns), frame, 0, n_jobs)
    if table.unseen:
        column, example = table.unseen[0].column, table.unseen[0].example
        raise ValueError(f"Column {column!r} holds {example}, which its list of levels lacks.")
    return table


def read_query_frame(
    schema: Schema,
    X: Any,
    names: Sequence[str] | None,
    first_row: int,
    n_jobs: int | None,
    own: bool,
) -> Table:
    places = schema.match(names and usable_names(names, len(names)), X.shape[1])
    columns = [schema.columns[ours] for ours in places]
    unused = [column.name for column in columns if column.role in UNUSED]
    frame = as_polars(X, list(places.values()), [column.name for column in columns], unused)
    return read_columns(schema, unshared(frame) if own else frame, first_row, n_jobs)


def read_columns(schema: Schema, frame: pl.DataFrame, first_row: int, n_jobs: int | None) -> Table:
    """`frame` has the schema's own column names."""
    numbers = np.empty((frame.height, len(schema.quantities)), order="F")
    slots = {place: slot for slot, place in enumerate(schema.quantities)}
    others: dict[int, Array] = {}
    unseen: dict[int, Surprise] = {}

    def read(place: int) -> None:
        column = schema.columns[place]
        cells = frame[column.name]
        check_readable(cells, column.role)
        if column.role == Role.TEXT:
            check_polars_threads()
            others[place] = _texts(cells)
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
        levels = column.levels.extended(spellings_of(frame[column.name].unique()))
        columns[place] = column if levels is column.levels else replace(column, levels=levels)
    return replace(schema, listed=tuple(columns))


def _texts(cells: pl.Series) -> Array:
    """Accents are composed, whichever way the table's program saved them."""
    texts = as_text(cells).fill_null("").to_list()
    # Unlike Polars, Python sees at a glance that most texts need nothing.
    return np.fromiter((unicodedata.normalize("NFC", text) for text in texts), object, len(texts))


def _codes(column: Column, cells: pl.Series) -> tuple[Array, Surprise | None]:
    """Polars finds the exact spellings. Each other spelling is looked up once."""
    if len(cells) <= ROWS_QUICKER_IN_PYTHON:
        few = list(map(column.levels.code, spellings_of(cells)))
        if UNSEEN not in few:
            return np.array(few, np.int32), None
    text = as_text(cells)
    exact = text.cast(column.levels.dtype, strict=False).to_physical()
    if not exact.has_nulls():
        return exact.to_numpy().astype(np.int32), None
    check_polars_threads()
    others = text.filter(exact.is_null()).fill_null(BLANK)
    distinct = others.unique(maintain_order=True)
    spellings = spellings_of(distinct)
    found = np.fromiter(map(column.levels.code, spellings), np.int32, len(spellings))
    if (strays := (found == UNSEEN) & blank(distinct).to_numpy()).any():
        found[strays] = _level_of_strays(column, np.array(spellings)[strays] == BLANK)
    which = others.cast(pl.Enum(distinct)).to_physical().to_numpy()
    codes = exact.to_numpy(writable=True)
    codes[np.isnan(codes)] = found[which]
    return codes.astype(np.int32), _unseen(column, distinct, (found == UNSEEN) * np.bincount(which))


def _level_of_strays(column: Column, is_empty: Bools) -> Ints:
    """For blanks, and words for a blank, that are no level as they are spelled.

    One reader keeps NA and ? as typed where another gives blanks, as pandas does by default. So
    such a word is the blank that training had, and a blank is the one such word that it had.
    """
    words = blank(column.levels.dtype.categories).to_numpy()
    only = words.argmax() if words.sum() == 1 and column.role == Role.CATEGORY else UNSEEN
    return np.where(is_empty, only, column.levels.code(BLANK))


def _unseen(column: Column, distinct: pl.Series, counts: Ints) -> Surprise | None:
    """`counts` are the rows of each spelling that is no level. A blank is seldom a surprise.

    It is one where training has several levels such as NA and None, and it might have been any.
    """
    spellings, levels = spellings_of(distinct), column.levels.dtype.categories
    lost = levels.filter(blank(levels))
    if column.role == Role.ORDERED:
        counts = counts * ~blank(distinct).to_numpy()
    elif lost.is_empty():
        counts = counts * np.array([spelling != BLANK for spelling in spellings])
    if not counts.any():
        return None
    first = spellings[counts.nonzero()[0][0]]
    example = _quoted(first) if first else f"a blank (was {_quoted(lost[0])} read as missing?)"
    return Surprise(column.name, "unseen", int(counts.sum()), example)


def _quantities(column: Column, cells: pl.Series, first_row: int) -> Array:
    """Numbers as they are, and dates in days. A blank is NaN."""
    dtype = cells.dtype
    if not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        check_polars_threads()
        if column.stand_ins:
            cells = as_text(cells)
            cells = cells.set(folded_words(cells).is_in(column.stand_ins), None)
    try:
        values = _days(column, cells) if column.role == Role.DATE else _numbers(cells)
    except AmbiguousCell as error:
        raise RowError.of(first_row + error.row, f": {error}", counted_from=1) from error
    numbers = values.to_numpy()
    wrong = np.isinf(numbers)
    if values.null_count() > cells.null_count():
        wrong |= np.isnan(numbers) & ~blank(cells).to_numpy()
    if wrong.any():
        row = int(wrong.argmax())
        problem = f"is not a {column.role}" if np.isnan(numbers[row]) else "is infinity"
        raise RowError.of(
            first_row + row,
            f", column {column.name!r}: {_quoted(cells[row])} {problem}. "
            "Correct the cell or leave it blank, or train with another role for the column.",
            counted_from=1,
        )
    return numbers


def _numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float() or cells.dtype.is_integer():
        return cells.cast(pl.Float64)
    numbers = parse_numbers(cells)
    # Among other numbers, "no" is a word out of place.
    if numbers.null_count() > cells.null_count() and numbers.is_in([0.0, 1.0]).all():
        flags = as_text(cells).str.strip_chars().str.to_lowercase()
        return numbers.fill_null(flags.replace_strict(_FLAGS, default=None))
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
