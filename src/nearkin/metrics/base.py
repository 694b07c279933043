"""What every metric tells an index about itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.kernels.rulers import Ruler, measure_pairs
from nearkin.metrics.embedding import Embedding
from nearkin.metrics.points import count

# Each subclass narrows this to the kind of points that it measures.
type Data = Any


class Metric(ABC):
    """A distance with all of its parameters settled."""

    name: Any  # as `make_metric` takes it
    p: float = 2
    params: Mapping[str, Any] = {}

    # The distance to this power is a sum over columns, or None.
    power: float | None = None
    # Whether the triangle inequality holds, as the ball tree and the cover tree need.
    triangle: bool = False
    # Whether rows with the same contents are always equally far from a query.
    folds_copies: bool = True
    # Whether an index is used only when asked for, as where `triangle` is only the user's word.
    trees_on_request: bool = False
    # Whether measuring runs Python code, which is then kept to the caller's own thread.
    calls_python: bool = False
    # How many rows may well tie for the k-th place. With less room, a search has to run again.
    usual_ties: int = 0

    @abstractmethod
    def check(self, points: Data) -> None:
        """Raise a ValueError if the distance is not defined on these points."""

    @abstractmethod
    def ruler(self, queries: Data, rows: Data) -> Ruler:
        """What kernels measure with. It may hold scratch space, so each thread needs its own."""

    @abstractmethod
    def cost(self, rows: Data) -> float:
        """About how many nanoseconds one distance takes."""

    def check_depth(self, queries: Data, k: int, exclude: Ints | None) -> None:
        """Raise a ValueError if some query has a distance to fewer than k rows."""
        return None

    def embedding(self) -> Embedding | None:
        """Coordinates that bound the distance from below, for the screen."""
        return None

    def box_embedding(self) -> Embedding | None:
        """The same for the kd-tree, which can use more norms than the screen can."""
        return self.embedding()

    def column_terms(self, queries: Data, rows: Data) -> Floats | None:
        """What each column adds between queries[i] and rows[i], if the distance is such a sum."""
        return None

    def between(self, queries: Data, rows: Data, pairs: tuple[Ints, Ints] | None = None) -> Floats:
        """The distances of some (query, row) pairs; by default from queries[i] to rows[i]."""
        numbers = pairs or (np.arange(count(queries)),) * 2
        # Indexing checks the numbers before a kernel trusts them.
        chosen = [
            np.arange(count(side))[n] for side, n in zip((queries, rows), numbers, strict=True)
        ]
        if len(chosen[0]) != len(chosen[1]):
            raise ValueError("each query needs exactly one row")
        distances = np.empty(len(chosen[0]))
        measure_pairs(self.ruler(queries, rows), chosen[0], chosen[1], distances)
        return distances
