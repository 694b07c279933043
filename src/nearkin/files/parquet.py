"""Parquet: a file, or a folder of them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nearkin.files.records import flattened
from nearkin.files.table import Table

_BATCH_ROWS = 262_144
_SAVED_INDEXES = ("__index_level_0__", "__null_dask_index__")


def read_parquet(source: Path | bytes) -> Iterator[Table]:
    """A Parquet file, its content, or a folder of such files in the order of their names."""
    rows = ParquetRows.open(source)
    # Slices hold memory steady; a streaming scan reads ahead of a slow consumer.
    for start in range(0, max(rows.height, 1), _BATCH_ROWS):
        yield Table.numbered(rows.read(slice(start, start + _BATCH_ROWS)), start + 1)


@dataclass(frozen=True, eq=False)
class ParquetRows:
    """The same rows, to be read in any order and by any process that sees the files."""

    scan: pl.LazyFrame
    height: int
    width: int
    files: list[Path]

    @classmethod
    def open(cls, source: Path | bytes) -> ParquetRows:
        with _as_parquet():
            if isinstance(source, Path) and source.is_dir():
                parts = parquet_files(source)
                has_keys = "=" in str(parts[0].parent.relative_to(source))
                scan = pl.scan_parquet(parts, glob=False, hive_partitioning=has_keys)
            else:
                parts = [source] if isinstance(source, Path) else []
                scan = pl.scan_parquet(source, glob=False)
            scan = scan.drop(_SAVED_INDEXES, strict=False)
            height = scan.select(pl.len()).collect().item()
            return cls(scan, height, len(scan.collect_schema()), parts)

    def read(self, rows: slice) -> pl.DataFrame:
        with _as_parquet():
            return flattened(self.scan.slice(rows.start, rows.stop - rows.start).collect())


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
