"""Rows from a database, through SQLAlchemy. Nothing is ever created, changed or committed."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import sqlalchemy as sa

from nearkin.files.options import ReadOptions, name_key
from nearkin.files.records import numbered
from nearkin.files.sources import local_path
from nearkin.files.table import Table, distinct_names

_BATCH_ROWS = 65_536
_CONNECT_SECONDS = 10
_READS = re.compile(r"(?is)(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|values|table)\b")
_NATIVE_TYPES = {int, float, bool, str, date, datetime, bytes}


def read_sql(database: str | Path, options: ReadOptions) -> Iterator[Table]:
    """Read from a URL, or from the path of an SQLite file."""
    if options.query is not None and not _READS.match(options.query):
        raise ValueError("--query must be a SELECT statement")
    try:
        engine = _engine(database)
        try:
            with engine.connect() as connection:
                yield from numbered(_frames(connection, options))
        finally:
            engine.dispose()
    except sa.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        raise ValueError(_without_secrets(reason, str(database))) from None


def _engine(database: str | Path) -> sa.Engine:
    if (path := local_path(database)) is not None:
        path.stat()
        return sa.create_engine("sqlite://", creator=lambda: _open_sqlite(path))
    url = _parse_url(str(database))
    try:
        if url.get_backend_name() != "postgresql":
            return sa.create_engine(url)
        if url.get_driver_name().startswith("psycopg"):  # other drivers know no such parameter
            url = url.update_query_dict({"connect_timeout": str(_CONNECT_SECONDS), **url.query})
        return sa.create_engine(url, execution_options={"postgresql_readonly": True})
    except sa.exc.NoSuchModuleError:
        raise ValueError(
            f"{url.drivername!r} is no database that SQLAlchemy knows; to read a file from the "
            "web, download it first"
        ) from None
    except ImportError as error:
        package = "psycopg[binary]" if error.name == "psycopg" else error.name
        raise ValueError(f"its driver is not installed: pip install '{package}'") from None


def _parse_url(text: str) -> sa.URL:
    # With a bare @ in the password, its tail would be taken for a host and sent out in a look-up.
    if re.search(r"://[^:/]*:[^@]*@[^@]*@", text):
        raise ValueError("write an @ in the password as %40")
    try:
        return sa.make_url(re.sub("^postgres:", "postgresql:", text))
    except ValueError, sa.exc.ArgumentError:
        raise ValueError("it is not a URL like postgresql://user:password@host/database") from None


def _open_sqlite(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


def _without_secrets(message: str, url: str) -> str:
    secrets = re.findall(r"(?i)://[^:/]*:([^@]+)@|(?:pass\w*|pwd|token|secret)=([^&;]+)", url)
    for secret in filter(None, map("".join, secrets)):
        for spelling in (secret, unquote(secret)):
            message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", message)
    return message


def _frames(connection: sa.Connection, options: ReadOptions) -> Iterator[pl.DataFrame]:
    streaming = {"stream_results": True, "max_row_buffer": _BATCH_ROWS}
    if options.query is None:
        everything = sa.select(sa.text("*")).select_from(_find_table(connection, options.table))
        result = connection.execute(everything, execution_options=streaming)
    else:
        # As written: a colon or a percent sign in it is not a parameter.
        verbatim = streaming | {"no_parameters": True}
        result = connection.exec_driver_sql(options.query, execution_options=verbatim)
    with result:
        names = distinct_names(result.keys())
        rows = result.fetchmany(_BATCH_ROWS)
        if not rows:
            yield pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        while rows:
            columns = map(_column, zip(*rows, strict=True))
            yield pl.DataFrame(dict(zip(names, columns, strict=True)))
            rows = result.fetchmany(_BATCH_ROWS)


def _find_table(connection: sa.Connection, wanted: str | None) -> sa.TableClause:
    """The table by the name that the database itself lists, which SQLAlchemy then quotes."""
    inspector = sa.inspect(connection)

    def tables(schema: str | None) -> list[str]:
        names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
        with suppress(NotImplementedError):
            names += inspector.get_materialized_view_names(schema)
        return names

    schema, names = None, tables(None)
    if wanted is None and len(names) == 1:
        wanted = names[0]
    prefix, _, rest = (wanted or "").partition(".")
    if rest and wanted not in names and prefix in inspector.get_schema_names():
        schema, names, wanted = prefix, tables(prefix), rest
    spellings = {name_key(name): name for name in names}
    name = wanted if wanted in names else spellings.get(name_key(wanted or ""))
    if name is None:
        problem = "say what to read" if wanted is None else f"it has no table {wanted!r}"
        raise ValueError(f"{problem}: give --query, or --table with one of {names[:20]}")
    return sa.table(sa.quoted_name(name, quote=True), schema=schema)


def _column(values: Sequence[object]) -> pl.Series:
    """SQLite lets a column mix types. Those, decimals and the like go on as text."""
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float} or (len(types) == 1 and types <= _NATIVE_TYPES):
        return pl.Series(values, strict=False)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
