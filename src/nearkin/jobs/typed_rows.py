"""Rows as typed after --row: `7,3,4.8,1.5` in the model's order, or `a=1,b=2` by name."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from nearkin.features import Column, Role
from nearkin.features.schema import UNUSED, listing
from nearkin.files import ReadOptions, Table
from nearkin.files.column_types import ColumnTyper
from nearkin.files.options import name_key
from nearkin.jobs.names import find_column
from nearkin.model import Model
from nearkin.plurals import counted

# A value is quoted, or runs up to the next name, so that it may hold commas.
_NAMED_VALUE = re.compile(
    r'\s*(?P<name>"[^"]*"|[^=]*)=\s*(?:"(?P<quoted>(?:[^"]|"")*)"\s*(?:,|$)'
    r'|(?P<bare>.*?)(?:,(?=\s*"[^"]*"=|[^,=]*=)|$))',
    re.DOTALL,
)
_UNDECODED_BYTE = re.compile(r"[\ud800-\udfff]")


def read_typed_rows(rows: Sequence[str], model: Model, options: ReadOptions) -> Table:
    """A table with the columns that any of the rows gives. An empty value is a blank."""
    columns = model.features.columns
    cells = [parse_row(row, columns, model.history.get("columns", ())) for row in rows]
    names = [column.name for column in columns if any(column.name in row for row in cells)]
    frame = {name: [row.get(name, "").strip() or None for row in cells] for name in names}
    table = Table.numbered(pl.DataFrame(frame, dict.fromkeys(names, pl.String)), 1)
    try:
        return replace(ColumnTyper(options)(table), source="--row")
    except ValueError as error:
        raise ValueError(f"--row: {error}") from None


def parse_row(
    row: str, columns: Sequence[Column], file_order: Sequence[str] = ()
) -> dict[str, str]:
    """Each column's text. A row may also be a whole line of the training file, label and all."""
    if _UNDECODED_BYTE.search(row):
        raise ValueError("--row has bytes that are not text. Set the terminal to UTF-8.")
    names = [column.name for column in columns]
    needed = [column for column in columns if column.role not in UNUSED]
    name, equals, _ = row.partition("=")
    is_named = equals and name_key(name.strip().strip('"')) in map(name_key, names)
    if not is_named and len(needed) == 1 and needed[0].role in (Role.TEXT, Role.CATEGORY):
        return {needed[0].name: row}
    orders = [[column.name for column in needed], names, list(file_order)]
    if is_named or (equals and all("=" in cell for cell in row.split(","))):
        return _by_name(
            row, [*names, *(name for name in file_order if name not in names)], orders[0]
        )
    return _by_position(row, orders)


def _by_position(row: str, orders: Sequence[Sequence[str]]) -> dict[str, str]:
    try:
        (cells,) = csv.reader([row], skipinitialspace=True, strict=True)
    except csv.Error:
        raise ValueError("--row has a line break, or a quote that is not closed.") from None
    for order in orders:
        if len(order) == len(cells) > 0:
            return dict(zip(order, cells, strict=True))
    raise ValueError(
        f"--row has {counted(len(cells), 'value')}, and the model needs {len(orders[0]):,}, with "
        f"commas between: {listing(orders[0], most=20)}. Leave a value empty if it is unknown."
    )


def _by_name(row: str, names: Sequence[str], needed: Sequence[str]) -> dict[str, str]:
    cells: dict[str, str] = {}
    while row.strip():
        pair = _NAMED_VALUE.match(row)
        if pair is None:
            raise ValueError(f"--row ends in {row.strip()!r}, which is not NAME=VALUE.")
        name = find_column(pair["name"].strip().strip('"'), names, "--row", "The model")
        if name in cells:
            raise ValueError(f"--row gives {name!r} twice.")
        cells[name] = pair["bare"] if pair["quoted"] is None else pair["quoted"].replace('""', '"')
        row = row[pair.end() :]
    if missing := [name for name in needed if name not in cells]:
        raise ValueError(
            f"--row lacks {listing(missing)}. Write {missing[0]}= for a value that is unknown."
        )
    return cells
