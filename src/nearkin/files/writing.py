"""Writing a table, or a stream of its batches, in the format that the file's name asks for."""

import gzip
import io
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from nearkin.arrays import Ints
from nearkin.files.atomic import atomic_output, check_output
from nearkin.files.formulas import guard_formulas
from nearkin.files.sources import STANDARD_STREAM, Source, describe_source
from nearkin.files.table import Table
from nearkin.threads import check_polars_threads

type _Writer = Callable[[Iterator[pl.DataFrame], BinaryIO], None]

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_LENGTH = 1_048_576, 16_384, 32_767
_EXCEL_DIGITS = 15


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    target: Source = STANDARD_STREAM,
    *,
    inputs: Iterable[Source] = (),
    semicolons: bool = False,
) -> int:
    """Write atomically, never over one of `inputs`, and return the number of rows.

    Batches need the same columns. The target and its format are checked before the
    first batch is asked for. `-` and a name with no extension get CSV.
    """
    check_polars_threads()
    write, rows = _writer_for(target, semicolons), 0

    def counted(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        nonlocal rows
        for frame in frames:
            rows += frame.height
            yield frame

    with atomic_output(target, inputs) as file:
        frames = counted([table] if isinstance(table, pl.DataFrame) else table)
        write(chain([next(frames, pl.DataFrame())], frames), file)
    return rows


def write_rows(table: Table, rows: Ints, target: Source, inputs: Iterable[Source] = ()) -> None:
    """Some rows of a file. Delimited text gets the cells as typed, and other formats their values.

    A file of semicolons keeps them, since they are what says that its 1.250 is over a thousand.
    """
    as_typed = table.as_typed if _suffix(target) in _DELIMITERS else None
    frame = pl.DataFrame(map(table.as_stored, table.frame)) if as_typed is None else as_typed
    write_table(frame[rows], target, inputs=inputs, semicolons=table.delimiter == ";")


def check_table_output(target: Source, inputs: Iterable[Source] = ()) -> None:
    """Raise now what `write_table` would raise later, before any long work is done."""
    _writer_for(target)
    check_output(target, inputs)


def _is_gzipped(target: Source) -> bool:
    return Path(target).suffix.lower() == ".gz"


def _suffix(target: Source) -> str:
    return Path(Path(target).stem if _is_gzipped(target) else target).suffix.lower()


def _writer_for(target: Source, semicolons: bool = False) -> _Writer:
    suffix = _suffix(target)
    if delimiter := _DELIMITERS.get(suffix):
        write: _Writer = partial(
            _write_delimited, ";" if semicolons and delimiter == "," else delimiter
        )
    elif suffix in _WRITERS:
        write = _WRITERS[suffix]
    else:
        raise ValueError(
            f"{describe_source(target)}: cannot write {suffix!r} files; "
            "end the name with .csv, .tsv, .xlsx, .parquet or .jsonl"
        )
    return partial(_write_gzipped, write) if _is_gzipped(target) else write


def _write_gzipped(write: _Writer, frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    packer = gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)
    with io.BufferedWriter(packer) as packed:
        write(frames, packed)


def _write_delimited(delimiter: str, frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for number, frame in enumerate(frames):
        names = guard_formulas(pl.Series(frame.columns, dtype=pl.String))
        guarded = pl.DataFrame(dict(zip(names, map(_for_csv, frame), strict=True)))
        # Python does the writing, so that a closed pipe or a full disk is an ordinary OSError.
        file.write(guarded.write_csv(separator=delimiter, include_header=number == 0).encode())


def _spelt_out(column: pl.Series) -> pl.Series:
    """Text for what a cell cannot hold: lists as JSON, bytes in hex, durations as in ISO 8601."""
    if column.dtype.is_nested():
        objects = column.to_frame("v").to_struct(column.name).struct.json_encode()
        return objects.str.strip_prefix('{"v":').str.head(-1).set(column.is_null(), None)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.dt.to_string("iso") if column.dtype == pl.Duration else column


def _for_csv(column: pl.Series) -> pl.Series:
    column = _spelt_out(column)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return guard_formulas(column.cast(pl.String))
    if column.dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "%:z" * _has_zone(column))
    return column


def _has_zone(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone is not None


def _write_json_lines(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for frame in frames:
        readable = frame.with_columns(pl.col(pl.Binary).bin.encode("hex"))
        file.write(readable.write_ndjson().encode())


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    # Polars cannot append to a Parquet file, so the batches wait on disk and are streamed in.
    with tempfile.TemporaryDirectory() as folder, _as_system_errors(pl.exceptions.ComputeError):
        parts = []
        for number, frame in enumerate(frames):
            path = Path(folder, f"{number}.parquet")
            frame.write_parquet(path, compression="lz4", statistics=False)
            parts.append(pl.scan_parquet(path, glob=False))
        pl.concat(parts, how="vertical_relaxed", parallel=False).sink_parquet(file)


def _write_excel(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # after a failure, XlsxWriter would come back to a file that is closed
    with tempfile.TemporaryDirectory() as folder, _as_system_errors(FileCreateError):
        settings = {
            "constant_memory": True,
            "tmpdir": folder,
            "use_zip64": True,
            "nan_inf_to_errors": True,
            "default_date_format": "yyyy-mm-dd hh:mm:ss",
        }
        with xlsxwriter.Workbook(packed, settings) as workbook:
            sheet = workbook.add_worksheet()
            # Left to itself, XlsxWriter turns some strings into formulas and links.
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.freeze_panes(1, 0)
            for place, row in enumerate(_excel_rows(frames)):
                sheet.write_row(place, 0, row)
    file.write(packed.getbuffer())


@contextmanager
def _as_system_errors(wrapper: type[Exception]) -> Iterator[None]:
    """A library wraps a full disk in an error of its own. Callers expect an OSError."""
    try:
        yield
    except wrapper as error:
        if code := re.search(r"(?:os error|Errno) ([0-9]+)", str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from None
        raise


def _excel_rows(frames: Iterator[pl.DataFrame]) -> Iterator[tuple[object, ...]]:
    """The header and the rows, once all are known to fit: a sheet is small, and slow to write."""
    held, height = [], 1
    for frame in frames:
        height += frame.height
        if height > EXCEL_ROWS or frame.width > EXCEL_COLUMNS:
            raise ValueError(
                f"an Excel sheet holds at most {EXCEL_ROWS - 1:,} rows and {EXCEL_COLUMNS:,} "
                "columns; write .csv or .parquet instead"
            )
        held.append(pl.DataFrame({column.name: _for_excel(column) for column in frame}))
    yield tuple(held[0].columns)
    for frame in held:
        yield from frame.iter_rows()


def _for_excel(column: pl.Series) -> pl.Series:
    column = _spelt_out(column)
    if _has_zone(column):  # a workbook knows no zones
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 10**_EXCEL_DIGITS).any():
        return column.cast(pl.String)  # Excel would round it
    if column.dtype == pl.String and (column.str.len_chars() > EXCEL_CELL_LENGTH).any():
        raise ValueError(
            f"column {column.name!r} has text longer than the {EXCEL_CELL_LENGTH:,} characters "
            "of an Excel cell; write .csv or .parquet instead"
        )
    return column


_DELIMITERS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_WRITERS: dict[str, _Writer] = {
    **dict.fromkeys([".jsonl", ".ndjson"], _write_json_lines),
    **dict.fromkeys([".parquet", ".pq"], _write_parquet),
    ".xlsx": _write_excel,
}
