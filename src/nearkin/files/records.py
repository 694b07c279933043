"""Frames from the formats that name and type their own columns: Parquet, JSON and SQL."""

from collections.abc import Iterable, Iterator

import polars as pl

from nearkin.files.limits import check_width
from nearkin.files.table import Table, distinct_names


def numbered(frames: Iterable[pl.DataFrame]) -> Iterator[Table]:
    row = 1
    for frame in frames:
        yield Table.numbered(flattened(frame), row)
        row += frame.height


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with tidy names, and an object's fields as columns like `address.city`."""
    check_width(frame.width)
    columns = [flat for column in frame for flat in _fields(column)]
    names = distinct_names(column.name for column in columns)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _fields(column: pl.Series) -> Iterator[pl.Series]:
    if column.dtype == pl.Struct:
        for field in column.struct.unnest():
            yield from _fields(field.alias(f"{column.name}.{field.name}"))
    elif column.dtype in (pl.Decimal, pl.Int128):
        yield column.cast(pl.String)  # typed later, or kept whole if it is a long key
    else:
        yield column
