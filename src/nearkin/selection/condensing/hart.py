"""Hart's rule (1968): store each row that the store gets wrong, until a pass stores nothing.

The rule is sequential, and the kernel alone would follow it, measuring each pair once. To spare
it nearly all of them, the rows are cut into blocks, and those into smaller ones. When a block's
turn comes, one tuned search shows it the rows stored since it last looked. The kernel is left with
those stored inside the smallest block, and the result is exactly that of the plain rule.
"""

import numpy as np

from nearkin import progress
from nearkin.arrays import Bools, Ints
from nearkin.kernels.condensing import OWN, RIVAL, STRETCH, Ledger, store_unsafe
from nearkin.metrics import take
from nearkin.search import Neighbors, Places
from nearkin.selection.condensing.space import Space
from nearkin.threads import spans

_BLOCKS = 8
# A search costs more than measuring each row against so few, or for so many nanoseconds.
_FEW_ROWS, _SHORT_TIME = 24, 500_000


class Store:
    """The rows kept so far."""

    def __init__(self, space: Space, first: Ints) -> None:
        rows = len(space)
        self._space, self._size = space, 0
        self._pair_cost = space.metric.cost(space.points)
        self._ledger = Ledger(
            np.empty(rows, np.int64),
            np.zeros(rows, bool),
            np.zeros(rows, np.int64),
            np.full((rows, 2), np.inf),
        )
        self.add(first)

    @property
    def rows(self) -> Ints:
        """In the order in which they were stored."""
        return self._ledger.store[: self._size]

    def add(self, rows: Ints) -> None:
        self._ledger.store[self._size : self._size + len(rows)] = rows
        self._ledger.is_stored[rows] = True
        self._size += len(rows)

    def absorb(self, rows: Ints) -> Ints:
        """Pass over `rows` until each is safe or stored. Returns those unsafe even so."""
        before = -1
        while before < self._size:
            before = self._size
            self._pass_over(rows[~self._ledger.is_stored[rows]])
        self._pass_over(self.rows)
        return self.rows[self._unsafe(self.rows)]

    def _pass_over(self, rows: Ints) -> None:
        with progress.task("Condensing", len(rows)) as advance:
            self._visit_blocks(rows, _BLOCKS, advance)

    def _visit_blocks(self, rows: Ints, blocks: int, advance: progress.Advance) -> None:
        for span in spans(len(rows), -(-len(rows) // blocks)):
            block = rows[span]
            self._catch_up(block)
            likely = np.count_nonzero(self._unsafe(block) & ~self._ledger.is_stored[block])
            if pieces := self._pieces_worth_searching(len(block), int(likely)):
                self._visit_blocks(block, min(_BLOCKS, 1 + pieces), advance)
            else:
                ruler, labels = self._space.ruler, self._space.labels
                self._size = store_unsafe(ruler, labels, block, self._ledger, self._size)
                advance(len(block))

    def _catch_up(self, rows: Ints) -> None:
        """The nearest unseen row and those tied with it are all that can matter."""
        space, ledger = self._space, self._ledger
        unseen = self.rows[ledger.seen[rows].min() :]
        if not self._pieces_worth_searching(len(rows), len(unseen)):
            return

        def note(places: Places, found: Neighbors) -> None:
            owners = np.repeat(rows[places], np.diff(found.starts))
            sides = np.where(space.labels[unseen[found.rows]] == space.labels[owners], OWN, RIVAL)
            np.minimum.at(ledger.nearest.ravel(), 2 * owners + sides, found.distances)

        space.among(unseen).visit(take(space.points, rows), 1, note, n_jobs=space.n_jobs)
        ledger.seen[rows] = self._size

    def _pieces_worth_searching(self, rows: int, stored: int) -> int:
        """0 if the kernel would compare so many rows with so many stored ones sooner."""
        searches = min(stored / _FEW_ROWS, rows * stored * self._pair_cost / _SHORT_TIME)
        return int(searches) if self._space.is_searchable else 0

    def _unsafe(self, rows: Ints) -> Bools:
        nearest = self._ledger.nearest.take(rows, axis=0)
        return ~(nearest[:, OWN] * STRETCH < nearest[:, RIVAL])
