"""Reading a table from any source, whole or in batches."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import polars as pl

from nearkin import datasets
from nearkin.files.column_types import ColumnTyper
from nearkin.files.decimals import ShortcutFailed
from nearkin.files.formats import untyped_batches
from nearkin.files.options import ReadOptions
from nearkin.files.sources import Source, describe_source, local_path
from nearkin.files.table import Table, join_batches
from nearkin.threads import check_polars_threads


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
    with _reading(source) as name:
        batches = untyped_batches(source, options, limited=True, shortcut=shortcut)
        return replace(ColumnTyper(options)(join_batches(batches)), source=name)


def read_batches(source: Source, options: ReadOptions | None = None) -> Iterator[Table]:
    """The rows of `read_whole` in one batch or more, in memory that does not grow with the file.

    Each batch is typed by its own cells, so one with a stray word in a column has text there.
    """
    options = options or ReadOptions()
    with _reading(source) as name:
        for batch in map(ColumnTyper(options), untyped_batches(source, options)):
            yield replace(batch, source=name)


@contextmanager
def _reading(source: Source) -> Iterator[str]:
    """The source's name, which any error inside the block gets too."""
    check_polars_threads()
    name = describe_source(source)
    try:
        yield name
    except FileNotFoundError:
        bundled = ", ".join(datasets.LABEL_COLUMNS)
        hint = f", and the bundled tables are {bundled}" if name.isalpha() else ""
        raise MissingSource(f"{name}: there is no such file{hint}") from None
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
