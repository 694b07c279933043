"""A Dask collection or a Parquet folder as a list of pieces, each something that `fit` takes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from nearkin.arrays import Ints, is_from
from nearkin.cluster import is_parquet
from nearkin.cluster.tasks import Task, compute, constant, inline, literal, task, worker_threads
from nearkin.features import Schema, Table
from nearkin.features.inputs import read_queries
from nearkin.files.sources import Source, describe_source
from nearkin.metrics import concatenate
from nearkin.threads import spans

if TYPE_CHECKING:
    import polars as pl

    from nearkin.files.parquet import ParquetRows

_CELLS_IN_A_PARTITION = 1 << 24
_FINEST_CUT = 64  # the most parts into which a partition is cut for the sake of idle threads
type _Stamp = tuple[int, int]  # a file's size, and when it was written


@dataclass(frozen=True, eq=False)
class Partitions:
    pieces: list[Task]
    sizes: list[int] | None = None  # the rows of each, if that is known without reading them

    @classmethod
    def of(cls, X: Any, optimized: bool = True) -> Partitions:
        if is_parquet(X):
            return cls.of_parquet(open_parquet(X))
        if is_from("dask.array", "Array", X):
            X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
            known = not np.isnan(X.shape[0])
            return cls(X.to_delayed().ravel().tolist(), list(X.chunks[0]) if known else None)
        if is_from("dask.bag", "Bag", X):
            return cls([task(list, piece) for piece in X.to_delayed()])
        return cls(list(X.to_delayed(optimize_graph=optimized)))

    @classmethod
    def of_parquet(cls, rows: ParquetRows) -> Partitions:
        """As many pieces for each of the workers' threads, so that all of them end together."""
        cells, threads = rows.height * rows.width, worker_threads()
        even = threads * math.ceil(cells / _CELLS_IN_A_PARTITION / threads)
        count = max(1, min(even, cells * _FINEST_CUT // _CELLS_IN_A_PARTITION))
        slices = spans(rows.height, math.ceil(rows.height / count)) or [slice(0, 0)]
        stamps = {path: _stamp(path) for path in rows.files}
        pieces = [inline(_read, parquet=rows, rows=span, stamps=stamps) for span in slices]
        return cls(pieces, [span.stop - span.start for span in slices])

    def starts(self) -> list[int]:
        """The number of each piece's first row, and then the total."""
        return list(itertools.accumulate(self.counted(), initial=0))

    def counted(self) -> list[int]:
        return self.sizes or compute([task(count_rows, piece) for piece in self.pieces])


class Chunk(NamedTuple):
    """One partition of the rows to learn from."""

    X: Any
    y: Any
    weights: Any = None

    def take(self, rows: Ints) -> Chunk:
        return Chunk(*(None if part is None else take_rows(part, rows) for part in self))

    @classmethod
    def joined(cls, chunks: Sequence[Chunk]) -> Chunk:
        parts = zip(*chunks, strict=True)
        return cls(*(None if pieces[0] is None else join_rows(pieces) for pieces in parts))


@dataclass(frozen=True, eq=False)
class Training:
    """The chunks that have rows, and the number of each one's first row."""

    chunks: list[Task]
    starts: list[int]  # with the total at the end

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None) -> Training:
        """`y` and `sample_weight` each name a column of X, or hold a value for each of its rows."""
        if y is None:
            raise ValueError("A classifier requires y to be passed, but the target y is None.")
        # Optimized apart, X and y would each get their own shuffle or join, in its own order.
        rows = Partitions.of(X, optimized=not any(map(is_dask_table, (y, sample_weight))))
        sizes = rows.counted()
        labels, weights = _aligned("y", y, sizes), _aligned("sample_weight", sample_weight, sizes)
        each = zip(rows.pieces, labels, weights, strict=True)
        return cls.of_chunks([inline(_chunk, *parts) for parts in each], sizes)

    @classmethod
    def of_chunks(cls, chunks: Sequence[Task], sizes: Sequence[int]) -> Training:
        if not any(sizes):
            raise ValueError("X has no rows.")
        starts = itertools.accumulate(filter(None, sizes), initial=0)
        return cls(list(itertools.compress(chunks, sizes)), list(starts))

    def __len__(self) -> int:
        return self.starts[-1]

    def each(self, work: Any, *inputs: Task, **values: object) -> list[Task]:
        """`work(chunk, *inputs, first_row=, **values)` for each chunk."""
        pairs = zip(self.chunks, self.starts, strict=False)
        return [task(work, chunk, *inputs, first_row=start, **values) for chunk, start in pairs]


def is_dask_table(X: object) -> bool:
    return any(is_from("dask.dataframe", kind, X) for kind in ("DataFrame", "Series"))


def read_chunk(chunk: Chunk, schema: Schema, first_row: int, own: bool = False) -> Table:
    return read_queries(schema, chunk.X, first_row, 1, own)


def count_rows(piece: Any) -> int:
    return len(piece) if isinstance(piece, list) else int(piece.shape[0])


def take_rows(piece: Any, rows: Ints) -> Any:
    if isinstance(piece, list):
        return [piece[row] for row in rows]
    if hasattr(piece, "iloc"):
        return piece.iloc[rows]
    return piece.tocsr()[rows] if hasattr(piece, "tocsr") else piece[rows]


def join_rows(pieces: Sequence[Any]) -> Any:
    first = pieces[0]
    if isinstance(first, list):
        return list(itertools.chain(*pieces))
    if hasattr(first, "iloc"):
        from dask.dataframe.dispatch import concat  # it keeps categories whose levels differ

        return concat(list(pieces), ignore_order=False)
    if is_from("polars", "Series", first):
        return join_rows([piece.to_frame() for piece in pieces]).to_series()
    if is_from("polars", "DataFrame", first):
        from nearkin.features.frames import stack_frames

        return stack_frames(pieces)
    return concatenate(pieces)


@contextmanager
def naming(place: str) -> Iterator[None]:
    """An error counts rows from the start of its partition, so it has to say which that is."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {place}: {error}") from None


def from_row(first_row: int) -> str:
    return f"the partition after the first {first_row:,} rows" if first_row else "the first rows"


def open_parquet(source: Source) -> ParquetRows:
    from nearkin.files.parquet import ParquetRows

    path = Path(source).expanduser().absolute()
    if not path.exists():
        raise ValueError(f"{describe_source(source)}: there is no such file or folder")
    with naming(describe_source(source)):
        return ParquetRows.open(path)


def _read(parquet: ParquetRows, rows: slice, stamps: Mapping[Path, _Stamp]) -> pl.DataFrame:
    """A shard may be made again long after the fit, and must not then be of other rows."""
    for path, stamp in stamps.items():
        if not path.exists() or _stamp(path) != stamp:
            raise ValueError(
                f"{path} is missing or has changed since it was opened, and its rows are needed "
                "again. Start anew. A model that is saved and loaded no longer needs its source."
            )
    return parquet.read(rows)


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@sizeof.register_lazy("polars")  # type: ignore[untyped-decorator]
def _weigh_frames() -> None:
    """A worker would take a Polars frame for a few bytes, and run out of memory unawares."""
    import polars as pl

    sizeof.register((pl.DataFrame, pl.Series), lambda cells: int(cells.estimated_size()))


def _aligned(name: str, values: Any, sizes: list[int]) -> list[Task]:
    """Cut as X is, unless it is one name or number for all rows."""
    if values is None or np.isscalar(values):
        return [literal(values)] * len(sizes)
    if hasattr(type(values), "to_delayed"):
        given = Partitions.of(values, optimized=False)
    else:
        given = Partitions([constant(values)], [len(values)])
    found = given.counted()
    if sum(found) != sum(sizes):
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"X has {sum(sizes)} rows, and {name} has {sum(found)}."
        )
    return given.pieces if found == sizes else _recut(given.pieces, found, sizes)


def _recut(pieces: list[Task], found: list[int], wanted: list[int]) -> list[Task]:
    have, want = (np.cumsum([0, *sizes]) for sizes in (found, wanted))
    cut = []
    for start, stop in itertools.pairwise(want):
        first = min(int(have.searchsorted(start, "right")), len(pieces)) - 1
        sources = pieces[first : max(first + 1, int(have.searchsorted(stop)))]
        cut.append(task(_slice_of, sources, start=start - have[first], stop=stop - have[first]))
    return cut


def _slice_of(pieces: list[Any], start: int, stop: int) -> Any:
    return take_rows(pieces[0] if len(pieces) == 1 else join_rows(pieces), np.arange(start, stop))


def _chunk(X: Any, y: Any, weights: Any) -> Chunk:
    named = [value for value in (y, weights) if isinstance(value, str)]
    columns = list(getattr(X, "columns", ()))
    if missing := [name for name in named if name not in columns]:
        raise ValueError(f"X has no column {missing[0]!r} to take labels or weights from.")
    y, weights = (X[value] if isinstance(value, str) else value for value in (y, weights))
    if np.isscalar(weights):
        weights = np.full(count_rows(X), weights)
    return Chunk(X[[name for name in columns if name not in named]] if named else X, y, weights)
