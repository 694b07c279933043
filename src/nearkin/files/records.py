"""Formats that name and type their own columns: Parquet and JSON Lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nearkin.files.limits import check_width
from nearkin.files.streams import Chunks, ChunkStream, split_lines
from nearkin.files.table import Table, distinct_names

BATCH_ROWS = 65_536
_SAVED_INDEXES = ("__index_level_0__", "__null_dask_index__")


def read_parquet(source: Path | bytes) -> Iterator[Table]:
    """A Parquet file, its content, or a folder of such files in the order of their names."""
    rows, step = ParquetRows.open(source), 4 * BATCH_ROWS
    # Slices hold memory steady; a streaming scan reads ahead of a slow consumer.
    for start in range(0, max(rows.height, 1), step):
        yield Table.numbered(rows.read(slice(start, start + step)), start + 1)


@dataclass(frozen=True, eq=False)
class ParquetRows:
    """The same rows, to be read in any order and by any process that sees the files."""

    scan: pl.LazyFrame
    height: int
    width: int

    @classmethod
    def open(cls, source: Path | bytes) -> "ParquetRows":
        with _as_parquet():
            if isinstance(source, Path) and source.is_dir():
                parts = parquet_files(source)
                has_keys = "=" in str(parts[0].parent.relative_to(source))
                scan = pl.scan_parquet(parts, glob=False, hive_partitioning=has_keys)
            else:
                scan = pl.scan_parquet(source, glob=False)
            scan = scan.drop(_SAVED_INDEXES, strict=False)
            return cls(scan, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))

    def read(self, rows: slice) -> pl.DataFrame:
        with _as_parquet():
            return _flat(self.scan.slice(rows.start, rows.stop - rows.start).collect())


def parquet_files(folder: Path) -> list[Path]:
    """The parts of a Parquet folder, with part.2 before part.10."""

    def natural(path: Path) -> str:
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path))

    def is_part(path: Path) -> bool:
        is_hidden = any(part[0] in "._" for part in path.relative_to(folder).parts)
        return path.suffix.lower() in (".parquet", ".pq") and not is_hidden and path.is_file()

    parts = sorted(filter(is_part, folder.rglob("*")), key=natural)
    if not parts:
        raise ValueError("it is a folder with no .parquet files; name a file")
    return parts


@contextmanager
def _as_parquet() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"it cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def numbered(frames: Iterable[pl.DataFrame]) -> Iterator[Table]:
    row = 1
    for frame in frames:
        yield Table.numbered(_flat(frame), row)
        row += frame.height


def read_json_lines(chunks: Chunks) -> Iterator[Table]:
    stream, first_line = ChunkStream(chunks), 1
    seen = pl.DataFrame()
    while block := stream.read_block():
        lines = split_lines(block)
        rows = (lines.str.strip_chars() != "").arg_true().cast(pl.Int64) + first_line
        if len(rows):
            frame = _flat(_parse_json_lines(block, first_line, len(rows)))
            # A key that this block never uses is still a column.
            frame = pl.concat([seen, frame], how="diagonal_relaxed")
            seen = pl.DataFrame(schema=dict.fromkeys(frame.columns, pl.Null))
            yield Table(frame, rows)
        first_line += len(lines)


def read_json_array(chunks: Chunks) -> Iterator[Table]:
    try:
        frame = pl.read_json(io.BytesIO(b"".join(chunks)), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"it is not a JSON list of objects: {str(error)[:200]!r}") from None
    return numbered([frame])


def _parse_json_lines(block: bytes, first_line: int, height: int) -> pl.DataFrame:
    try:
        frame = pl.read_ndjson(io.BytesIO(block), infer_schema_length=None)
        if frame.height == height:
            return frame
    except pl.exceptions.PolarsError:
        pass
    # Python names the line at fault, and reads the NaN that it writes though JSON has none.
    lines = enumerate(block.split(b"\n"), first_line)
    records = [_parse_json_line(line, number) for number, line in lines if line.strip()]
    try:
        return pl.from_dicts(records, infer_schema_length=None, strict=False)
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise ValueError(f"its objects do not form a table: {str(error)[:200]!r}") from None


def _parse_json_line(line: bytes, number: int) -> dict[str, object]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "nested too deeply")
        raise ValueError(f"row {number} is not JSON ({reason}); write one object a line") from None
    if not isinstance(record, dict):
        raise ValueError(f"row {number} is not a JSON object; write one object a line")
    return record


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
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
