"""Which reader a source goes to. Its content decides, whatever it is called."""

import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from nearkin.files import streams
from nearkin.files.decoding import as_utf8
from nearkin.files.delimited import read_delimited
from nearkin.files.json_lines import read_json_array, read_json_lines
from nearkin.files.options import ReadOptions
from nearkin.files.parquet import read_parquet
from nearkin.files.sources import Source, is_url, local_path
from nearkin.files.table import Table
from nearkin.files.unpacking import ZIP_MAGIC, unpacked

_WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
_SQLITE_MAGIC = b"SQLite format 3\0"
_PARQUET_START = re.compile(rb"PAR1[\x00-\x08\x15-\x19]")
# Under a comment or a code fence too, so that the message names that line.
_JSON_LINES_START = re.compile(rb'(?:(?://|```).*\n)?\s*\{\s*["}]')
_ARFF_START = re.compile(rb"(?i)(?:\s|%[^\n]*\n)*+@(?:relation|attribute)\s")


def untyped_batches(
    source: Source, options: ReadOptions, limited: bool = False, shortcut: bool = False
) -> Iterator[Table]:
    """`limited` refuses runaway unpacking. `shortcut` allows that of `decimals`, which may fail."""
    path = local_path(source)
    if is_url(source):
        yield from _read_database(str(source), options)
    elif path is not None and path.is_dir():
        yield from read_parquet(path)
    else:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            yield from _read_file(streams.as_chunks(file), path, options, limited, shortcut)


def _read_file(
    chunks: streams.Chunks, path: Path | None, options: ReadOptions, limited: bool, shortcut: bool
) -> Iterator[Table]:
    start, chunks = streams.peek(chunks)
    if path is not None and start.startswith(_SQLITE_MAGIC):
        return _read_database(path, options)
    if options.table is not None or options.query is not None:
        raise ValueError("--table and --query are for databases, and this is not one")
    if path is not None and path.is_file() and _PARQUET_START.match(start):
        return read_parquet(path)

    start, chunks = streams.peek(unpacked(chunks, limited))
    if start.startswith(_WORKBOOK_MAGIC):
        from nearkin.files.excel import read_excel

        return read_excel(b"".join(chunks), options)
    if options.sheet is not None:
        raise ValueError("--sheet is for workbooks, and this is not one")
    if _PARQUET_START.match(start):
        return read_parquet(b"".join(chunks))
    notes: list[str] = []
    batches = _read_text(as_utf8(chunks, options.encoding, notes.append), path, options, shortcut)
    return (batch.noting(notes.pop()) if notes else batch for batch in batches)


def _read_text(
    chunks: streams.Chunks, path: Path | None, options: ReadOptions, shortcut: bool
) -> Iterator[Table]:
    start, chunks = streams.peek(chunks)
    if _ARFF_START.match(start):
        from nearkin.files.arff import read_arff

        return read_arff(chunks)
    if _JSON_LINES_START.match(start):
        return read_json_lines(chunks)
    if re.match(rb'\s*\[\s*(?:\{\s*"|\[|\]\s*$)', start):
        return read_json_array(chunks)
    if re.match(rb"(?i)\s*<(?:!doctype|html|\?xml)", start):
        raise ValueError("it is a web page or XML, not a table; save the table as CSV")
    is_csv = path is not None and not {".csv", ".tsv"}.isdisjoint(map(str.lower, path.suffixes))
    return read_delimited(chunks, options, is_csv, shortcut)


def _read_database(database: str | Path, options: ReadOptions) -> Iterator[Table]:
    from nearkin.files.sql import read_sql

    return read_sql(database, options)
