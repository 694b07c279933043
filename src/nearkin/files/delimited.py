"""CSV, TSV and whitespace-separated text, a block of lines at a time.

Polars parses each block that is regular: quotes only around cells, and every row of one width.
It would pad a short row and stumble on a stray quote, so any other block goes to Python's `csv`,
which reads what can be read and names the row that cannot.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearkin.files.decimals import ShortcutFailed, decimal_places
from nearkin.files.dialect import Dialect, find_dialect
from nearkin.files.formulas import unguard_formulas
from nearkin.files.grid import tidy_batches
from nearkin.files.layout import HEAD_ROWS, Layout, find_layout
from nearkin.files.limits import MAX_CELL_BYTES
from nearkin.files.options import WHITESPACE, ReadOptions
from nearkin.files.streams import Chunks, ChunkStream
from nearkin.files.table import Table

_Schema: TypeAlias = dict[str, type[pl.DataType]]

_QUOTE, _NEWLINE = b'"\n'
_HEAD_BYTES = 1 << 18
_FEWEST_HEAD_ROWS = 12
_MOST_LINES_IN_CELL = 1000
# The end of a Markdown code block, and the end-of-file mark of DOS.
_FOOTER = re.compile(r"\s*(```|\x1a)?\s*")


def read_delimited(
    chunks: Chunks, options: ReadOptions, is_csv: bool, shortcut: bool
) -> Iterator[Table]:
    stream = ChunkStream(chunks)
    head = _read_head(stream)
    lines = [line.decode() for line in head]
    while lines and _FOOTER.fullmatch(lines[-1]):
        lines.pop()
    if not "".join(lines).strip(",;| \t\n"):
        raise ValueError("it is empty")
    try:
        dialect = find_dialect(lines, options, is_csv)
        grid = [[cell.strip() for cell in row] for row in dialect.records(lines, strict=False)]
    except csv.Error as error:
        raise ValueError(_explain(error)) from None
    layout = find_layout(grid, options, dialect.delimiter)
    if layout.names is not None and "'" in "".join(layout.names):
        layout = replace(layout, names=unguard_formulas(pl.Series(layout.names)).to_list())
    stream.put_back(b"".join(head))
    decimals = decimal_places(grid[layout.first_data :], layout, options) if shortcut else []
    for batch in tidy_batches(_batches(stream, dialect, layout, decimals), layout, options):
        yield replace(batch, delimiter=dialect.delimiter)


def _read_head(stream: ChunkStream) -> list[bytes]:
    lines: list[bytes] = []
    size = 0
    while len(lines) < HEAD_ROWS and (size < _HEAD_BYTES or len(lines) < _FEWEST_HEAD_ROWS):
        if not (line := stream.read_line()):
            break
        lines.append(line)
        size += len(line)
    return lines


def _lines(stream: ChunkStream) -> Iterator[str]:
    while line := stream.read_line():
        yield line.decode()


def _batches(
    stream: ChunkStream, dialect: Dialect, layout: Layout, decimals: list[int]
) -> Iterator[Table]:
    for _ in islice(dialect.records(_lines(stream), strict=False), layout.first_data):
        pass
    row = layout.first_data + 1
    schema = _schema(layout.width) | dict.fromkeys(map(str, decimals), pl.Float64)
    while block := _read_records(stream, dialect):
        frame = _parse_regular(block, dialect, schema)
        if frame is None:
            if decimals:
                raise ShortcutFailed
            frame = _parse_irregular(block, stream, dialect, layout.width, row)
        yield Table.numbered(frame, row)
        row += frame.height


def _read_records(stream: ChunkStream, dialect: Dialect) -> bytes:
    """A block that does not end inside a quoted cell, if a few more lines can see to that."""
    pieces = [stream.read_block()]
    if dialect.quoted and b'"' in pieces[0]:
        quotes = np.count_nonzero(np.frombuffer(pieces[0], np.uint8) == _QUOTE)
        while quotes % 2 and len(pieces) < _MOST_LINES_IN_CELL:
            pieces.append(stream.read_line())
            quotes += pieces[-1].count(b'"')
    block = b"".join(pieces)
    return block + b"\n" if block and not block.endswith(b"\n") else block


def _schema(width: int) -> _Schema:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _parse_regular(block: bytes, dialect: Dialect, schema: _Schema) -> pl.DataFrame | None:
    if dialect.delimiter == WHITESPACE:
        block = _single_spaced(block)
    codes, delimiter = np.frombuffer(block, np.uint8), ord(dialect.delimiter)
    has_quotes = dialect.quoted and b'"' in block
    quotes = np.flatnonzero(codes == _QUOTE) if has_quotes else np.empty(0, np.intp)
    if not _quotes_enclose_cells(codes, quotes, delimiter):
        return None
    try:
        # The header keeps Polars from judging the block by its first bytes or its first row.
        frame = pl.read_csv(
            dialect.delimiter.join(schema).encode() + b"\n" + block,
            schema=schema,
            separator=dialect.delimiter,
            quote_char='"' if has_quotes else None,
        )
    except pl.exceptions.PolarsError:
        return None
    may_be_padded = frame.to_series(-1).has_nulls()
    if may_be_padded and _has_short_rows(codes, quotes, delimiter, frame.shape):
        return None
    return frame


def _single_spaced(block: bytes) -> bytes:
    text = pl.Series([block]).cast(pl.String)
    if b'"' in block:
        text = text.str.replace_all(r'((?:"[^"]*"|[^\s"])+)[ \t]+', "$1 ")
    else:
        text = text.str.replace_all(r"[ \t]{2,}|\t", " ")
    spaced: bytes = text.str.replace_all(r"(?m)^[ \t]+| $", "").cast(pl.Binary).item()
    return spaced


def _quotes_enclose_cells(
    codes: NDArray[np.uint8], quotes: NDArray[np.intp], delimiter: int
) -> bool:
    """Whether each quote opens a cell, closes one or is doubled. The block ends in a newline."""
    neighbours = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(neighbours, [delimiter, _NEWLINE, _QUOTE]).all())


def _has_short_rows(
    codes: NDArray[np.uint8], quotes: NDArray[np.intp], delimiter: int, shape: tuple[int, int]
) -> bool:
    height, width = shape
    if not len(quotes) and np.count_nonzero(codes == delimiter) == height * (width - 1):
        return False
    cell_ends = np.flatnonzero((codes == delimiter) | (codes == _NEWLINE))
    cell_ends = cell_ends[np.searchsorted(quotes, cell_ends) % 2 == 0]
    row_ends = np.flatnonzero(codes[cell_ends] == _NEWLINE)
    is_empty_line = np.diff(cell_ends[row_ends], prepend=-1) == 1
    return bool(((np.diff(row_ends, prepend=-1) != width) & ~is_empty_line).any())


def _parse_irregular(
    block: bytes, stream: ChunkStream, dialect: Dialect, width: int, first_row: int
) -> pl.DataFrame:
    """Parse the block, and as many more lines of the stream as its last row needs."""
    lines = io.BytesIO(block)
    rows: list[list[str]] = []
    try:
        for row in dialect.records(chain(map(bytes.decode, lines), _lines(stream))):
            if len(row) != width and not _FOOTER.fullmatch("".join(row)):
                raise ValueError(_ragged(first_row + len(rows), len(row), width))
            rows.append(row if len(row) == width else [""] * width)
            if lines.tell() == len(block):
                break
    except csv.Error as error:
        raise ValueError(f"row {first_row + len(rows)}: {_explain(error)}") from None
    return pl.DataFrame(list(zip(*rows, strict=True)), schema=_schema(width), orient="col")


def _ragged(row: int, found: int, width: int) -> str:
    cells = f"row {row} has {found} {'cell' if found == 1 else 'cells'} where the table has {width}"
    if found < width:
        return f"{cells}, so column {found + 1} is missing; complete the row or delete it"
    return (
        f"{cells}, so column {width + 1} is extra; put quotes around a cell that holds the "
        "delimiter, or name the right one with --delimiter"
    )


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_CELL_BYTES:,} bytes, or a quote is never closed"
    return (
        'a quoted cell does not end at its closing quote; close it, and write a quote in it as ""'
    )
