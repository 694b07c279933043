"""The rows of delimited text as cells, a block of lines at a time.

Polars parses each block that is regular: quotes only around cells, and every row of one width.
It would pad a short row and stumble on a stray quote, so any other block goes to Python's `csv`,
which reads what can be read and names the row that cannot.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearkin.files.decimals import ShortcutFailed
from nearkin.files.dialect import Dialect
from nearkin.files.layout import Layout
from nearkin.files.limits import MAX_CELL_BYTES
from nearkin.files.options import WHITESPACE
from nearkin.files.streams import ChunkStream
from nearkin.files.table import Table

type _Schema = dict[str, type[pl.DataType]]

_QUOTE, _NEWLINE = b'"\n'
_MOST_LINES_IN_CELL = 1000
_BLOCKS_AT_ONCE = 2  # Polars spreads each over its own threads
# The end of a Markdown code block, and the end-of-file mark of DOS.
FOOTER = re.compile(r"\s*(```|\x1a)?\s*")


def parse_batches(stream: ChunkStream, dialect: Dialect, layout: Layout) -> Iterator[Table]:
    row, schema = layout.first_data + 1, _schema(layout.width)
    for block in _blocks(stream, dialect, schema):
        frame = _parse_regular(block, dialect, schema)
        if frame is None:
            frame = _parse_irregular(block, stream, dialect, layout.width, row)
        yield Table.numbered(frame, row)
        row += frame.height


def batches_by_shortcut(
    stream: ChunkStream, dialect: Dialect, layout: Layout, decimals: list[int]
) -> Iterator[Table]:
    """Regular blocks do not depend on each other, so they are parsed while the next are read."""
    row = layout.first_data + 1
    schema = _schema(layout.width) | dict.fromkeys(map(str, decimals), pl.Float64)
    with ThreadPoolExecutor(_BLOCKS_AT_ONCE) as pool:
        blocks = _blocks(stream, dialect, schema)
        started = (pool.submit(_parse_regular, block, dialect, schema) for block in blocks)
        waiting = deque(islice(started, _BLOCKS_AT_ONCE))
        while waiting:
            waiting.extend(islice(started, 1))
            if (frame := waiting.popleft().result()) is None:
                raise ShortcutFailed
            yield Table.numbered(frame, row)
            row += frame.height


def _blocks(stream: ChunkStream, dialect: Dialect, schema: _Schema) -> Iterator[bytes]:
    """Each has a header, which keeps Polars from judging it by its first bytes or its first row."""
    header = dialect.delimiter.join(schema).encode() + b"\n"
    while block := stream.read_block(header):
        yield _with_quotes_closed(block, stream) if dialect.quoted and b'"' in block else block


def _with_quotes_closed(block: bytes, stream: ChunkStream) -> bytes:
    """The block, not ending inside a quoted cell if a few more lines can see to that."""
    pieces, quotes = [block], np.count_nonzero(np.frombuffer(block, np.uint8) == _QUOTE)
    while quotes % 2 and len(pieces) < _MOST_LINES_IN_CELL and (line := stream.read_line()):
        pieces.append(line.removesuffix(b"\n") + b"\n")
        quotes += line.count(b'"')
    return b"".join(pieces)


def _schema(width: int) -> _Schema:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _parse_regular(block: bytes, dialect: Dialect, schema: _Schema) -> pl.DataFrame | None:
    if dialect.delimiter == WHITESPACE:
        block = _single_spaced(block)
    codes, delimiter = np.frombuffer(block, np.uint8), ord(dialect.delimiter)
    has_quotes = dialect.quoted and b'"' in block
    quotes = np.flatnonzero(codes == _QUOTE) if has_quotes else np.empty(0, np.intp)
    if has_quotes and not _quotes_enclose_cells(codes, quotes, delimiter):
        return None
    try:
        quote = '"' if has_quotes else None
        frame = pl.read_csv(block, schema=schema, separator=dialect.delimiter, quote_char=quote)
    except pl.exceptions.PolarsError:
        return None
    may_be_padded = frame.to_series(-1).has_nulls()
    if may_be_padded and _has_short_rows(codes, quotes, delimiter, frame.height + 1, frame.width):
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
    codes: NDArray[np.uint8], quotes: NDArray[np.intp], delimiter: int, height: int, width: int
) -> bool:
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
    lines.readline()  # the header
    rows: list[list[str]] = []
    try:
        for row in dialect.records(chain(map(bytes.decode, lines), stream.text_lines())):
            if len(row) != width and not FOOTER.fullmatch("".join(row)):
                raise ValueError(_ragged(first_row + len(rows), len(row), width))
            rows.append(row if len(row) == width else [""] * width)
            if lines.tell() == len(block):
                break
    except csv.Error as error:
        raise ValueError(f"row {first_row + len(rows)}: {explain_csv_error(error)}") from None
    return pl.DataFrame(list(zip(*rows, strict=True)), schema=_schema(width), orient="col")


def _ragged(row: int, found: int, width: int) -> str:
    cells = f"row {row} has {found} {'cell' if found == 1 else 'cells'} where the table has {width}"
    if found < width:
        return f"{cells}, so column {found + 1} is missing; complete the row or delete it"
    return (
        f"{cells}, so column {width + 1} is extra; put quotes around a cell that holds the "
        "delimiter, or name the right one with --delimiter"
    )


def explain_csv_error(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_CELL_BYTES:,} bytes, or a quote is never closed"
    return (
        'a quoted cell does not end at its closing quote; close it, and write a quote in it as ""'
    )
