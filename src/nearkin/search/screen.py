"""The brute-force index for metrics that have an embedding: rows as 8-bit codes, in cells."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nearkin.arrays import Array, Ints, aligned, frozen
from nearkin.kernels.cells import bound_cells, locate
from nearkin.kernels.codings import coding_for
from nearkin.kernels.collector import Collector
from nearkin.kernels.compile import bind
from nearkin.kernels.formulas import Euclidean
from nearkin.kernels.marks import MARK_ROWS
from nearkin.kernels.rounding import Panels, round_panels
from nearkin.kernels.screen import GATE_LANES, screen
from nearkin.kernels.shortlist import Workspace
from nearkin.kernels.tile import TERMS, TILE_QUERIES
from nearkin.metrics import Metric, Points, count, take
from nearkin.search.cells import NO_MARGINS, Partition, locating_cost
from nearkin.search.copies import sort_into_groups
from nearkin.search.frames import fit_frames
from nearkin.search.index import MOST_COPIED_BYTES, Index, collecting_cost
from nearkin.search.placement import Placement
from nearkin.search.reduction import Reduction
from nearkin.search.workload import Workload, tile_cost
from nearkin.threads import run_spans

# Above this, a 32-bit total or the allowance for float32 sums could overflow.
_MOST_COLUMNS = 100_000
_NO_CONTRAST = 0.6
# Values of k from which bets pay, and from which they do more for noise than cells can.
_FEWEST_TO_BET, _FEWEST_FOR_ONE_CELL = 10, 24
_ROW_BYTES = 12  # beside its codes: its number and two terms
_MOST_DOUBTS = 1 << 18
_BLOCK_BYTES = 24_000  # of codes, which stay in the first-level cache


class Screen(Index):
    algorithm = "brute"
    efficient_batch = 512

    def __init__(
        self, points: Points, metric: Metric, workload: Workload, n_jobs: int | None = None
    ) -> None:
        """The `workload` decides how much preparation will pay."""
        super().__init__(points, metric)
        embedding = metric.embedding()
        assert embedding is not None
        placement = Placement(embedding, points, n_jobs)
        is_euclid = isinstance(embedding.norm, Euclidean)
        if is_euclid and (reduction := Reduction.fit(placement, workload)):
            placement = Placement(embedding.followed_by(reduction), points, n_jobs, keep=True)
        self._embedding, self._coding = placement.embedding, coding_for(embedding.norm)
        self.dimensions = placement.columns
        self._workload = replace(workload, columns=self.dimensions)
        self._partition = Partition.fit(placement, _cell_count(workload))
        shuffled = workload.k >= _FEWEST_TO_BET and workload.is_large
        starts, order, self._walls = self._partition.divide(placement, shuffled)
        scale = self._partition.centres.scale
        self._frames = fit_frames(placement, starts, order, scale, workload.is_large)
        self._words = -(-len(self._frames.places) // self._coding.word_bytes)
        self._panels = self._empty_panels(starts, order, shuffled)
        del order  # before the codes take up their memory
        self._round(placement)

    def collect(self, queries: Points, collector: Collector) -> int:
        return self.bind(queries, collector)()

    def bind(self, queries: Points, collector: Collector) -> Callable[[], int]:
        size, partition = count(queries), self._partition
        located, homes = partition.room_to_locate(size), np.empty(size, np.int32)
        bounds = np.empty((partition.count + 1, size + -size % GATE_LANES), np.float32)
        work, ruler = (
            self._workspace(size),
            self.metric.ruler(queries, self.points),
        )
        coordinates, errors = np.empty((size, self.dimensions)), np.empty(size)
        placed = frozen(coordinates), errors
        find_homes = bind(locate, partition.centres, placed, located, homes, NO_MARGINS)
        find_bounds = bind(bound_cells, partition.centres, located, homes, self._walls, bounds)
        search = bind(
            screen, ruler, self._frames, self._panels, placed, homes, bounds, work, collector
        )
        place = self._embedding.placer(queries, coordinates, errors)

        def run() -> int:
            place()
            find_homes()
            find_bounds()
            return search()

        return run

    def order(self, queries: Points, n_jobs: int | None) -> Ints | None:
        if self._partition.count == 1:
            return None
        homes = np.empty(count(queries), np.int32)

        def work(rows: slice) -> None:
            homes[rows] = self._partition.homes(self._embedding.place(take(queries, rows)))

        run_spans(
            work, len(homes), int(locating_cost(self.dimensions, self._partition.count)), n_jobs
        )
        return sort_into_groups(homes, self._partition.count)[1]

    def query_cost(self, k: int) -> float:
        return _screening_cost(replace(self._workload, k=k), self._partition.count)

    def _empty_panels(self, starts: Ints, order: Array, shuffled: bool) -> Panels:
        width, sizes = self._coding.panel_rows, starts[1:] - starts[:-1]
        padded = np.zeros_like(starts)
        (sizes + -sizes % width).cumsum(out=padded[1:])
        rows, panels = np.empty(padded[-1], np.int32), int(padded[-1]) // width
        for (first, stop), (to, end) in zip(
            pairwise(starts.tolist()), pairwise(padded.tolist()), strict=True
        ):
            rows[to : to + stop - first] = order[first:stop]
            rows[to + stop - first : end] = order[stop - 1]
        return Panels(
            aligned((panels, self._words, width * self._coding.word_bytes), np.uint8),
            aligned((panels, 2, width), np.float32),
            rows,
            padded,
            sizes,
            shuffled,
        )

    def _round(self, placement: Placement) -> None:
        width = self._coding.panel_rows

        def work(panels: slice) -> None:
            first, stop = panels.start * width, panels.stop * width
            placed, numbers = placement.among(self._panels.rows[first:stop])
            round_panels(self._frames, placed, numbers, first, self._panels, self._scratch())

        placement.run(work, len(self._panels.codes), width, 8 + self.dimensions / 2)

    def _scratch(self) -> Array:
        return np.zeros(
            (self._words * self._coding.word_bytes, self._coding.group_rows), np.float32
        )

    def _workspace(self, queries: int) -> Workspace:
        group = self._coding.group_rows
        groups = queries // group + 1
        block = max(128, min(_BLOCK_BYTES // self.dimensions, 512))
        block += -block % MARK_ROWS
        # The more columns, the more rows lie within the allowance for rounding.
        doubts = 4 * block + min(queries * self.dimensions, _MOST_DOUBTS)
        return Workspace(
            np.empty(queries, np.float32),
            np.empty(queries + GATE_LANES, np.float32),
            np.empty(groups * group, np.int64),
            self._scratch(),
            np.empty((groups, self._words, group * self._coding.word_bytes), np.uint8),
            np.empty((groups, -(-self._words // self._coding.block_words), group), np.int32),
            np.empty((len(TERMS), groups * group), np.float32),
            aligned((TILE_QUERIES + 1, block + MARK_ROWS), np.float32),
            np.empty(TILE_QUERIES, np.float32),
            np.empty((block + 48, 2), np.int64),
            np.empty(block + 48),
            np.empty((doubts, 2), np.int32),
            np.empty(doubts, np.float32),
        )


def suits(workload: Workload, has_rival: bool) -> bool:
    """On a large table of narrow rows, what the screen keeps for each would rival the table."""
    own_bytes = workload.rows * (workload.columns + _ROW_BYTES)
    is_bulky = workload.size > MOST_COPIED_BYTES and own_bytes > 0.56 * workload.size
    return workload.columns <= _MOST_COLUMNS and not (is_bulky and has_rival)


def screen_cost(workload: Workload) -> float:
    """Nanoseconds to build a screen and answer the queries."""
    cells = _cell_count(workload)
    building = 450_000 + workload.rows * (25 + 0.6 * workload.columns)
    if cells > 1:
        building += 700_000 + workload.rows * locating_cost(workload.columns, cells)
    return building + workload.queries * _screening_cost(workload, cells)


def _cell_count(workload: Workload) -> int:
    """Each cell costs every row a score, and saves every query a share of its scan."""
    # Cells cost each row as much as about a hundred queries do, and rule out little of noise.
    gains_little = workload.queries < 400 or workload.k >= _FEWEST_FOR_ONE_CELL
    contrast = workload.contrast if gains_little else workload.sharpest_contrast
    if contrast >= _NO_CONTRAST or not workload.is_large:
        return 1
    wanted = math.sqrt(workload.queries) * (1.2 if workload.contrast < _NO_CONTRAST else 0.15)
    return max(1, min(max(16, int(wanted)), workload.rows // max(256, 8 * workload.k), 1024))


def _screening_cost(workload: Workload, cells: int) -> float:
    columns, k = workload.columns, workload.k
    visited = cells if workload.contrast >= _NO_CONTRAST else 1.5 ** min(workload.dimension, 40)
    per_cell = 20 + columns + workload.rows / cells * tile_cost(columns)
    fixed = 700 + 2 * locating_cost(columns, cells) + 2 * cells
    measuring = collecting_cost(k, 4 * k) * (2 + columns / 100)
    measuring += workload.blur * workload.rows * (15 + columns / 4)
    return fixed + min(visited, cells) * per_cell + measuring
