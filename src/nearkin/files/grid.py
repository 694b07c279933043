"""From the bare cells under a header to a table, for text files and sheets alike.

Blank rows and nameless blank columns go, and so does a row of totals. The index that pandas or R
saved stays only if it says more than each row's place.
"""

import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

import polars as pl

from nearkin.cells import parse_numbers
from nearkin.files.layout import Layout
from nearkin.files.options import ReadOptions
from nearkin.files.table import Table, distinct_names, generated_name

_INDEX_NAME = re.compile(r"|Unnamed: 0")
_KEY_NAME = "index"
_OWN_KEY = re.compile(r"(?i)index|(.*[ _.])?id")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totaal|totale|合计|总计|合計):?")


def tidy_batches(batches: Iterable[Table], layout: Layout, options: ReadOptions) -> Iterator[Table]:
    """Name and tidy batches of cells. The first one with rows settles the columns."""
    names: dict[int, str] | None = None
    empty: list[int] = []
    key = None
    notes = layout.notes
    for batch in map(_without_blank_rows, batches):
        if batch.frame.is_empty():
            continue
        batch = _without_totals(batch, is_first=names is None)
        if names is None:
            empty = _nameless_blank_columns(batch.frame, layout, options)
            index = _saved_index(batch.frame, layout, options, empty)
            key = _index_key(batch.frame, layout, options, index)
            index = [place for place in index if place != key]
            names = column_names(layout, options, left_out={*empty, *index}, key=key)
            notes += ("left out the nameless first column, a saved index",) * len(index)
        _check_still_blank(batch, empty)
        frame = batch.frame[:, list(names)]
        frame.columns = list(names.values())
        yield replace(
            batch,
            frame=frame,
            notes=notes + batch.notes,
            index=None if key is None else names[key],
        )
        notes = ()
    if names is None:
        named = distinct_names(filter(None, layout.names or ()))
        yield Table.numbered(pl.DataFrame(schema=dict.fromkeys(named, pl.String)), 1)


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return (cells.str.strip_chars() == "").fill_null(True)


def _without_blank_rows(batch: Table) -> Table:
    is_blank = pl.repeat(True, batch.frame.height, eager=True)
    for column in batch.frame:
        is_blank &= _is_blank(column)
        if not is_blank.any():
            return batch
    kept = batch.filter(~is_blank)
    # Those between rows of data shift the rows after them, which the user should know.
    gaps = (kept.rows.diff() - 1).sum()
    return kept.noting(f"left out {gaps:,} blank row{'s' * (gaps > 1)}") if gaps else kept


def _without_totals(batch: Table, is_first: bool) -> Table:
    """Leave out a last row that is headed Total, if it does hold the sum of a column.

    After the first batch the rows to add up are gone, so it must be the only row so headed.
    """
    cells = enumerate(batch.frame.row(-1))
    place, heading = next(((place, str(cell)) for place, cell in cells if cell), (0, ""))
    if not _TOTAL.fullmatch(heading.strip()):
        return batch
    is_alone = heading not in batch.frame.to_series(place).head(-1)
    if not (_ends_in_sum(batch.frame) if is_first else is_alone):
        return batch
    kept = batch.filter(batch.rows < batch.rows[-1])
    return kept.noting(f"left out row {batch.rows[-1]}, which holds totals")


def _ends_in_sum(frame: pl.DataFrame) -> bool:
    readings = (parse_numbers(column, decimal) for column in frame for decimal in ".,")
    return frame.height > 2 and any(
        numbers[-1] and math.isclose(numbers.head(-1).sum(), numbers[-1], rel_tol=1e-3)
        for numbers in readings
    )


def _nameless_blank_columns(frame: pl.DataFrame, layout: Layout, options: ReadOptions) -> list[int]:
    if layout.names is None and _expected_names(options, layout.width):
        return []
    nameless = [i for i, name in enumerate(layout.names or [""] * layout.width) if not name]
    return [i for i in nameless if _is_blank(frame.to_series(i)).all()]


def _saved_index(
    frame: pl.DataFrame, layout: Layout, options: ReadOptions, empty: list[int]
) -> list[int]:
    """The leading columns in which pandas or R saved row numbers. They are not features."""
    if layout.names is None or generated_name(0) in (*options.columns, *options.text):
        return []
    places = [i for i in range(layout.width) if i not in empty]
    index = []
    for place in places[:-1]:
        if not _INDEX_NAME.fullmatch(layout.names[place]) or _counts(frame, place).has_nulls():
            break
        index.append(place)
    return index


def _counts(frame: pl.DataFrame, place: int) -> pl.Series:
    return frame.to_series(place).cast(pl.String).str.strip_chars().cast(pl.UInt64, strict=False)


def _index_key(
    frame: pl.DataFrame, layout: Layout, options: ReadOptions, index: list[int]
) -> int | None:
    """The column of a saved index that identifies rows, as it does after a shuffle or a filter.

    It must not take the place of an ID that the table has already.
    """
    if not index or any(map(_OWN_KEY.fullmatch, layout.names or ())):
        return None
    counts = _counts(frame, index[-1])
    only_counts = counts[0] <= 1 and (counts.diff() == 1).all()
    is_key = counts.is_unique().all() and not only_counts
    return index[-1] if is_key or _KEY_NAME in options.columns else None


def column_names(
    layout: Layout, options: ReadOptions, left_out: Container[int], key: int | None = None
) -> dict[int, str]:
    """The name for each place that is kept. `key` is the place of a saved index."""
    places = [i for i in range(layout.width) if i not in left_out]
    if layout.names is not None:
        names = distinct_names(_KEY_NAME if i == key else layout.names[i] for i in places)
    elif not options.columns:
        names = distinct_names([""] * len(places))
    elif not (names := _expected_names(options, len(places))):
        expected = ", ".join(map(repr, options.columns[:12]))
        expected += ", ..." if len(options.columns) > 12 else ""
        raise ValueError(
            f"it has no header, and its {len(places)} columns cannot be matched to {expected}; "
            "add a row of column names"
        )
    return dict(zip(places, names, strict=True))


def _expected_names(options: ReadOptions, width: int) -> list[str]:
    """The expected columns, less as many optional ones as it takes to fit; empty if none fits."""
    absent = options.optional[: max(0, len(options.columns) - width)]
    names = [name for name in options.columns if name not in absent]
    return names if len(names) == width else []


def _check_still_blank(batch: Table, empty: list[int]) -> None:
    for place in empty:
        filled = (~_is_blank(batch.frame.to_series(place))).arg_true()
        if len(filled):
            raise ValueError(
                f"row {batch.rows[filled[0]]} has a value in column {place + 1}, which has no "
                "name and was blank until then; name the column in the header"
            )
