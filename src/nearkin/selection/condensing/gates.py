"""Gates's reduced rule (1972): drop each row of Hart's store that no row turns out to need."""

import numpy as np

from nearkin.arrays import Ints
from nearkin.kernels.condensing import Wards, drop_needless
from nearkin.metrics import take
from nearkin.selection.condensing.space import Space

#: A row whose nearest so many stored rows are all dropped, or tied, is measured against them all.
_DEPTH = 8


def reduce_store(space: Space, rows: Ints, store: Ints, pinned: Ints) -> Ints:
    """What is left of `store` once each of its rows but the `pinned` has been tried, in order."""
    distances, nearest = np.empty((len(rows), 0)), np.empty((len(rows), 0), np.int64)
    if space.is_searchable:
        queries, depth = take(space.points, rows), min(_DEPTH, len(store))
        distances, nearest = space.among(store).nearest(queries, depth, n_jobs=space.n_jobs)
    lists = np.full(len(space), -1), np.empty_like(rows), np.empty_like(rows)
    wards = Wards(rows, distances, store[nearest], *lists)
    is_stored = np.zeros(len(space), bool)
    is_stored[store] = True
    candidates = store[~np.isin(store, pinned)]
    drop_needless(space.ruler, space.labels, store, candidates, is_stored, wards)
    return store[is_stored[store]]
