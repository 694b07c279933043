"""The methods of condensing, each a short chain of rules."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Ints
from nearkin.selection.condensing.gates import reduce_store
from nearkin.selection.condensing.hart import Store
from nearkin.selection.condensing.repeats import Repeats
from nearkin.selection.condensing.space import Space
from nearkin.selection.condensing.wilson import edit
from nearkin.voting import check_k

METHODS = ("hart", "reduced", "wilson", "wilson+hart", "duplicates")
CONFLICT = "rows have a copy with a conflicting label, so no choice of rows gets them all right"

type Seed = int | np.random.RandomState | np.random.Generator | None
#: All rows, under a scaling and a metric that were fitted to only the given ones.
type Refit = Callable[[Ints], Space]


class Condensed(NamedTuple):
    """Row numbers, in order."""

    kept: Ints
    conflicts: Ints  # rows that no distance tells from a row of another class

    def warn_of_conflicts(self) -> None:
        if rows := len(self.conflicts):
            some = ", ".join(map(str, self.conflicts[:6])) + ", ..." * (rows > 6)
            warnings.warn(f"{rows:,} {CONFLICT}: rows {some} (from 0).", UserWarning, stacklevel=3)


@dataclass(frozen=True)
class Condenser:
    """A method with its settings. With no `random_state`, rows are visited in their own order."""

    method: str = "hart"
    n_neighbors: int = 3  # of Wilson's editing
    random_state: Seed = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}; not {self.method!r}.")
        check_k(self.n_neighbors)

    @property
    def edits(self) -> bool:
        return self.method.startswith("wilson")

    @property
    def serves_one_neighbor(self) -> bool:
        """Hart's rule keeps the rows near borders, whose second neighbour is often a rival."""
        return self.method not in ("wilson", "duplicates")

    def __call__(self, space: Space, refit: Refit | None = None) -> Condensed:
        """Rows of weight 0 are never kept. Hart's guarantee holds under `refit` too."""
        rows = np.flatnonzero(space.weights)
        if self.method == "duplicates":
            repeats = Repeats.by_any_means(space, rows)
            return Condensed(repeats.distinct, repeats.conflicting)
        repeats = Repeats.by_contents(space, rows)
        conflicts = repeats.conflicting
        if self.edits:
            repeats = Repeats.by_contents(space, edit(space, rows, self.n_neighbors))
        if not self.serves_one_neighbor:
            return Condensed(repeats.rows, conflicts)
        rows = self._in_order(repeats.settled())
        store = Store(space, rows[:1])
        unsafe, kept = store.absorb(rows), store.rows
        if self.method == "reduced":
            kept = reduce_store(space, Repeats.by_contents(space, rows).distinct, kept, unsafe)
        if refit:
            kept = _safe_when_refitted(space, refit, rows, kept)
        return Condensed(np.sort(kept), np.union1d(conflicts, unsafe))

    def _in_order(self, rows: Ints) -> Ints:
        if self.random_state is None:
            return rows
        return np.random.default_rng(self.random_state).permutation(rows)


def _safe_when_refitted(space: Space, refit: Refit, rows: Ints, kept: Ints) -> Ints:
    """Whoever fits on the kept rows scales by them alone, which moves the borders a little."""
    original = Store(space, kept)
    while True:
        try:
            refitted = Store(refit(np.sort(kept)), kept)
        except ValueError:  # no such classifier exists: centred alone, a row has no direction
            return kept
        refitted.absorb(rows)
        if len(refitted.rows) == len(kept):
            return kept
        original.add(refitted.rows[len(kept) :])
        original.absorb(rows)
        kept = original.rows
