"""CSV, TSV and whitespace-separated text: its first lines are judged, and then all are parsed."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

import polars as pl

from nearkin.files.blocks import FOOTER, batches_by_shortcut, explain_csv_error, parse_batches
from nearkin.files.decimals import decimal_places
from nearkin.files.dialect import Dialect, find_dialect
from nearkin.files.formulas import unguard_formulas
from nearkin.files.grid import tidy_batches
from nearkin.files.layout import HEAD_ROWS, find_layout
from nearkin.files.options import ReadOptions
from nearkin.files.streams import Chunks, ChunkStream
from nearkin.files.table import Table

_HEAD_BYTES = 1 << 18
_FEWEST_HEAD_ROWS = 12


def read_delimited(
    chunks: Chunks, options: ReadOptions, is_csv: bool, shortcut: bool
) -> Iterator[Table]:
    stream = ChunkStream(chunks)
    lines = _head(stream)
    dialect, grid = _split(lines, options, is_csv)
    layout = find_layout(grid, options, dialect.delimiter, _prose_lines(lines))
    if layout.names is not None and "'" in "".join(layout.names):
        layout = replace(layout, names=unguard_formulas(pl.Series(layout.names)).to_list())
    for _ in islice(dialect.records(stream.text_lines(), strict=False), layout.first_data):
        pass
    if shortcut:
        decimals = decimal_places(grid[layout.first_data :], layout, options)
        batches = batches_by_shortcut(stream, dialect, layout, decimals)
    else:
        batches = parse_batches(stream, dialect, layout)
    for batch in tidy_batches(batches, layout, options):
        yield replace(batch, delimiter=dialect.delimiter)


def _head(stream: ChunkStream) -> list[str]:
    """The first lines, which stay in the stream."""
    lines, size = [], 0
    for line in islice(stream.text_lines(), HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size >= _HEAD_BYTES and len(lines) >= _FEWEST_HEAD_ROWS:
            break
    stream.put_back("".join(lines).encode())
    while lines and FOOTER.fullmatch(lines[-1]):
        lines.pop()
    if not "".join(lines).strip(",;| \t\n"):
        raise ValueError("it is empty")
    return lines


def _split(lines: list[str], options: ReadOptions, is_csv: bool) -> tuple[Dialect, list[list[str]]]:
    try:
        dialect = find_dialect(lines, options, is_csv)
        return dialect, [list(map(str.strip, row)) for row in dialect.records(lines, strict=False)]
    except csv.Error as error:
        raise ValueError(explain_csv_error(error)) from None


def _prose_lines(lines: list[str]) -> int:
    """How many lines at the top have a space after a comma, as prose has and the rest do not."""
    count = len(list(takewhile(lambda line: ", " in line or line.isspace(), lines)))
    return count if 2 * count < len(lines) else 0
