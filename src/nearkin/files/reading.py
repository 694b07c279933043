"""Reading a table from any source, whole or in batches. Its content tells its format."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from nearkin import datasets
from nearkin.files import records, streams
from nearkin.files.column_types import ColumnTyper
from nearkin.files.decimals import ShortcutFailed
from nearkin.files.decoding import as_utf8
from nearkin.files.delimited import read_delimited
from nearkin.files.options import ReadOptions
from nearkin.files.sources import Source, describe_source, is_url, local_path
from nearkin.files.table import Table, join_batches
from nearkin.files.unpacking import ZIP_MAGIC, unpacked
from nearkin.threads import check_polars_threads

_WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
_SQLITE_MAGIC = b"SQLite format 3\0"
_PARQUET_START = re.compile(rb"PAR1[\x00-\x08\x15-\x19]")
_ARFF_START = re.compile(rb"(?i)(?:\s|%[^\n]*\n)*+@(?:relation|attribute)\s")


class MissingSource(FileNotFoundError, ValueError):
    """There is no such file. It is a ValueError too, as all bad input is."""


def read_table(
    source: Source,
    *,
    text: Sequence[str | int] | str | int = (),
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    header: bool | int | None = None,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
) -> pl.DataFrame:
    """Read a file, `-` for standard input, a bundled table's name or a database URL.

    Columns that hold numbers or dates throughout, blanks aside, come typed. The others stay text,
    as do digit codes such as 007 and the columns named in `text`. Anything left out, such as a
    title or a row of totals, is reported in a warning. `ReadOptions` describes the options, which
    are needed only where a message asks for one.
    """
    options = ReadOptions(
        text=[text] if isinstance(text, str | int) else text,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        date_format=date_format,
        header=header,
        sheet=sheet,
        table=table,
        query=query,
    )
    whole = read_whole(source, options)
    for note in whole.notes:
        warnings.warn(f"{whole.source}: {note}", stacklevel=2)
    return whole.frame


def read_whole(source: Source, options: ReadOptions | None = None) -> Table:
    """As `read_table`, with the file's row numbers and with notes in place of warnings."""
    options = options or ReadOptions()
    if _can_reread(source):
        with suppress(ShortcutFailed):
            return _joined(source, options, shortcut=True)
    return _joined(source, options, shortcut=False)


def _can_reread(source: Source) -> bool:
    path = local_path(source)
    # Unlike Path.is_file, this leaves every error to the read itself.
    return path is not None and os.path.isfile(path) and not path.is_relative_to("/dev")  # noqa: PTH113


def _joined(source: Source, options: ReadOptions, shortcut: bool) -> Table:
    with _opened(source, options, limited=True, shortcut=shortcut) as (batches, type_columns):
        return replace(type_columns(join_batches(batches)), source=describe_source(source))


def read_batches(source: Source, options: ReadOptions | None = None) -> Iterator[Table]:
    """The rows of `read_whole` in one batch or more, in memory that does not grow with the file.

    Each batch is typed by its own cells, so one with a stray word in a column has text there.
    """
    options = options or ReadOptions()
    with _opened(source, options, limited=False, shortcut=False) as (batches, type_columns):
        for batch in batches:
            yield replace(type_columns(batch), source=describe_source(source))


@contextmanager
def _opened(
    source: Source, options: ReadOptions, limited: bool, shortcut: bool
) -> Iterator[tuple[Iterator[Table], ColumnTyper]]:
    """The untyped batches and their typer. An error inside the block gets the source's name."""
    check_polars_threads()
    name = describe_source(source)
    try:
        with ExitStack() as cleanup:
            batches, types_declared = _untyped_batches(source, options, limited, shortcut, cleanup)
            yield batches, ColumnTyper(options, types_declared)
    except FileNotFoundError:
        bundled = ", ".join(datasets.LABEL_COLUMNS)
        hint = f", and the bundled tables are {bundled}" if name.isalpha() else ""
        raise MissingSource(f"{name}: there is no such file{hint}") from None
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _untyped_batches(
    source: Source, options: ReadOptions, limited: bool, shortcut: bool, cleanup: ExitStack
) -> tuple[Iterator[Table], bool]:
    """The source's batches, and whether it declares which of its columns are text."""
    if is_url(source):
        return _read_database(str(source), options), False
    path = local_path(source)
    if path is not None and path.is_dir():
        return records.read_parquet(path), False
    file = cleanup.enter_context(path.open("rb")) if path else sys.stdin.buffer
    start, chunks = streams.peek(streams.as_chunks(file))
    if path is not None and start.startswith(_SQLITE_MAGIC):
        return _read_database(path, options), False
    if options.table is not None or options.query is not None:
        raise ValueError("--table and --query are for databases, and this is not one")
    if path is not None and path.is_file() and _PARQUET_START.match(start):
        return records.read_parquet(path), False

    start, chunks = streams.peek(unpacked(chunks, limited))
    if start.startswith(_WORKBOOK_MAGIC):
        from nearkin.files.excel import read_excel

        return read_excel(b"".join(chunks), options), False
    if options.sheet is not None:
        raise ValueError("--sheet is for workbooks, and this is not one")
    if _PARQUET_START.match(start):
        return records.read_parquet(b"".join(chunks)), False
    return _read_text(as_utf8(chunks, options.encoding), path, options, shortcut)


def _read_text(
    chunks: streams.Chunks, path: Path | None, options: ReadOptions, shortcut: bool
) -> tuple[Iterator[Table], bool]:
    start, chunks = streams.peek(chunks)
    if _ARFF_START.match(start):
        from nearkin.files.arff import read_arff

        return read_arff(chunks), True
    if re.match(rb'\s*\{\s*["}]', start):
        return records.read_json_lines(chunks), False
    if re.match(rb'\s*\[\s*\{\s*"', start):
        return records.read_json_array(chunks), False
    if re.match(rb"(?i)\s*<(?:!doctype|html|\?xml)", start):
        raise ValueError("it is a web page or XML, not a table; save the table as CSV")
    is_csv = path is not None and not {".csv", ".tsv"}.isdisjoint(map(str.lower, path.suffixes))
    return read_delimited(chunks, options, is_csv, shortcut), False


def _read_database(database: str | Path, options: ReadOptions) -> Iterator[Table]:
    from nearkin.files.sql import read_sql

    return read_sql(database, options)
