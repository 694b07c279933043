"""The training rows in an embedding, for the screen to read while it is built."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Array, Ints, frozen
from nearkin.metrics import Points, count, take
from nearkin.metrics.embedding import Embedding, Placed, scattered
from nearkin.threads import run_all, run_spans, spans

_FEW_VALUES, _PIECE_VALUES = 1 << 21, 1 << 17


class Placement:
    """Coordinates that would double a large table are computed piece by piece, at each use."""

    def __init__(
        self, embedding: Embedding, points: Points, n_jobs: int | None, *, keep: bool = False
    ) -> None:
        self.embedding, self._points, self._n_jobs = embedding, points, n_jobs
        self.rows, self.columns = count(points), len(embedding.place_first(points))
        keep |= embedding.lift is None or self.rows * self.columns <= _FEW_VALUES
        self._kept = embedding.place(points, n_jobs) if keep else None

    def __getitem__(self, rows: slice | Ints) -> Placed:
        if self._kept is None:
            return self.embedding.place(take(self._points, rows))
        return frozen(take(self._kept[0], rows)), self._kept[1][rows]

    def sample(self, size: int) -> Array:
        return self[scattered(self.rows, size)][0]

    def among(self, rows: Array) -> tuple[Placed, Array]:
        """Coordinates that include these rows, and the numbers that the rows have there."""
        if self._kept is None:
            return self[rows], np.arange(len(rows), dtype=rows.dtype)
        return self._kept, rows

    def run(self, work: Callable[[slice], object], items: int, rows_each: int, cost: float) -> None:
        """Run `work` over slices of `items`, where a row takes `cost` nanoseconds once placed."""
        if self._kept is not None:
            run_spans(work, items, int(rows_each * cost), self._n_jobs)
        else:
            size = _PIECE_VALUES // (rows_each * self.columns)
            run_all(work, spans(items, max(size, 48 // rows_each)), self._n_jobs)
